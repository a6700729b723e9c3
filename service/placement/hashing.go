package placement

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"example.com/berth/registry/topology"
)

// Hashing says what another program hashes, and what must hold of it for Berth's answers to be its own.
type Hashing struct {
	// Key is what is hashed, in the program's words where its configuration was read.
	Key string `json:"key"`
	// Edits names the rules that edit it first. Berth does not apply them.
	Edits string `json:"edits,omitzero"`
	// Derive holds the steps by which Berth takes it from each key that it is given.
	Derive      string       `json:"derive,omitzero"`
	Assumptions []Assumption `json:"assumptions"`
}

// An Assumption is something that no configuration file can tell.
type Assumption struct {
	Code    AssumptionCode `json:"code"`
	Message string         `json:"message"`
}

// An AssumptionCode is the stable name of a kind of Assumption.
type AssumptionCode string

// These follow from a topology.
const (
	OneAddress  AssumptionCode = "one_address"
	HTTP1       AssumptionCode = "http1"
	HAProxyRing AssumptionCode = "haproxy_ring"
	SignedBytes AssumptionCode = "signed_bytes"
)

// These are noted by the reader of a file, in the label [topology.HashAssumesLabel].
const (
	ExactKeys    AssumptionCode = "exact_keys"
	NoOtherEdits AssumptionCode = "no_other_edits"
	NoDefaults   AssumptionCode = "no_defaults"
	NotFull      AssumptionCode = "not_full"
	WarmedUp     AssumptionCode = "warmed_up"
	AsConfigured AssumptionCode = "as_configured"
	NewClients   AssumptionCode = "new_clients"
	TextValue    AssumptionCode = "text_value"
)

var noted = []Assumption{
	{ExactKeys, "each key is the whole value that is hashed, as it stands after any edits"},
	{NoOtherEdits, "nothing outside the files that were read edits the key"},
	{NoDefaults, `"defaults" in other files add no default-server or hash-type, and give "mode http" if that is needed`},
	{NotFull, "no server is full; a busy one passes keys to others"},
	{WarmedUp, "no server is still starting up"},
	{AsConfigured, "no agent, saved state or tracked server elsewhere has changed a weight or taken a server down"},
	{NewClients, "no cookie or stick entry ties the client to a server"},
	{TextValue, "the variable holds text, not a number or an address"},
}

// MixedIDs is the value of the option server_key for the ring that some releases of HAProxy 3 build.
const MixedIDs = "id-mixed"

// HashingOf describes a normalized topology, with the assumptions of those that
// it is held against too. It returns nil if none of them imitates a proxy.
func HashingOf(t topology.Topology, others ...topology.Topology) *Hashing {
	h := hashingOf(t)
	for _, other := range others {
		switch more := hashingOf(other); {
		case h == nil:
			h = more
		case more != nil:
			known := func(a Assumption) bool { return slices.Contains(h.Assumptions, a) }
			h.Assumptions = append(h.Assumptions, slices.DeleteFunc(more.Assumptions, known)...)
		}
	}
	return h
}

func hashingOf(t topology.Topology) *Hashing {
	program, _, _ := strings.Cut(t.Algorithm, "-")
	if !slices.Contains([]string{"nginx", "haproxy", "twemproxy"}, program) {
		return nil
	}
	h := &Hashing{Key: describeKey(t), Derive: t.Options.Text("derive"), Assumptions: []Assumption{}}
	if edits := t.Label(topology.HashEditsLabel); edits != topology.NoEdits {
		h.Edits = edits
	}
	assume := func(holds bool, code AssumptionCode, message string) {
		if holds {
			h.Assumptions = append(h.Assumptions, Assumption{code, message})
		}
	}
	ring, serverKey := t.Algorithm == "haproxy-consistent", t.Options.Text("server_key")
	assume(program == "nginx" && slices.ContainsFunc(t.Nodes, Unresolved), OneAddress,
		"each host name has one address; give the addresses of any that has more with --hosts")
	assume(program == "haproxy" && hashesTarget(t), HTTP1,
		"clients speak HTTP/1; for HTTP/2 and 3, HAProxy hashes the scheme and host too, so give keys such as https://shop.test/a")
	assume(ring && (serverKey == "" || serverKey == "id"), HAProxyRing,
		"HAProxy is before 3.0, or 3.2.7 or later; releases between, such as Debian 13's 3.0.11, need --option server_key="+MixedIDs)
	assume(ring && serverKey == MixedIDs, HAProxyRing,
		"HAProxy is 3.0 or later, without the fix of 3.2.7; other releases need --option server_key=id")
	assume(program == "twemproxy" && !slices.Contains([]string{"md5", "crc16", "crc32", "crc32a", "murmur", "jenkins"}, t.Options.Text("hash")), SignedBytes,
		"keys are ASCII, or twemproxy runs on amd64")
	codes := strings.Fields(t.Label(topology.HashAssumesLabel))
	for _, a := range noted {
		assume(slices.Contains(codes, string(a.Code)), a.Code, a.Message)
	}
	return h
}

func describeKey(t topology.Topology) string {
	switch tag, balance := t.Options.Text("hash_tag"), t.Options.Text("balance"); {
	case t.HashKey() != "":
		return t.HashKey()
	case tag != "":
		return "the key, or its part inside " + tag
	case t.Algorithm == "nginx-ip-hash":
		return "the client's address, or for IPv4 its first three bytes"
	case balance == "uri" || balance == "source":
		return balance
	}
	return "the key"
}

// hashesTarget reports whether HAProxy hashes the request's target as it came, which for HTTP/2 is a whole URL.
func hashesTarget(t topology.Topology) bool {
	words := strings.FieldsFunc(describeKey(t), func(r rune) bool { return r == ' ' || r == ',' })
	return (slices.Contains(words, "uri") || slices.Contains(words, "url") && words[0] == "hash") && !slices.Contains(words, "path-only")
}

// Unresolved reports whether a node is an nginx server whose addresses Berth does not know.
func Unresolved(node topology.Node) bool {
	host, _, _ := strings.Cut(cmp.Or(node.Address, node.Name), ":")
	_, err := netip.ParseAddr(host)
	return err != nil && !strings.HasPrefix(host, "[") && !strings.EqualFold(host, "unix") && node.Labels[topology.ResolvedLabel] == ""
}
