package foreign

import (
	"regexp"
	"strings"
)

// maxDepth is how far blocks may nest.
const maxDepth = 1000

// directive is an nginx statement. Its block is what stands between its braces
// or, for an include, in the files that it names.
type directive struct {
	statement
	block   []directive
	isBlock bool
	unread  error // why an include's files could not be read
}

// nginxLexer cuts one file into directives by the rules of nginx's own
// ngx_conf_read_token. It knows no directive but include and the Lua blocks.
type nginxLexer struct {
	position
	rest  string
	files *includer
}

func parseNginx(path, text string, files *includer) ([]directive, error) {
	l := &nginxLexer{position{path, 1}, text, files}
	return l.block(nil, 0)
}

// block reads up to the "}" that closes opener or, without one, to the end of the file.
func (l *nginxLexer) block(opener *directive, depth int) (list []directive, err error) {
	for {
		d, end, err := l.statement()
		switch {
		case err != nil:
			return nil, err
		case end == '}' && opener == nil:
			return nil, l.errorf(`this "}" closes nothing`)
		case end == 0 && opener != nil:
			return nil, opener.errorf(`the "{" of %.40q is never closed`, opener.keyword)
		case end == '}' || end == 0:
			return list, nil
		case depth == maxDepth:
			return nil, d.errorf("blocks nest more than %d deep", maxDepth)
		case end == '{' && strings.HasSuffix(d.keyword, "_by_lua_block"):
			err = l.lua(&d)
		case end == '{':
			d.block, err = l.block(&d, depth+1)
		case d.keyword == "include":
			err = l.files.include(&d)
		}
		if err != nil {
			return nil, err
		}
		d.isBlock = end == '{'
		list = append(list, d)
	}
}

// statement reads words up to ";" or "{". With no words it reads "}", or returns 0 at the end of the file.
func (l *nginxLexer) statement() (d directive, end byte, err error) {
	var words []string
	for l.skipSpace(); l.rest != "" && !strings.ContainsAny(l.rest[:1], ";{}"); l.skipSpace() {
		if words == nil {
			d.position = l.position
		}
		word, err := l.word()
		if err == nil {
			err = l.files.spend(l.position, 1)
		}
		if err != nil {
			return d, 0, err
		}
		words = append(words, word)
	}
	if l.rest != "" {
		end = l.take(1)[0]
	}
	switch ended := end == ';' || end == '{'; {
	case words == nil && ended:
		return d, 0, l.errorf("this %q follows no directive", string(end))
	case words == nil:
		return d, end, nil
	case !ended:
		d.keyword = words[0]
		if err := d.checkSlips(); err != nil {
			return d, 0, err
		}
		return d, 0, d.errorf(`%.60q lacks its ";"`, strings.Join(words, " "))
	}
	d.keyword, d.args = words[0], words[1:]
	return d, end, nil
}

func (l *nginxLexer) take(n int) string {
	taken := l.rest[:n]
	l.rest, l.line = l.rest[n:], l.line+strings.Count(taken, "\n")
	return taken
}

const nginxSpace = " \t\r\n"

func (l *nginxLexer) skipSpace() {
	for {
		l.take(len(l.rest) - len(strings.TrimLeft(l.rest, nginxSpace)))
		if !strings.HasPrefix(l.rest, "#") {
			return
		}
		comment, _, _ := strings.Cut(l.rest, "\n")
		l.take(len(comment))
	}
}

var nginxEscapes = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\r`, "\r", `\n`, "\n")

// word reads one word. Quotes, "#" and "}" mean something only at its start.
func (l *nginxLexer) word() (string, error) {
	if quote := l.rest[:1]; quote != `"` && quote != "'" {
		return nginxEscapes.Replace(l.take(wordEnd(l.rest, nginxSpace+";{"))), nil
	}
	at, quote := l.position, l.take(1)
	word := l.take(wordEnd(l.rest, quote))
	if l.rest == "" {
		return "", at.errorf("the quote %s is never closed", quote)
	}
	l.take(1)
	if l.rest != "" && !strings.ContainsAny(l.rest[:1], nginxSpace+";{)") {
		return "", at.errorf("%.1q cannot follow the closing quote on line %d; is a quote or a space missing?", l.rest, l.line)
	}
	return nginxEscapes.Replace(word), nil
}

// wordEnd returns the place of the first of ends that is neither escaped nor the brace of "${".
func wordEnd(text, ends string) int {
	variable := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '{' && variable:
			continue
		case strings.IndexByte(ends, c) >= 0:
			return i
		}
		variable = text[i] == '$'
		if text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

// luaToken matches a brace, the start of a long string or comment, or a short one, in which braces do not count.
var luaToken = regexp.MustCompile(`[{}]|(?:--)?\[(=*)\[|--.*|"(?:\\[\s\S]|[^"\\\n])*"?|'(?:\\[\s\S]|[^'\\\n])*'?`)

// lua reads a block of Lua, which has its own quotes and comments, as the last argument of d.
func (l *nginxLexer) lua(d *directive) error {
	for at, depth := 0, 1; ; {
		token := luaToken.FindStringSubmatchIndex(l.rest[at:])
		if token == nil {
			return d.errorf(`the "{" of %.40q is never closed`, d.keyword)
		}
		text := l.rest[at:]
		at += token[1]
		switch {
		case token[2] >= 0:
			closer := "]" + text[token[2]:token[3]] + "]"
			length := strings.Index(l.rest[at:], closer)
			if length < 0 {
				l.take(at)
				return l.errorf("this Lua string or comment lacks its %.20q", closer)
			}
			at += length + len(closer)
		case text[token[0]] == '{':
			depth++
		case text[token[0]] == '}':
			depth--
			if depth == 0 {
				d.args = append(d.args, l.take(at)[:at-1])
				return nil
			}
		}
	}
}
