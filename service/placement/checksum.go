package placement

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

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
	buffer, last, bits := make([]byte, 0, 2048), 0.0, bitsOf(0)
	for _, node := range deciding(t, l.engine) {
		if l.algorithm.Limits.MaxReplicas == 1 {
			node.Zone = ""
		}
		if w := weight(l.algorithm, node); w != last {
			last, bits = w, bitsOf(w)
		}
		// Through writeFields, this would take longer than compiling does.
		if buffer = appendFields(buffer, node.Name, bits, node.Zone, strconv.FormatBool(node.Down), strconv.Itoa(node.ID)); len(buffer) > 1024 {
			hash.Write(buffer)
			buffer = buffer[:0]
		}
	}
	hash.Write(buffer)
	writeTable(hash, t.Table)
	return hex.EncodeToString(hash.Sum(nil))
}

// writeFields writes each field as its length, a colon and its text. The text
// of a float64 is its bits in hexadecimal.
func writeFields(w io.Writer, fields ...any) {
	for _, field := range fields {
		if number, ok := field.(float64); ok {
			field = bitsOf(number)
		}
		_, _ = w.Write(appendFields(nil, fmt.Sprint(field))) // a hash takes every write
	}
}

func appendFields(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = append(append(strconv.AppendInt(out, int64(len(text)), 10), ':'), text...)
	}
	return out
}

func bitsOf(number float64) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), math.Float64bits(number)))
}
