package keyio

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Fields says what a JSON body held.
type Fields struct {
	Keys, Sizes bool
	// Proposal is the text of that field, well formed but not looked into, or
	// nil. It is part of the body.
	Proposal []byte
}

// ParseJSON reads body as an object with the optional fields keys (strings),
// sizes (whole numbers, one for each key) and proposal. It refuses all that
// strict JSON does, and unknown fields, repeated fields and null lists too.
//
// The library's decoder is several times slower on a list of keys, so this walks
// the object itself, and turns to the library for escapes and the proposal.
func (l *List) ParseJSON(body []byte, format Format) (Fields, error) {
	body, utf16 := toUTF8(body)
	l.reset(body, format)
	p := jsonParser{list: l, text: view(body)}
	if utf16 {
		if err := checkDecoded(p.text); err != nil {
			return Fields{}, err
		}
	}
	if err := p.body(); err != nil {
		return Fields{}, err
	}
	return p.fields, nil
}

type jsonParser struct {
	list   *List
	text   string // a view of list.data
	at     int
	fields Fields
}

func (p *jsonParser) body() *Error {
	if err := p.sequence('{', '}', `an object such as {"keys": ["user:42"]}`, p.field); err != nil {
		return err
	}
	if p.skipSpace(); p.at < len(p.text) {
		return p.expected("the end of the body")
	}
	switch keys, sizes := p.list.Len(), len(p.list.sizes); {
	case p.fields.Sizes && !p.fields.Keys:
		return fault(nil, "sizes need keys beside them").inField("sizes")
	case p.fields.Sizes && sizes != keys:
		return fault(nil, "there are %d sizes for %d keys; give one for each key", sizes, keys).inField("sizes")
	}
	return nil
}

// sequence reads an object or an array, calling item at the start of each item.
func (p *jsonParser) sequence(open, end byte, what string, item func() *Error) *Error {
	if !p.eat(open) {
		return p.expected(what)
	}
	if p.eat(end) {
		return nil
	}
	for {
		p.skipSpace()
		if err := item(); err != nil {
			return err
		}
		if p.eat(end) {
			return nil
		}
		if !p.eat(',') {
			return p.expected("a comma or " + string(end))
		}
	}
}

func (p *jsonParser) field() *Error {
	start, end, err := p.str("a field name in double quotes")
	if err != nil {
		return err
	}
	if !p.eat(':') {
		return p.expected("a colon")
	}
	switch name := p.text[start:end]; {
	case name == "keys" && !p.fields.Keys:
		p.fields.Keys = true
		p.list.expect(strings.Count(p.text[p.at:], `"`) / 2)
		return within("keys", p.sequence('[', ']', "a list of strings", p.keys))
	case name == "sizes" && !p.fields.Sizes:
		p.fields.Sizes = true
		p.list.sizes = slices.Grow(p.list.sizes, min(strings.Count(p.text[p.at:], ",")+1, MaxKeys))
		return within("sizes", p.sequence('[', ']', "a list of numbers", p.size))
	case name == "proposal" && p.fields.Proposal == nil:
		return within("proposal", p.proposal())
	case name == "keys" || name == "sizes" || name == "proposal":
		return fault(nil, "the field appears twice").inField(strings.Clone(name))
	default:
		return fault(nil, "unknown field %s; a body has keys and, for a diff, sizes and proposal", excerpt(name))
	}
}

// within names the field of an error that has none yet.
func within(field string, err *Error) *Error {
	if err != nil && err.Field == "" {
		err.Field = field
	}
	return err
}

// keys reads at least one key.
func (p *jsonParser) keys() *Error {
	if !p.list.format.Base64 {
		p.plainKeys()
	}
	start, end, err := p.str("a string")
	if err == nil {
		err = p.list.add(start, end)
	}
	if err != nil {
		return err.inItem("keys", p.list.Len())
	}
	return nil
}

// plainKeys is the fast path: it reads on while it finds a plain key with a
// comma after it, and stops at the start of any other.
func (p *jsonParser) plainKeys() {
	text, at, spans := p.text, p.at, p.list.spans
	for at < len(text) && text[at] == '"' && len(spans) < MaxKeys {
		end := skipPlain(text, at+1)
		if end+1 >= len(text) || text[end:end+2] != `",` || end-at > MaxKeyBytes {
			break
		}
		spans = append(spans, span{uint32(at + 1), uint32(end)})
		at = skipSpace(text, end+2)
	}
	p.at, p.list.spans = at, spans
}

// str reads a string, unescapes it in place, and returns where its bytes lie.
func (p *jsonParser) str(what string) (start, end int, err *Error) {
	if !p.eat('"') {
		return 0, 0, p.expected(what)
	}
	start = p.at
	end = skipPlain(p.text, start)
	plainEnd, escaped := end, false
	for ; end < len(p.text) && p.text[end] != '"' && p.text[end] >= ' '; end++ {
		if p.text[end] == '\\' {
			escaped = true
			end++
		}
	}
	if p.at = min(end, len(p.text)); p.at == len(p.text) || p.text[end] != '"' {
		return 0, 0, p.expected("a closing quote (control characters must be escaped)")
	}
	p.at++
	if end == plainEnd {
		return start, end, nil
	}
	p.list.plain = false
	if !utf8.ValidString(p.text[plainEnd:end]) {
		return 0, 0, notUTF8()
	}
	if escaped {
		end, err = p.unescape(start, end)
	}
	return start, end, err
}

func (p *jsonParser) unescape(start, end int) (int, *Error) {
	const longestEscape = len(`\u0000`)
	if end-start > longestEscape*strictBase64.EncodedLen(MaxKeyBytes) {
		return 0, tooLong()
	}
	l := p.list
	quoted := l.data[start-1 : end+1]
	unquoted, err := jsontext.AppendUnquote(l.scratch[:0], quoted)
	if err != nil {
		if jsontext.Value(quoted).IsValid(jsontext.AllowInvalidUTF8(true)) {
			return 0, fault(ErrBinary, "the key holds half of a surrogate pair, which UTF-8 cannot spell")
		}
		return 0, fault(nil, `%s holds an invalid escape; write a backslash as \\`, excerpt(p.text[start:end]))
	}
	l.scratch = unquoted
	return start + copy(l.data[start:], unquoted), nil
}

func (p *jsonParser) size() *Error {
	start := p.at
	for p.at < len(p.text) && p.text[p.at] > ' ' && p.text[p.at] != ',' && p.text[p.at] != ']' {
		p.at++
	}
	var err *Error
	switch digits := p.text[start:p.at]; {
	case len(p.list.sizes) == MaxKeys:
		err = tooMany()
	case len(digits) > 1 && digits[0] == '0':
		err = notSize(digits)
	default:
		err = p.list.addSize(digits)
	}
	if err != nil {
		return err.inItem("sizes", len(p.list.sizes))
	}
	return nil
}

func (p *jsonParser) proposal() *Error {
	// Repeated names are left to the topology's parser, which words it better.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(p.list.data[p.at:]), jsontext.AllowDuplicateNames(true))
	value, err := decoder.ReadValue()
	if err != nil {
		return fault(nil, "invalid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	p.at += int(decoder.InputOffset())
	p.fields.Proposal = p.list.data[p.at-len(value) : p.at]
	return nil
}

// eat moves past white space, and past c if that comes next.
func (p *jsonParser) eat(c byte) bool {
	if p.skipSpace(); p.at == len(p.text) || p.text[p.at] != c {
		return false
	}
	p.at++
	return true
}

func (p *jsonParser) skipSpace() { p.at = skipSpace(p.text, p.at) }

func skipSpace(text string, i int) int {
	const spaces uint64 = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r'
	for i < len(text) && text[i] <= ' ' && spaces>>text[i]&1 != 0 {
		i++
	}
	return i
}

func (p *jsonParser) expected(what string) *Error {
	found := "the end of the body"
	if p.at < len(p.text) {
		found = excerpt(p.text[p.at:])
	}
	return fault(nil, "invalid JSON at byte %d: expected %s, found %s", p.at, what, found)
}
