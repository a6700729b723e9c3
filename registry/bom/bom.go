// Package bom reads text as editors and shells save it: as UTF-8, with or
// without a byte-order mark, or as UTF-16 with one.
package bom

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of r as UTF-8 with no mark. Text without a mark
// passes unchanged, valid or not. Broken UTF-16 becomes U+FFFD. It waits for the
// first byte.
func NewReader(r io.Reader) io.Reader {
	in := bufio.NewReader(r)
	if head, err := in.Peek(1); err == nil && !Possible(head) {
		return in
	}
	return transform.NewReader(in, decoder())
}

// Decode returns text decoded as by [NewReader], which may be text itself.
func Decode(text []byte) []byte {
	if Possible(text) {
		text, _, _ = transform.Bytes(decoder(), text) // It replaces bad input, and never fails.
	}
	return text
}

// Possible reports whether text starts as a mark does. Other text skips the
// decoder, which would double a request's memory, and hold back a short first line.
func Possible(text []byte) bool { return len(text) > 0 && text[0] == 0xEF || UTF16(text) }

// UTF16 reports whether text starts as only UTF-16 can.
func UTF16(text []byte) bool { return len(text) > 0 && text[0] >= 0xFE }

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }
