package placement

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"example.com/berth/service/placement/internal/engine"
)

// Checksum identifies just what decides placement, as 64 hexadecimal digits.
// Topologies share one when they differ only in addresses, in labels, or in an
// order or a node that has no effect. It is as frozen as the rules themselves.
func (l *Lookup) Checksum() string { return l.checksum() }

func (l *Lookup) sum() string {
	t, hash := l.Topology(), sha256.New()
	writeFields(hash, t.Algorithm, t.Replicas, len(t.Options))
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		writeFields(hash, name, t.Options[name])
	}
	deciding := l.algorithm.Deciding
	if deciding == nil {
		deciding = engine.LiveByName
	}
	for _, node := range deciding(t, l.engine) {
		if l.algorithm.Limits.MaxReplicas == 1 {
			node.Zone = ""
		}
		writeFields(hash, node.Name, weight(l.algorithm, node), node.Zone, node.Down, node.ID)
	}
	writeTable(hash, t.Table)
	return hex.EncodeToString(hash.Sum(nil))
}

// writeFields writes each field as its length, a colon and its text. The text
// of a float64 is its bits in hexadecimal.
func writeFields(w io.Writer, fields ...any) {
	for _, field := range fields {
		if number, ok := field.(float64); ok {
			field = fmt.Sprintf("%016x", math.Float64bits(number))
		}
		text := fmt.Sprint(field)
		fmt.Fprintf(w, "%d:%s", len(text), text)
	}
}
