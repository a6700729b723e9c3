package foreign

import (
	"maps"
	"slices"
	"strings"

	"example.com/berth/registry/topology"
)

// The server parameters that play no part in choosing a server: those that stand alone, and those with a value.
var (
	haproxyServerFlags = setOf(`allow-0rtt check check-reuse-pool check-send-proxy check-sni-auto check-ssl
		check-via-socks4 force-sslv3 force-tlsv10 force-tlsv11 force-tlsv12 force-tlsv13 no-check no-check-reuse-pool
		no-check-sni-auto no-check-ssl no-renegotiate no-send-proxy no-send-proxy-v2 no-send-proxy-v2-ssl
		no-send-proxy-v2-ssl-cn no-sni-auto no-ssl no-ssl-reuse no-sslv3 no-tfo no-tls-tickets no-tlsv10 no-tlsv11
		no-tlsv12 no-tlsv13 no-verifyhost non-stick renegotiate send-proxy send-proxy-v2 send-proxy-v2-ssl
		send-proxy-v2-ssl-cn sni-auto ssl ssl-reuse stick strict-maxconn tfo tls-tickets`)
	haproxyServerSettings = setOf(`addr agent-addr agent-inter agent-port agent-send alpn ca-file check-alpn
		check-pool-conn-name check-proto check-sni ciphers ciphersuites client-sigalgs cookie crl-file crt curves
		downinter error-limit fall fastinter guid idle-ping init-addr init-state inter interface log-bufsize log-proto
		max-reuse maxconn maxqueue minconn namespace npn observe on-error on-marked-down on-marked-up pool-conn-name
		pool-low-conn pool-max-conn pool-purge-delay port proto proxy-v2-options redir resolve-net resolve-opts
		resolve-prefer resolvers rise shard sigalgs sni socks4 source ssl-max-ver ssl-min-ver tcp-ut track usesrc
		verify verifyhost ws`)
)

// haproxyServerRefused holds the parameters that change a server's points, each with its harmless value.
var haproxyServerRefused = map[string]struct{ effect, off string }{
	"hash-key":    {"derives a server's points from something other than its id", "id"},
	"slowstart":   {"changes a server's weight over time", "0"},
	"agent-check": {"lets an agent change a server's weight", ""},
}

// haproxyServer holds the parameters of a server, or those that default-server has set so far.
type haproxyServer struct {
	weight, id       int
	disabled, backup bool
	refused          map[string]position
}

func (b *backend) addServer(s statement) error {
	if len(s.args) < 2 {
		return s.errorf(`expected "server NAME ADDRESS", not %q`, s.text())
	}
	if strings.Contains(s.text(), "[*]}") {
		return s.refuse("[*]", "takes parameters from the environment")
	}
	server := b.defaults
	server.refused = maps.Clone(server.refused)
	if err := server.set(s.position, s.args[2:]); err != nil {
		return err
	}
	if len(server.refused) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(server.refused)))
		return server.refused[name].refuse(name, haproxyServerRefused[name].effect)
	}
	if server.backup {
		server.weight = 0 // it takes an id, but no key while any other server is up
	}
	b.add(s.position, topology.Node{
		Name: s.args[0], Address: s.args[1], Weight: new(float64(server.weight)), ID: server.id, Down: server.disabled,
	})
	return nil
}

func (s *haproxyServer) set(at position, args []string) error {
	for len(args) > 0 {
		name := args[0]
		args = args[1:]
		if s.setFlag(at, name) {
			continue
		}
		_, refused := haproxyServerRefused[name]
		if !refused && !haproxyServerSettings[name] && name != "weight" && name != "id" {
			return at.unknown(name)
		}
		if len(args) == 0 {
			return at.errorf("%q needs a value", name)
		}
		if err := s.setValue(at, name, args[0]); err != nil {
			return err
		}
		args = args[1:]
	}
	return nil
}

// setFlag reports whether name is a parameter without a value, and applies it.
func (s *haproxyServer) setFlag(at position, name string) bool {
	switch name {
	case "disabled", "enabled":
		s.disabled = name == "disabled"
	case "backup", "no-backup":
		s.backup = name == "backup"
	case "agent-check":
		s.refuse(name, at)
	case "no-agent-check":
		delete(s.refused, "agent-check")
	default:
		return haproxyServerFlags[name]
	}
	return true
}

func (s *haproxyServer) setValue(at position, name, value string) (err error) {
	switch setting, refused := haproxyServerRefused[name]; {
	case name == "weight":
		s.weight, err = at.number(name, value, 0)
	case name == "id":
		s.id, err = at.number(name, value, 1)
	case refused && value == setting.off:
		delete(s.refused, name)
	case refused:
		s.refuse(name, at)
	}
	return err
}

func (s *haproxyServer) refuse(name string, at position) {
	if s.refused == nil {
		s.refused = map[string]position{}
	}
	s.refused[name] = at
}
