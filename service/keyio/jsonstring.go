package keyio

import (
	"strconv"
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
		spans = append(spans, span{uint32(open + 1), uint32(end)})
		for at = end + 2; at < len(text) && text[at] == ' '; {
			at++
		}
	}
	l.scan.marks, l.spans, p.at = marks, spans, at
}

// str reads a string, unescapes it in place, and returns where its bytes lie.
func (p *jsonParser) str(what string) (start, end int, err *Error) {
	if !p.eat('"') {
		return 0, 0, p.expected(what)
	}
	l := p.list
	start, end = p.at, p.at
	for {
		mark := l.scan.next(p.at)
		if end != p.at {
			copy(l.data[end:], l.data[p.at:mark])
		}
		end, p.at = end+mark-p.at, mark
		if mark == len(p.text) || p.text[mark] < ' ' {
			return 0, 0, p.expected("a closing quote (control characters must be escaped)")
		}
		switch c := p.text[mark]; c {
		case '"':
			p.at++
			if !l.valid && !utf8.Valid(l.data[start:end]) {
				return 0, 0, notUTF8()
			}
			return start, end, nil
		case '\\':
			r, err := p.escape()
			if err != nil {
				return 0, 0, err
			}
			first := end
			end += utf8.EncodeRune(l.data[end:], r)
			l.plain = l.plain && spell.IsPlain(l.data[first])
		default:
			l.data[end], l.plain = c, false
			end++
			p.at++
		}
	}
}

// escape reads one escape, or the two that make a surrogate pair.
func (p *jsonParser) escape() (rune, *Error) {
	rest := p.text[p.at:]
	if r, ok := codeUnit(rest); ok {
		if p.at += len(`\u0000`); !utf16.IsSurrogate(r) {
			return r, nil
		}
		low, _ := codeUnit(p.text[p.at:])
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			return 0, fault(ErrBinary, "the key holds half of a surrogate pair, which UTF-8 cannot spell")
		}
		p.at += len(`\u0000`)
		return r, nil
	}
	if len(rest) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, rest[1]); i >= 0 {
			p.at += 2
			return rune("\"\\/\b\f\n\r\t"[i]), nil
		}
	}
	return 0, p.expected(`an escape (write a backslash as \\)`)
}

// codeUnit reads a \u escape from the start of s.
func codeUnit(s string) (rune, bool) {
	if len(s) < len(`\u0000`) || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
