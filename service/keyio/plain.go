package keyio

import "math/bits"

//go:generate go run -C ../placement/internal/asmgen . -out ../../../keyio/plain_amd64.s keyio

// A byte is plain unless it is a quote, a backslash, a control character, or the
// 0xC2 that opens the C1 controls in UTF-8. Nearly all keys are plain throughout,
// and those need no unescaping or escaping in any format, so every reader and
// writer here jumps from one byte that is not plain to the next.
func isPlain(c byte) bool { return c >= ' ' && c != '"' && c != '\\' && c != 0x7F && c != 0xC2 }

// skipPlain returns the index of the first byte at or after i that is not
// plain, or len(s). It tests eight bytes at a time.
func skipPlain(s string, i int) int {
	const ones = 0x0101010101010101
	for ; i+8 <= len(s); i += 8 {
		w := word(s[i : i+8])
		// Each term sets the top bit of the bytes that it names. A borrow can
		// disturb only the bytes after a true match.
		controlOrQuote := (w ^ 0x02*ones) - 0x21*ones
		backslash := (w ^ '\\'*ones) - ones
		del := (w ^ 0x7F*ones) - ones
		c2 := (w ^ 0xC2*ones) - ones
		if found := ((controlOrQuote|backslash|del)&^w | c2&w) & (0x80 * ones); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && isPlain(s[i]) {
		i++
	}
	return i
}

// word compiles to one little-endian load.
func word(s string) uint64 {
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

const (
	// windowBytes is how much text a scanner marks at a time.
	windowBytes = 2048
	// markSlack is how many entries past its result findMarks may scribble on.
	markSlack = 8
)

// A scanner lists the marks of a text: the indexes of its bytes that are not
// plain. Searching from each key's start would cost a mispredicted branch for
// each key; listing a whole window first does not.
type scanner struct {
	text    string
	scanned int      // the end of the window
	marks   []uint32 // those of the window that have not been passed
	room    []uint32
}

// from returns some of the marks at or after i, in order, or none if the text
// has no more. i never falls from one call to the next.
func (s *scanner) from(i int) []uint32 {
	for {
		for len(s.marks) > 0 && int(s.marks[0]) < i {
			s.marks = s.marks[1:]
		}
		if len(s.marks) > 0 || s.scanned == len(s.text) {
			return s.marks
		}
		start := min(max(s.scanned, i), len(s.text))
		s.scanned = min(start+windowBytes, len(s.text))
		if s.room == nil {
			s.room = make([]uint32, windowBytes+markSlack)
		}
		s.marks = s.room[:findMarks(s.room, s.text[:s.scanned], start)]
	}
}

// next is skipPlain for the scanner's text.
func (s *scanner) next(i int) int {
	if marks := s.from(i); len(marks) > 0 {
		return int(marks[0])
	}
	return len(s.text)
}

// findMarksGo writes the marks of text from start on to marks, and counts them.
func findMarksGo(marks []uint32, text string, start int) int {
	n := 0
	for i := skipPlain(text, start); i < len(text); i = skipPlain(text, i+1) {
		marks[n] = uint32(i)
		n++
	}
	return n
}
