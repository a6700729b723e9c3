package foreign

import "slices"

func haproxyPools(src Source, text string) ([]pool, error) {
	sections, err := parseHAProxy(src.Name, text)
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

var haproxyRewrites = setOf(`normalize-uri replace-path replace-pathq replace-uri set-path set-pathq set-query set-uri`)

// backend is the state of an HAProxy proxy as its lines are read in order.
type backend struct {
	draft
	mode, balance, hashType statement // the last of each
	defaults                haproxyServer
	refused                 []line    // still in force
	rewrite                 statement // a rule that changes the URI before it is hashed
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
	case l.keyword == "http-request" && haproxyRewrites[l.arg(0)]:
		b.rewrite = l.statement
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
