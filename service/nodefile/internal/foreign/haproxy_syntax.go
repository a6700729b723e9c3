package foreign

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	haproxySection = regexp.MustCompile(`(?m)^[ \t]*(defaults|(backend|listen|frontend)[ \t]+[^\s;]+([ \t]+from[ \t]+\S+)?)[ \t]*(#.*)?$`)
	haproxySetting = regexp.MustCompile(`(?m)^[ \t]*(server(-template)?[ \t]+\S+|balance|bind|hash-type|mode)[ \t]+\S`)
)

func isHAProxy(text string) bool {
	return haproxySection.MatchString(text) && haproxySetting.MatchString(text)
}

// haproxySections start a new section wherever they stand, indented or not.
var haproxySections = setOf(`global defaults frontend backend listen userlist peers mailers program http-errors
	ring log-forward log-profile cache resolvers fcgi-app crt-store traces acme`)

// line is an HAProxy statement.
type line struct {
	statement
	conditional bool // between .if and .endif
}

// section is a header and the lines up to the next one.
type section struct {
	line
	lines []line
}

// parseHAProxy cuts a file into sections. Conditions depend on HAProxy's build
// and environment, so they are not evaluated: lines under one are marked.
func parseHAProxy(path, text string) ([]*section, error) {
	var sections []*section
	depth := 0
	for i, raw := range strings.Split(text, "\n") {
		at := position{path, i + 1}
		words, err := splitWords(raw)
		if err != nil {
			return nil, at.errorf("%w", err)
		}
		if len(words) == 0 {
			continue
		}
		switch l := (line{statement{at, words[0], words[1:]}, depth > 0}); {
		case l.keyword == ".if":
			depth++
		case l.keyword == ".endif":
			depth--
		case strings.HasPrefix(l.keyword, "."):
		case haproxySections[l.keyword]:
			sections = append(sections, &section{line: l})
		case len(sections) == 0:
			return nil, at.errorf("%q stands before any section", l.keyword)
		default:
			last := sections[len(sections)-1]
			if last.conditional && !l.conditional {
				return nil, at.refuse(".if", "decides the section that this line belongs to")
			}
			last.lines = append(last.lines, l)
		}
	}
	return sections, nil
}

// splitWords applies HAProxy's quoting, which is much like a shell's, except
// that "#" starts a comment even inside a word. Variables stay as written.
func splitWords(text string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote byte
	started := false
	endWord := func() {
		if started {
			words = append(words, word.String())
		}
		word.Reset()
		started = false
	}
	for i := 0; i < len(text) && (quote != 0 || text[i] != '#'); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(text) && strings.IndexByte(" \t#\\'\"$", text[i+1]) >= 0:
			i++
			word.WriteByte(text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t'):
			endWord()
			continue
		default:
			word.WriteByte(c)
		}
		started = true
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	endWord()
	return words, nil
}

// inherited returns the last of sections, preceded by the defaults sections
// from which it takes its settings, the furthest first.
func inherited(sections []*section) ([]*section, error) {
	own := sections[len(sections)-1]
	from := ""
	if i := slices.Index(own.args, "from"); i >= 0 {
		from = own.arg(i + 1)
	}
	if from == "" && own.keyword == "defaults" {
		return []*section{own}, nil
	}
	for i, s := range slices.Backward(sections[:len(sections)-1]) {
		if s.keyword == "defaults" && (from == "" || s.arg(0) == from) {
			chain, err := inherited(sections[:i+1])
			return append(chain, own), err
		}
	}
	if from != "" {
		return nil, own.errorf("no defaults section named %q comes before this line", from)
	}
	return []*section{own}, nil
}
