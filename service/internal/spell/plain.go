package spell

import (
	"encoding/binary"
	"math/bits"
)

// IsPlain reports whether c is none of a quote, a backslash, a control character
// and the 0xC2 that opens the C1 controls in UTF-8. Nearly all keys are plain
// throughout, and those need no unescaping or escaping in any format, so readers
// and writers jump from one byte that is not plain to the next.
func IsPlain(c byte) bool { return c >= ' ' && c != '"' && c != '\\' && c != 0x7F && c != 0xC2 }

// SkipPlain returns the index of the first byte at or after i that is not
// plain, or len(s). It tests eight bytes at a time, as far as s has capacity.
func SkipPlain(s []byte, i int) int {
	const ones = 0x0101010101010101
	for ; i < len(s) && i+8 <= cap(s); i += 8 {
		w := binary.LittleEndian.Uint64(s[i : i+8])
		// Each term sets the top bit of the bytes that it names. A borrow can
		// disturb only the bytes after a true match.
		controlOrQuote := (w ^ 0x02*ones) - 0x21*ones
		backslash := (w ^ '\\'*ones) - ones
		del := (w ^ 0x7F*ones) - ones
		c2 := (w ^ 0xC2*ones) - ones
		if found := ((controlOrQuote|backslash|del)&^w | c2&w) & (0x80 * ones); found != 0 {
			return min(i+bits.TrailingZeros64(found)/8, len(s))
		}
	}
	for i < len(s) && IsPlain(s[i]) {
		i++
	}
	return min(i, len(s))
}
