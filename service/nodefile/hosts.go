package nodefile

import (
	"fmt"
	"io"
	"net/netip"
	"strings"
)

// Hosts holds the addresses of host names, which are in lower case.
type Hosts map[string][]netip.Addr

// ReadHosts reads lines of an address and its names, as in /etc/hosts. A name's
// addresses keep their order, which decides nginx's placement.
func ReadHosts(r io.Reader, name string) (Hosts, error) {
	const maxEntries = 1_000_000
	text, err := decode(r)
	if err != nil {
		return nil, &Error{Path: name, Err: err}
	}
	hosts, number, entries := Hosts{}, 0, 0
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		var address netip.Addr
		for word := range strings.FieldsSeq(strings.ToLower(line)) {
			entries++
			if entries > maxEntries {
				return nil, &Error{name, number, fmt.Errorf("the file passes the limit of %d words here", maxEntries)}
			}
			if address.IsValid() {
				hosts[word] = append(hosts[word], address)
			} else if address, err = netip.ParseAddr(word); err != nil {
				return nil, &Error{name, number, fmt.Errorf("%.80q is not an IP address; a line is an address and then its names", word)}
			}
		}
	}
	return hosts, nil
}
