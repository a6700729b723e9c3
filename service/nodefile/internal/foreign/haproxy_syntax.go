package foreign

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	haproxySection = regexp.MustCompile(`(?m)^[ \t]*(defaults|(backend|listen|frontend)[ \t]+[^\s;]+([ \t]+from[ \t]+\S+|[ \t]+\S*:\d\S*)?)[ \t]*(#.*)?$`)
	haproxySetting = regexp.MustCompile(`(?m)^[ \t]*(server(-template)?[ \t]+\S+|balance|bind|hash-type|mode)[ \t]+\S`)
)

func isHAProxy(text string) bool {
	return slices.ContainsFunc([]string{"backend", "listen", "defaults"}, func(word string) bool { return strings.Contains(text, word) }) &&
		haproxySection.MatchString(text) && haproxySetting.MatchString(text)
}

// haproxySections start a new section wherever they stand, indented or not.
var haproxySections = setOf(`global defaults frontend backend listen userlist peers mailers program http-errors
	ring log-forward log-profile cache resolvers fcgi-app crt-store traces acme healthcheck`)

// line is an HAProxy statement.
type line struct {
	statement
	conditional bool   // between .if and .endif
	conditions  digest // of the lines from that .if on that start with a dot
}

// section is a header and the lines up to the next one.
type section struct {
	line
	lines    []line
	defaults *section // that it takes its settings from, if any
	orphan   bool     // it names defaults that do not come before it
}

func (s *section) has(keyword string) bool {
	return slices.ContainsFunc(s.lines, func(l line) bool { return l.keyword == keyword })
}

// chain returns the section after the defaults that it takes its settings from, the furthest first.
func (s *section) chain() (chain []*section) {
	for ; s != nil; s = s.defaults {
		chain = append(chain, s)
	}
	slices.Reverse(chain)
	return chain
}

// parseHAProxy cuts a file into sections. Conditions depend on HAProxy's build
// and environment, so they are not evaluated: lines under one are marked.
func parseHAProxy(path, text string) ([]*section, error) {
	var sections []*section
	var spent budget
	var conditions digest
	depth, at := 0, position{path, 0}
	for raw := range strings.Lines(text) {
		at.line++
		words, err := splitWords(strings.TrimRight(raw, "\r\n"))
		if err != nil {
			return nil, at.errorf("%w", err)
		}
		if err := spent.spend(at, len(words)); err != nil {
			return nil, err
		}
		if len(words) == 0 {
			continue
		}
		l := line{statement{at, words[0], words[1:]}, depth > 0, conditions}
		if depth == 0 {
			l.conditions = digest{}
		}
		if strings.HasPrefix(l.keyword, ".") {
			conditions = l.conditions.with(l.statement)
		}
		switch {
		case l.keyword == ".if":
			depth++
		case l.keyword == ".endif":
			depth--
		case strings.HasPrefix(l.keyword, "."):
		case haproxySections[l.keyword]:
			sections = append(sections, &section{line: l})
		case len(sections) == 0:
			return nil, at.errorf("%.80q stands before any section", l.keyword)
		default:
			last := sections[len(sections)-1]
			if last.conditional && !l.conditional {
				return nil, at.refuse(".if", "decides the section that this line belongs to")
			}
			last.lines = append(last.lines, l)
		}
	}
	linkDefaults(sections)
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
	for i := 0; i < len(text) && len(words) <= maxWords && (quote != 0 || text[i] != '#'); i++ {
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

// linkDefaults gives each section the defaults that it names, or else the latest.
func linkDefaults(sections []*section) {
	var latest *section
	named := map[string]*section{}
	for _, s := range sections {
		if i := slices.Index(s.args, "from"); i >= 0 {
			s.defaults = named[s.arg(i+1)]
			s.orphan = s.defaults == nil
		} else if s.keyword != "defaults" {
			s.defaults = latest
		}
		if s.keyword == "defaults" {
			latest, named[s.arg(0)] = s, s
		}
	}
}
