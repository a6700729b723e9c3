// Package render lays out reports for a terminal and for Markdown.
//
// Names, keys and comments are users' text. Whatever they hold, they come out
// as text: never as a terminal's control sequence, and never as markup.
package render

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Plain returns s on one line, with invalid bytes and every character that a
// terminal would act on or hide written as a Go escape.
func Plain(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(s[:size])
		} else {
			quoted := strconv.Quote(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return b.String()
}

// Lines is Plain for a message of several lines. It indents all but the first,
// so that none can pass for a message of its own.
func Lines(s string) string {
	var lines []string
	for line := range strings.SplitSeq(s, "\n") {
		if line = strings.TrimLeft(line, "\t"); line != "" {
			lines = append(lines, Plain(line))
		}
	}
	return strings.Join(lines, "\n  ")
}
