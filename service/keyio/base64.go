package keyio

import (
	"slices"

	"github.com/segmentio/asm/base64"

	"example.com/berth/service/internal/spell"
)

// maxBase64Bytes is the length of the longest key in base64.
const maxBase64Bytes = (MaxKeyBytes + 2) / 3 * 4

// decodeBase64 decodes the list's keys, if they are in base64. At a bad one it
// cuts the list short, and returns where that key was spelled.
func (l *List) decodeBase64() (Span, *Error) {
	if !l.format.Base64 {
		return Span{}, nil
	}
	l.decoded, l.keys = slices.Grow(l.decoded[:0], len(l.data)/4*3+2*spell.Stride), slices.Grow(l.keys[:0], len(l.spans))
	for run := range slices.Chunk(l.spans, 32) {
		if l.decodeRun(run) == nil {
			continue
		}
		for i, spelled := range run {
			if err := l.decodeRun(run[i : i+1]); err != nil {
				l.spans = l.spans[:len(l.keys)]
				return spelled, err
			}
		}
	}
	return Span{}, nil
}

// decodeRun adds all of some keys, or none; an error describes the first.
//
// One long text decodes many times faster than its pieces do, so the keys are
// joined, with zeros in place of their padding. Only the one canonical spelling
// is taken, in which the bits left over are zeros too.
func (l *List) decodeRun(run []Span) *Error {
	joined, keys, at, ragged := l.scratch[:0], l.keys, uint32(len(l.decoded)), uint32(0)
	for _, s := range run {
		joined = spell.AppendShort(joined, l.data[s.Start:s.End])
		size, padding := s.End-s.Start, uint32(0)
		if size >= 2 {
			padding = unpad(l.data[s.End-2:s.End], joined[len(joined)-2:])
		}
		keys = append(keys, Span{at, at + size/4*3 - padding})
		at, ragged = at+size/4*3, ragged|size%4
	}
	l.scratch = joined
	n, err := base64.StdEncoding.Decode(l.decoded[len(l.decoded):cap(l.decoded)], joined)
	if err != nil || ragged != 0 || len(l.decoded)+n != int(at) { // The library skips line breaks.
		return l.notBase64(run[0])
	}
	decoded, leftOver := l.decoded[:at+1], byte(0)
	for i, key := range keys[len(l.keys):] {
		if key.End-key.Start > MaxKeyBytes {
			return tooLong()
		}
		padding := (run[i].End-run[i].Start)/4*3 - (key.End - key.Start)
		leftOver |= decoded[key.End] * byte((padding+1)/2)
	}
	if leftOver != 0 {
		return l.notBase64(run[0])
	}
	l.decoded, l.keys = decoded[:at], keys
	return nil
}

// unpad copies the last two bytes of a key with A, which is zero, in place of
// padding, and counts that. It has no branch for the CPU to guess.
func unpad(from, to []byte) uint32 {
	last := (uint32(from[1]^'=') - 1) >> 31
	both := (uint32(from[0]^'=') - 1) >> 31 & last
	to[0], to[1] = from[0]+byte(both)*('A'-'='), from[1]+byte(last)*('A'-'=')
	return last + both
}

func (l *List) notBase64(s Span) *Error {
	return fault(nil, "%s is not base64; use the standard alphabet, with + and /, and keep the = padding", excerpt(view(l.data[s.Start:s.End])))
}
