package placement_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// endsLater is a context that ends once it has been asked so many times.
type endsLater struct {
	context.Context
	asks int
}

func (c *endsLater) Err() error {
	if c.asks--; c.asks < 0 {
		return context.Canceled
	}
	return nil
}

func TestALargeRingStopsMidwayWhenItsCallerLeaves(t *testing.T) {
	nodes := make([]topology.Node, 1000)
	for i := range nodes {
		nodes[i].Name = fmt.Sprintf("10.0.%d.%d:80", i/256, i%256)
	}
	for _, algorithm := range []string{"ring", "nginx-consistent", "haproxy-consistent", "varnish-shard", "twemproxy-ketama", "groupcache"} {
		ctx := &endsLater{t.Context(), 2}
		if _, err := placement.CompileContext(ctx, topology.Topology{Algorithm: algorithm, Nodes: nodes}); !errors.Is(err, context.Canceled) || ctx.asks < -2 {
			t.Errorf("%s gives %v, having ignored the end %d times", algorithm, err, -ctx.asks)
		}
	}
}
