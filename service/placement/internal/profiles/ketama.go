package profiles

import (
	"context"
	"crypto/md5"
	"encoding/binary"
	"strconv"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/arcs"
	"example.com/berth/service/placement/internal/engine"
)

const (
	ketamaPoints  = 160 // for a server of average weight
	digestPoints  = 4
	memcachedPort = 11211
)

// ketamaProfile completes the description of a ring of 160 points a node, on average.
func ketamaProfile(a engine.Algorithm) *engine.Algorithm {
	size := func(t topology.Topology) float64 { return (ketamaPoints + 1) * float64(len(t.Nodes)) } // 1 for rounding
	return ringProfile(a, size, "use fewer nodes")
}

// ketamaServer is a server that is up.
type ketamaServer struct {
	node   int
	label  string
	weight uint64
}

func ketamaServers(t topology.Topology, label func(name string) string) []ketamaServer {
	var servers []ketamaServer
	for i, node := range t.Nodes {
		if !node.Down {
			servers = append(servers, ketamaServer{i, label(node.Name), uint64(atLeastOne(node))})
		}
	}
	return servers
}

// ketamaRing lists the points that twemproxy and libmemcached share. Of equal
// points, that of the earlier server wins.
func ketamaRing(ctx context.Context, servers []ketamaServer) *arcs.Points {
	var total uint64
	for _, server := range servers {
		total += server.weight
	}
	points := arcs.NewPoints(ctx, (ketamaPoints+1)*len(servers))
	for _, server := range servers {
		// The programs round each step to float32, which can cost a server a digest.
		share := float32(server.weight) / float32(total)
		digests := float32(float32(float32(share*ketamaPoints)/digestPoints) * float32(len(servers)))
		label := []byte(server.label + "-")
		for j := range int64(digests) {
			label = strconv.AppendInt(label[:len(server.label)+1], j, 10)
			digest := md5.Sum(label)
			for k := range digestPoints {
				points.Add(wide(binary.LittleEndian.Uint32(digest[4*k:])), server.node)
			}
		}
	}
	points.Sort()
	return points
}
