// Package verify holds a model of placement against observed pairs of key and
// node, such as two columns of an access log.
package verify

import (
	"context"
	"fmt"
	"io"
	"slices"

	"example.com/berth/cmd/berth/internal/edit"
	"example.com/berth/service/placement"
)

const (
	maxExamples = 10
	batchPairs  = 1024
)

// A Report counts each pair as one of Right, Wrong, NoFixedOwner and NotObserved.
type Report struct {
	// Right counts the pairs whose node is one of the key's owners.
	Right int64 `json:"right"`
	Wrong int64 `json:"wrong"`
	// UnknownNode is the part of Wrong whose node the model does not have.
	UnknownNode  int64 `json:"unknown_node"`
	NoFixedOwner int64 `json:"no_fixed_owner"`
	// NotObserved counts the pairs whose node is empty or "-", as a log has it
	// for a request that went to none.
	NotObserved int64 `json:"not_observed"`
	// Examples holds the first few wrong pairs.
	Examples []Example `json:"examples"`
}

// An Example is a pair that the model gets wrong.
type Example struct {
	Line      int      `json:"line"`
	Key       string   `json:"key"`
	Observed  string   `json:"observed"`
	Predicted []string `json:"predicted"`
}

// Check streams pairs from r, one a line, and holds the lookup against them. A
// node may be given by its name or its address.
func Check(ctx context.Context, lookup *placement.Lookup, r io.Reader) (Report, error) {
	c := checker{lookup: lookup, known: map[string]bool{}, owners: make([]int32, batchPairs*lookup.Width())}
	for _, node := range lookup.Topology().Nodes {
		c.known[node.Name] = true
		if node.Address != "" {
			c.known[node.Address] = true
		}
	}
	pairs, err := newPairReader(r, c.known)
	if err != nil {
		return Report{}, fmt.Errorf("%w; the nodes are %s", err, edit.Sample(lookup.Topology()))
	}
	for batch := make([]pair, 0, batchPairs); ctx.Err() == nil; {
		if batch, err = pairs.read(batch[:0]); err != nil || len(batch) == 0 {
			return c.report, err
		}
		if err := c.check(batch); err != nil {
			return c.report, err
		}
	}
	return c.report, ctx.Err()
}

type checker struct {
	lookup *placement.Lookup
	known  map[string]bool // every name and address
	keys   []string
	owners []int32
	report Report
}

func (c *checker) check(batch []pair) error {
	c.keys = c.keys[:0]
	for _, p := range batch {
		c.keys = append(c.keys, p.key)
	}
	if err := c.lookup.CheckKeys(c.keys); err != nil {
		return err
	}
	c.lookup.Locate(c.owners, c.keys)
	for i, p := range batch {
		c.count(p, c.owners[i*c.lookup.Width():][:c.lookup.Width()])
	}
	return nil
}

func (c *checker) count(p pair, owners []int32) {
	nodes := c.lookup.Topology().Nodes
	switch {
	case owners[0] == placement.NoOwner:
		c.report.NoFixedOwner++
	case !c.known[p.node] && (p.node == "" || p.node == "-"):
		c.report.NotObserved++
	case slices.ContainsFunc(owners, func(i int32) bool { return nodes[i].Name == p.node || nodes[i].Address == p.node }):
		c.report.Right++
	default:
		c.report.Wrong++
		if !c.known[p.node] {
			c.report.UnknownNode++
		}
		if len(c.report.Examples) < maxExamples {
			c.report.Examples = append(c.report.Examples, Example{p.line, p.key, p.node, c.lookup.Names(owners)})
		}
	}
}
