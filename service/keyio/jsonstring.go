package keyio

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/berth/service/internal/spell"
)

// plainKeys is the fast path through a list of keys. It reads on while it finds
// a plain key with a comma after it, and stops at the start of any other.
func (p *jsonParser) plainKeys() {
	l, text, at := p.list, p.text, p.at
	marks, spans := l.scan.from(at), l.spans
	for ; len(marks) >= 2 && len(spans) < MaxKeys; marks = marks[2:] {
		open, end := int(marks[0]), int(marks[1])
		if open != at || text[open] != '"' || end+2 > len(text) || text[end:end+2] != `",` || end-open > MaxKeyBytes {
			break
		}
		spans = append(spans, Span{uint32(open + 1), uint32(end)})
		for at = end + 2; at < len(text) && text[at] == ' '; {
			at++
		}
	}
	l.scan.marks, l.spans, p.at = marks, spans, at
}

// keys reads at least one key.
//
// After the plain ones it unescapes a run of keys into scratch, where
// copies may overrun, and then lays them over their own spellings, which are no shorter.
func (p *jsonParser) keys() (err *Error) {
	l := p.list
	if l.valid {
		p.plainKeys()
	}
	p.skipSpace()
	base, out := p.at, l.scratch[:0]
	for more := true; more; more = p.at < p.slowUntil && len(out) < 4*windowBytes && p.nextString() {
		start := len(out)
		if out, err = p.str(out, "a string"); err == nil {
			err = l.add(base+start, base+len(out))
		}
		if err != nil {
			return err.inItem("keys", l.Len())
		}
	}
	l.scratch = out
	copy(l.data[base:], out)
	return nil
}

// nextString moves past a comma, and a space, if a string follows them.
func (p *jsonParser) nextString() bool {
	switch rest := p.text[p.at:]; {
	case strings.HasPrefix(rest, `,"`):
		p.at++
	case strings.HasPrefix(rest, `, "`):
		p.at += 2
	default:
		return false
	}
	return true
}

// str reads a string, and appends its bytes to out.
func (p *jsonParser) str(out []byte, what string) ([]byte, *Error) {
	l, data, at, start := p.list, p.list.data, p.at+1, len(out)
	if at > len(data) || data[at-1] != '"' {
		return nil, p.expected(what)
	}
	for marks := l.scan.marks; ; marks = marks[1:] {
		if len(marks) == 0 {
			if marks = l.scan.after(at); len(marks) == 0 {
				p.at = len(data)
				return nil, p.expected(closingQuote)
			}
		}
		mark := int(marks[0])
		if mark < at { // an opening quote, white space, or the end of an escape
			continue
		}
		if len(out)-start+mark-at > maxBase64Bytes {
			return nil, tooLong()
		}
		out, at = spell.AppendShort(out, data[at:mark]), mark+1
		switch c := data[mark]; {
		case c == '"':
			if l.scan.marks, p.at = marks[1:], at; !l.valid && !utf8.Valid(out[start:]) {
				return nil, notUTF8()
			}
			return out, nil
		case c == '\\':
			r, size := unescape(data[mark:])
			if size == 0 {
				p.at = mark
				return nil, p.badEscape()
			}
			p.slowUntil = mark + 256
			out, at, l.plain = utf8.AppendRune(out, r), mark+size, l.plain && !spell.Escapes(r)
		case c < ' ':
			p.at = mark
			return nil, p.expected(closingQuote)
		default:
			out, l.plain = append(out, c), false
		}
	}
}

const closingQuote = "a closing quote (control characters must be escaped)"

// unescape reads one escape, or the two that make a surrogate pair. The size of a bad one is 0.
func unescape(text []byte) (r rune, size int) {
	if len(text) > 1 && escaped[text[1]] != 0 {
		return rune(escaped[text[1]]), 2
	}
	if r = codeUnit(text); r < 0 {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, unitBytes
	}
	if r = utf16.DecodeRune(r, codeUnit(text[unitBytes:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * unitBytes
}

func (p *jsonParser) badEscape() *Error {
	if codeUnit(p.list.data[p.at:]) >= 0 {
		return fault(ErrBinary, "the key holds half of a surrogate pair, which UTF-8 cannot spell")
	}
	return p.expected(`an escape (write a backslash as \\)`)
}

const unitBytes = len(`\u0000`)

// codeUnit reads a \u escape from the start of text, or returns less than 0.
func codeUnit(text []byte) rune {
	if len(text) < unitBytes || string(text[:2]) != `\u` {
		return -1
	}
	return rune(hex[text[2]])<<12 | rune(hex[text[3]])<<8 | rune(hex[text[4]])<<4 | rune(hex[text[5]])
}

var (
	escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	// hex gives each digit's value, and -1 for other bytes.
	hex = func() (values [256]int8) {
		for c := range values {
			values[c] = int8(max(strings.IndexByte("0123456789abcdef", byte(c)), strings.IndexByte("0123456789ABCDEF", byte(c))))
		}
		return values
	}()
)
