// Package bom reads text as editors and shells save it: as UTF-8, with or
// without a byte-order mark, or as UTF-16 with one.
package bom

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of r as UTF-8 with no mark. Text without a mark
// passes unchanged, valid or not. Broken UTF-16 becomes U+FFFD.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// Decode returns a copy of text, decoded as by [NewReader].
func Decode(text []byte) []byte {
	decoded, _, _ := transform.Bytes(decoder(), text) // It replaces bad input, and never fails.
	return decoded
}

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }
