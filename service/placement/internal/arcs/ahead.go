package arcs

import "example.com/berth/service/placement/internal/engine"

// Ahead returns an engine that lists the nodes of so many points from a key's own on.
func (w *Walk) Ahead(depth int) engine.Engine { return ahead{w.Ring, depth} }

type ahead struct {
	*Ring
	depth int
}

func (a ahead) Locate(nodes []int32, keys []string) {
	for i, key := range keys {
		a.list(nodes[i*a.depth:][:a.depth], a.findOne(a.hasher.Sum(key)))
	}
}

func (a ahead) Read(first int, ends []uint64, nodes []int32) {
	for i := range ends {
		ends[i] = a.value(first + i)
		a.list(nodes[i*a.depth:][:a.depth], first+i)
	}
}

func (a ahead) list(nodes []int32, point int) {
	for ; len(nodes) > 0; point = 0 {
		words := a.words[point:min(point+len(nodes), a.n)]
		for i, word := range words {
			nodes[i] = int32(word&nodeMask) - 1
		}
		nodes = nodes[len(words):]
	}
}
