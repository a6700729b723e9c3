package foreign

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/berth/registry/topology"
)

var isNginx = regexp.MustCompile(
	`(?m)(^|[;{}])[ \t]*((upstream\s+[^\s{]+|http|stream|events)(\s|#.*)*\{|hash\s+\S*\$.*;|include\s+[^\s;]*[./*]\S*;)`).MatchString

// nginxSearch collects upstreams from the contexts that can hold one.
type nginxSearch struct {
	pools   []pool
	streams []int // the indexes of the pools inside "stream"
	missing error // for the first included file that does not exist
}

func nginxPools(src Source, text string) ([]pool, error) {
	list, err := parseNginx(src.Name, text, &includer{Source: src, bytes: len(text), inclusion: map[string]*inclusion{}})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(list, func(d directive) bool { return d.keyword == "hash" }) {
		// The file is the inside of an upstream, kept apart to be included.
		return []pool{upstream(src.Pool, position{src.Name, 1}, list)}, nil
	}
	s := &nginxSearch{}
	s.search(list, false)
	s.qualifyStreams()
	// A missing file can hide other upstreams, but it cannot change one that is named and found.
	found := slices.ContainsFunc(s.pools, func(p pool) bool { return p.name == src.Pool })
	if s.missing != nil && !found {
		return nil, s.missing
	}
	return s.pools, nil
}

func (s *nginxSearch) search(list []directive, inStream bool) {
	for _, d := range list {
		switch d.keyword {
		case "upstream":
			if inStream {
				s.streams = append(s.streams, len(s.pools))
			}
			s.pools = append(s.pools, upstream(d.arg(0), d.position, d.block))
		case "include", "http", "stream":
			s.noteMissing(d)
			s.search(d.block, inStream || d.keyword == "stream")
		}
	}
}

// noteMissing passes over what hides no upstream: a pattern that nginx too
// would let match nothing, and the table of media types that nginx ships.
func (s *nginxSearch) noteMissing(d directive) {
	matchesNothing := isPattern(d.arg(0)) && errors.Is(d.unread, fs.ErrNotExist)
	if s.missing == nil && d.unread != nil && !matchesNothing && path.Base(d.arg(0)) != "mime.types" {
		s.missing = d.errorf("%w; or name an upstream that is not in it, with --pool", d.unread)
	}
}

// qualifyStreams renames a stream upstream that shares its name with an http one.
func (s *nginxSearch) qualifyStreams() {
	uses := map[string]int{}
	for _, p := range s.pools {
		uses[p.name]++
	}
	for _, i := range s.streams {
		if uses[s.pools[i].name] > 1 {
			s.pools[i].name = "stream/" + s.pools[i].name
		}
	}
}

func upstream(name string, at position, block []directive) pool {
	return pool{name, at, func() (*draft, error) {
		d := &draft{}
		if err := readUpstream(d, block); err != nil {
			return nil, err
		}
		if d.Algorithm == "" {
			return nil, at.errorf(`upstream %q has no "hash" directive, so nginx uses round robin and no key has an owner`, name)
		}
		return d, nil
	}}
}

var nginxHarmless = setOf(`zone keepalive keepalive_requests keepalive_time keepalive_timeout queue
	resolver resolver_timeout check check_http_send check_http_expect_alive check_keepalive_requests`)

var nginxRefused = map[string]string{
	"ip_hash":               "hashes part of the client's address by a rule of its own",
	"least_conn":            "picks servers by load",
	"least_time":            "picks servers by load",
	"random":                "picks servers at random",
	"sticky":                "keeps a client on its server whatever the key",
	"ntlm":                  "keeps a client on its server whatever the key",
	"state":                 "takes the servers from a file that nginx rewrites",
	"balancer_by_lua_block": "picks servers in Lua",
	"balancer_by_lua_file":  "picks servers in Lua",
}

func readUpstream(d *draft, block []directive) error {
	for _, dir := range block {
		var err error
		switch {
		case dir.keyword == "server" && !dir.isBlock:
			err = nginxServer(d, dir.statement)
		case dir.keyword == "hash":
			err = nginxHash(d, dir.statement)
		case dir.unread != nil:
			err = dir.errorf("%w", dir.unread)
		case dir.keyword == "include":
			err = readUpstream(d, dir.block)
		case nginxRefused[dir.keyword] != "":
			err = dir.refuse(dir.keyword, nginxRefused[dir.keyword])
		case !nginxHarmless[dir.keyword]:
			err = dir.unknown(dir.keyword)
		case slices.Contains(dir.args, "server"):
			err = dir.errorf(`%q lacks its ";"`, dir.keyword)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func nginxHash(d *draft, s statement) error {
	switch {
	case len(s.args) == 1:
		d.Algorithm = "nginx-hash"
	case len(s.args) == 2 && s.args[1] == "consistent":
		d.Algorithm = "nginx-consistent"
	default:
		return s.errorf(`expected "hash KEY;" or "hash KEY consistent;", not %q`, s.text())
	}
	d.key = s.args[0]
	if !strings.Contains(d.key, "$") {
		return s.errorf("the hash key %q has no variable in it, so every request goes to one server", d.key)
	}
	return nil
}

var nginxRefusedParameters = map[string]string{
	"backup":     `nginx does not support together with "hash"`,
	"max_conns":  "sends a busy server's keys to another",
	"resolve":    "takes the servers from DNS",
	"service":    "takes the servers from DNS",
	"slow_start": "changes a server's weight over time",
	"drain":      "serves only the clients bound to a server",
}

func nginxServer(d *draft, s statement) error {
	if len(s.args) == 0 {
		return s.errorf(`"server" needs an address`)
	}
	node := topology.Node{Name: s.args[0], Address: s.args[0]}
	for _, parameter := range s.args[1:] {
		switch name, value, _ := strings.Cut(parameter, "="); {
		case parameter == "down":
			node.Down = true
		case name == "weight":
			weight, err := s.number(name, value, 1)
			if err != nil {
				return err
			}
			node.Weight = new(float64(weight))
		case name == "max_fails", name == "fail_timeout", parameter == "max_conns=0", parameter == "slow_start=0":
		case nginxRefusedParameters[name] != "":
			return s.refuse(name, nginxRefusedParameters[name])
		case name == "server":
			return s.errorf(`the server %q lacks its ";"`, node.Name)
		default:
			return s.unknown(parameter)
		}
	}
	d.add(s.position, node)
	return nil
}
