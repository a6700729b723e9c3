package keyio

import "example.com/berth/service/internal/spell"

//go:generate go run -C ../placement/internal/asmgen . -out ../../../keyio/plain_amd64.s keyio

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
	text    []byte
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

// next is spell.SkipPlain for the scanner's text.
func (s *scanner) next(i int) int {
	if marks := s.from(i); len(marks) > 0 {
		return int(marks[0])
	}
	return len(s.text)
}

// findMarksGo writes the marks of text from start on to marks, and counts them.
func findMarksGo(marks []uint32, text []byte, start int) int {
	n := 0
	for i := spell.SkipPlain(text, start); i < len(text); i = spell.SkipPlain(text, i+1) {
		marks[n] = uint32(i)
		n++
	}
	return n
}
