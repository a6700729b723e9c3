package foreign

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	nginxStatement = regexp.MustCompile(
		`(?m)(^|[;{}])[ \t]*((upstream\s+[^\s{]+|http|stream|events)(\s|#.*)*\{|hash\s+\S*\$.*;|ip_hash\s*;|include\s+[^\s;]*[./*]\S*;)`)
	startsWithServer = regexp.MustCompile(`^(\s|#.*)*server\s+[^\s;{][^;\n]*;[ \t]*(#|server\s|\n|$)`)
)

func isNginx(text string) bool {
	if !strings.Contains(text, ";") { // Then it is a long list of nodes, or has slipped up at its start.
		text = text[:min(len(text), 4096)]
	}
	return startsWithServer.MatchString(text) || nginxStatement.MatchString(text)
}

// nginxConfig is a whole configuration, with its includes.
type nginxConfig struct {
	Source
	top []directive

	pools   []pool
	streams []int // the indexes of the pools inside "stream"
	missing error // for the first include that was not read, and may hold an upstream
}

func nginxPools(src Source, text string) ([]pool, error) {
	top, err := parseNginx(src.Name, text, &includer{Source: src, bytes: len(text), inclusion: map[string]*inclusion{}})
	if err != nil {
		return nil, err
	}
	c := &nginxConfig{Source: src, top: top}
	if slices.ContainsFunc(top, func(d directive) bool { return d.keyword == "hash" || d.keyword == "server" && !d.isBlock }) {
		// The file is the inside of an upstream, kept apart to be included.
		inside := directive{statement: statement{position{src.Name, 1}, "upstream", []string{src.Pool}}, block: top}
		return []pool{c.upstream(inside)}, nil
	}
	if err := c.search(top, false); err != nil {
		return nil, err
	}
	c.qualifyStreams()
	// A missing file can hide other upstreams, but it cannot change one that is named and found.
	if c.missing != nil && !slices.ContainsFunc(c.pools, func(p pool) bool { return p.name == src.Pool }) {
		return nil, c.missing
	}
	return c.pools, nil
}

// search collects upstreams from the contexts that can hold one.
func (c *nginxConfig) search(list []directive, inStream bool) error {
	for _, d := range list {
		if err := d.checkSlips(); err != nil {
			return err
		}
		switch d.keyword {
		case "upstream":
			if inStream {
				c.streams = append(c.streams, len(c.pools))
			}
			c.pools = append(c.pools, c.upstream(d))
		case "include", "http", "stream":
			if c.missing == nil && d.hidesSomething() && (!isPattern(d.arg(0)) || !errors.Is(d.unread, fs.ErrNotExist)) {
				c.missing = d.errorf("%w; or name an upstream that is not in it, with --pool", d.unread)
			}
			if err := c.search(d.block, inStream || d.keyword == "stream"); err != nil {
				return err
			}
		}
	}
	return nil
}

// shipped holds files that come with nginx, and have no upstream or edit in them.
var shipped = setOf(`mime.types proxy_params fastcgi_params fastcgi.conf uwsgi_params scgi_params`)

func (d directive) hidesSomething() bool { return d.unread != nil && !shipped[path.Base(d.arg(0))] }

// checkSlips names the slips that make one directive swallow the next.
func (d directive) checkSlips() error {
	if strings.HasPrefix(d.keyword, "//") || strings.HasPrefix(d.keyword, "/*") {
		return d.errorf(`%q does not start a comment in nginx; use "#"`, d.keyword[:2])
	}
	if n := len(d.args); d.isBlock && n > 1 && (d.args[n-2] == "upstream" || d.args[n-1] == "http") && !nginxTables[d.keyword] {
		return d.errorf(`%.40q lacks its ";"`, d.keyword)
	}
	return nil
}

// qualifyStreams renames a stream upstream that shares its name with an http one.
func (c *nginxConfig) qualifyStreams() {
	uses := map[string]int{}
	for _, p := range c.pools {
		uses[p.name]++
	}
	for _, i := range c.streams {
		if uses[c.pools[i].name] > 1 {
			c.pools[i].name = "stream/" + c.pools[i].name
		}
	}
}
