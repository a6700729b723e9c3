package foreign

import (
	"regexp"
	"slices"
	"strings"

	"example.com/berth/registry/topology"
)

// hashesURI matches the arguments of "balance" that take the key from the URI.
var hashesURI = regexp.MustCompile(`^(hash )?(uri|url|path|base|query)`)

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
	if b.rewrite.keyword != "" && hashesURI.MatchString(b.key) {
		return b.rewrite.refuse("http-request "+b.rewrite.arg(0), "changes the URI before it is hashed")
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
