package bulk

import (
	"encoding/base64"

	"example.com/berth/service/internal/spell"
	"example.com/berth/service/placement"
)

// appendShort is append(out, text...). But append branches on the length, which
// the CPU cannot guess, so this copies a fixed stride wherever both slices have
// the capacity, and leaves the excess to be overwritten.
func appendShort(out, text []byte) []byte {
	n := len(out)
	if len(text) > spell.Stride || cap(text) < spell.Stride || cap(out)-n < spell.Stride {
		return append(out, text...)
	}
	to, from := out[n:n+spell.Stride], text[:spell.Stride]
	*(*[16]byte)(to) = [16]byte(from)
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	*(*[16]byte)(to[32:]) = [16]byte(from[32:])
	*(*[16]byte)(to[48:]) = [16]byte(from[48:])
	return out[:n+len(text)]
}

// bytes returns a key, with the capacity of the rest of the text.
func (b *batch) bytes(key int) []byte { return b.Text[b.Starts[key]:][:len(b.Keys[key])] }

// appendKey appends a key as the inside of a JSON string.
func (b *batch) appendKey(out []byte, key int) []byte {
	switch {
	case b.Base64:
		return base64.StdEncoding.AppendEncode(out, b.bytes(key))
	case b.Plain:
		return appendShort(out, b.bytes(key))
	}
	return spell.AppendEscaped(out, b.Keys[key])
}

// appendKeyCell appends a key as a cell.
func (b *batch) appendKeyCell(out []byte, key int) []byte {
	if !b.Plain && !b.Base64 {
		return spell.AppendCell(out, b.Keys[key], false)
	}
	start := len(out)
	if out = b.appendKey(out, key); spell.NeedsQuotes(out[start:]) {
		return spell.AppendCell(out[:start], string(out[start:]), true)
	}
	return out
}

// appendArray appends the names of owners as a JSON array.
func appendArray(out []byte, names *spell.Names, owners []int32) []byte {
	start := len(out)
	for _, owner := range owners {
		if owner != placement.NoOwner {
			out = appendShort(append(out, ','), names.JSON[owner])
		}
	}
	return closeArray(out, start)
}

// closeArray makes a JSON array of out[start:], which has a comma before each item.
func closeArray(out []byte, start int) []byte {
	if len(out) == start {
		return append(out, "[]"...)
	}
	out[start] = '['
	return append(out, ']')
}

// appendCells appends a cell for each of owners, an empty one for NoOwner.
func appendCells(out []byte, names *spell.Names, owners []int32) []byte {
	for _, owner := range owners {
		if out = append(out, '\t'); owner != placement.NoOwner {
			out = appendShort(out, names.Cells[owner])
		}
	}
	return out
}
