package keyio

import (
	"slices"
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
// After the plain ones it unescapes a run of keys into scratch, where copies may
// overrun, and then lays them over their own spellings, which are no shorter.
func (p *jsonParser) keys() (err *Error) {
	l := p.list
	if l.valid {
		p.plainKeys()
	}
	p.skipSpace()
	base := p.at
	out := p.escapedKeys()
	start := len(out)
	if out, err = p.str(out, "a string"); err == nil {
		err = l.add(base+start, base+len(out))
	}
	if err != nil {
		return err.inItem("keys", l.Len())
	}
	l.scratch = out
	copy(l.data[base:], out)
	return nil
}

// escapedKeys is plainKeys for those with escapes. It returns them unescaped, and stops
// at the end of the scanner's window or at anything rare, such as a surrogate pair.
func (p *jsonParser) escapedKeys() []byte {
	const stride = 32
	l := p.list
	l.scratch = slices.Grow(l.scratch[:0], 2*windowBytes)
	marks, data, out := l.scan.from(p.at), l.data, (*[2 * windowBytes]byte)(l.scratch[:2*windowBytes])
	if !l.valid || len(marks) == 0 || int(marks[0]) != p.at || data[p.at] != '"' || len(l.spans)+len(marks) > MaxKeys {
		return l.scratch
	}
	base, at, start, n, passed := p.at, p.at+1, 0, 0, 0
	for i := 1; i < len(marks); i++ {
		mark := int(marks[i])
		if mark < at { // an opening quote, or the end of an escape
			continue
		}
		if mark+stride > len(data) {
			break
		}
		for from, to := at, n; ; from, to = from+stride, to+stride {
			src, dst := (*[stride]byte)(data[from:from+stride]), (*[stride]byte)(out[to%windowBytes:])
			*(*[16]byte)(dst[:]), *(*[16]byte)(dst[16:]) = [16]byte(src[:]), [16]byte(src[16:])
			if from+stride >= mark {
				break
			}
		}
		n += mark - at
		next := (*[stride]byte)(data[mark : mark+stride])
		if next[0] == '"' {
			gap := 2
			if next[2] == ' ' {
				gap = 3
			}
			if next[1] != ',' || next[gap] != '"' {
				break
			}
			l.spans = append(l.spans, Span{uint32(base + start), uint32(base + n)})
			start, p.at, at, passed = n, mark+gap, mark+gap+1, i+1
			continue
		}
		r, size := rune(escaped[next[1]]), 2
		if r == 0 {
			r, size = codeUnit(next[:]), unitBytes
		}
		if next[0] != '\\' || r < 0 || utf16.IsSurrogate(r) {
			break
		}
		l.plain = l.plain && !spell.Escapes(r)
		n, at = n+putRune((*[4]byte)(out[n%windowBytes:]), r), mark+size
	}
	l.scratch, l.scan.marks = out[:start], marks[passed:]
	return l.scratch
}

// putRune is utf8.EncodeRune below U+10000, but small enough to be inlined.
func putRune(out *[4]byte, r rune) int {
	switch {
	case r < 0x80:
		out[0] = byte(r)
		return 1
	case r < 0x800:
		out[0], out[1] = 0xC0|byte(r>>6), 0x80|byte(r&63)
		return 2
	}
	out[0], out[1], out[2] = 0xE0|byte(r>>12), 0x80|byte(r>>6&63), 0x80|byte(r&63)
	return 3
}

// str reads a string, and appends its bytes to out.
func (p *jsonParser) str(out []byte, what string) ([]byte, *Error) {
	if !p.eat('"') {
		return nil, p.expected(what)
	}
	l, start := p.list, len(out)
	for {
		mark := l.scan.next(p.at)
		if len(out)-start+mark-p.at > maxBase64Bytes {
			return nil, tooLong()
		}
		out, p.at = append(out, l.data[p.at:mark]...), mark
		if mark == len(l.data) || l.data[mark] < ' ' {
			return nil, p.expected("a closing quote (control characters must be escaped)")
		}
		switch c := l.data[mark]; c {
		case '"':
			p.at++
			if !l.valid && !utf8.Valid(out[start:]) {
				return nil, notUTF8()
			}
			return out, nil
		case '\\':
			r, size := unescape(l.data[mark:])
			if size == 0 {
				return nil, p.badEscape()
			}
			out, p.at, l.plain = utf8.AppendRune(out, r), mark+size, l.plain && !spell.Escapes(r)
		default:
			out, p.at, l.plain = append(out, c), mark+1, false
		}
	}
}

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
