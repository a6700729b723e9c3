package foreign

import (
	"slices"
	"strings"

	"example.com/berth/registry/topology"
)

func haproxyPools(path, text, _ string) ([]pool, error) {
	sections, err := parseHAProxy(path, text)
	if err != nil {
		return nil, err
	}
	// A file that binds nothing is a fragment, whose "mode http" may be in another file.
	whole := slices.ContainsFunc(sections, func(s *section) bool { return s.has("bind") })
	var pools []pool
	for i, s := range sections {
		// A listen section without servers, such as the statistics page, is no pool.
		if s.keyword == "backend" || s.keyword == "listen" && (s.has("server") || s.has("server-template")) {
			pools = append(pools, pool{s.arg(0), s.position, func() (*draft, error) {
				return readBackend(sections[:i+1], whole)
			}})
		}
	}
	return pools, nil
}

func (s *section) has(keyword string) bool {
	return slices.ContainsFunc(s.lines, func(l line) bool { return l.keyword == keyword })
}

// haproxyHarmless holds the first words of the proxy settings that play no part in choosing a server.
var haproxyHarmless = setOf(`acl backlog be-unpublished bind bind-process capture clitcpka-cnt clitcpka-idle
	clitcpka-intvl compression crt declare default_backend description dynamic-cookie-key email-alert
	error-log-format errorfile errorfiles errorloc errorloc302 errorloc303 external-check filter force-persist
	fullconn grace guid http-after-response http-check http-error http-request http-response http-reuse
	http-send-name-header id ignore-persist log log-format log-format-sd log-steps log-tag max-keep-alive-queue
	max-session-srv-conns maxconn monitor monitor-net monitor-uri no option quic-initial rate-limit redirect
	retries retry-on server-state-file-name source srvtcpka-cnt srvtcpka-idle srvtcpka-intvl ssl-f-use stats
	stick-table tcp-check tcp-request tcp-response timeout unique-id-format unique-id-header use-fcgi-app use_backend`)

// haproxyRefused holds the settings that overrule the hash, each with the
// statement that turns it off again, if there is one.
var haproxyRefused = map[string]struct{ effect, off string }{
	"cookie":                      {"keeps a client on its server whatever the key", ""},
	"persist":                     {"keeps a client on its server whatever the key", ""},
	"stick":                       {"keeps a client on its server whatever the key", ""},
	"use-server":                  {"picks servers by rules", ""},
	"server-template":             {"takes the servers from DNS", ""},
	"dispatch":                    {"sends requests to an address of its own", ""},
	"transparent":                 {"sends requests to the address that the client asked for", ""},
	"option transparent":          {"sends requests to the address that the client asked for", "no option transparent"},
	"disabled":                    {"turns the whole backend off", "enabled"},
	"hash-balance-factor":         {"sends a busy server's keys to another", "hash-balance-factor 0"},
	"hash-preserve-affinity":      {"sends a busy server's keys to another", "hash-preserve-affinity always"},
	"load-server-state-from-file": {"takes weights and states from another file", "load-server-state-from-file none"},
}

// backend is the state of an HAProxy proxy as its lines are read in order.
type backend struct {
	draft
	mode, balance, hashType statement // the last of each
	defaults                haproxyServer
	refused                 []line // still in force
}

// readBackend reads the last of sections.
func readBackend(sections []*section, whole bool) (*draft, error) {
	chain, err := inherited(sections)
	if err != nil {
		return nil, err
	}
	b := &backend{defaults: haproxyServer{weight: 1}}
	for _, s := range chain {
		if s.conditional {
			return nil, s.refuse(".if", "decides whether this section exists")
		}
		for _, l := range s.lines {
			if err := b.apply(l); err != nil {
				return nil, err
			}
		}
	}
	if len(b.refused) > 0 {
		l := b.refused[0]
		return nil, l.refuse(l.keyword, haproxyRefused[l.keyword].effect)
	}
	if err := b.readHashing(sections[len(sections)-1], whole); err != nil {
		return nil, err
	}
	return &b.draft, nil
}

func (b *backend) apply(l line) error {
	if !l.conditional && b.turnOff(l.text()) {
		return nil
	}
	if l.text() == "option transparent" {
		l.keyword = l.text()
	}
	if _, refused := haproxyRefused[l.keyword]; refused {
		b.refused = append(b.refused, l)
		return nil
	}
	switch {
	case haproxyHarmless[l.keyword]:
	case l.conditional:
		return l.refuse(".if", "decides whether this line counts")
	case l.keyword == "mode":
		b.mode = l.statement
	case l.keyword == "balance":
		b.balance = l.statement
	case l.keyword == "hash-type":
		b.hashType = l.statement
	case l.keyword == "default-server":
		return b.defaults.set(l.position, l.args)
	case l.keyword == "server":
		return b.addServer(l.statement)
	default:
		return l.unknown(l.keyword)
	}
	return nil
}

// turnOff reports whether text is a statement that turns a refused setting off, and does so.
func (b *backend) turnOff(text string) bool {
	for keyword, setting := range haproxyRefused {
		if setting.off != "" && setting.off == text {
			b.refused = slices.DeleteFunc(b.refused, func(l line) bool { return l.keyword == keyword })
			return true
		}
	}
	return false
}

// readHashing turns "balance" and "hash-type" into the profile's options.
func (b *backend) readHashing(s *section, whole bool) error {
	if b.balance.keyword == "" {
		return s.errorf(`%s %q has no "balance" setting, so no key has an owner`, s.keyword, s.arg(0))
	}
	balance, err := haproxyBalance(b.balance)
	if err != nil {
		return err
	}
	b.key = strings.Join(b.balance.args, " ")
	if mode := b.mode.arg(0); mode != "http" && (mode != "" || whole) && !haproxyTCPFetches[b.balance.arg(1)] {
		return b.balance.errorf(`%q needs "mode http"; without it HAProxy uses round robin`, b.balance.text())
	}
	if b.hashType.keyword == "" {
		return b.balance.errorf(`Berth models only "hash-type consistent", and without it HAProxy uses "map-based"`)
	}
	hash, avalanche, err := haproxyHashType(b.hashType)
	b.Algorithm = "haproxy-consistent"
	b.Options = topology.Options{"balance": balance, "hash": hash, "avalanche": avalanche}
	return err
}

// These sample fetches give text. Others give numbers or addresses, which HAProxy hashes in binary.
var (
	haproxyHTTPFetches = setOf(`base baseq cook hdr path pathq query req.cook req.fhdr req.hdr url url_param urlp`)
	haproxyTCPFetches  = setOf(`req.ssl_sni req_ssl_sni ssl_fc_sni`)
)

// haproxyBalance returns the value of the profile's option "balance".
func haproxyBalance(s statement) (string, error) {
	method, _, _ := strings.Cut(s.arg(0), "(")
	switch {
	case method == "uri" && len(s.args) == 1:
		return "uri", nil
	case method == "hdr" && len(s.args) == 1:
		return "hdr", nil
	case s.text() == "balance uri whole", method == "url_param" && len(s.args) == 2:
		return "hash", nil
	case method == "hash" && len(s.args) == 2:
		fetch, rest, _ := strings.Cut(s.args[1], "(")
		if (haproxyHTTPFetches[fetch] || haproxyTCPFetches[fetch]) && !strings.Contains(rest, "),") {
			return "hash", nil
		}
		return "", s.refuse(s.text(), "hashes something other than a part of the request as it stands")
	case method == "uri", method == "hdr", method == "url_param":
		return "", s.refuse(s.text(), "changes what is hashed")
	}
	return "", s.refuse(s.text(), "does not hash a key's text")
}

func haproxyHashType(s statement) (hash string, avalanche bool, err error) {
	switch {
	case s.arg(0) != "consistent":
		return "", false, s.refuse(s.text(), "is not a ring")
	case len(s.args) == 1:
		return "sdbm", true, nil
	case !slices.Contains([]string{"sdbm", "djb2", "crc32"}, s.args[1]):
		return "", false, s.refuse(s.text(), "names a function other than sdbm, djb2 or crc32")
	case len(s.args) > 3 || len(s.args) == 3 && s.args[2] != "avalanche":
		return "", false, s.unknown(s.text())
	}
	return s.args[1], len(s.args) == 3, nil
}
