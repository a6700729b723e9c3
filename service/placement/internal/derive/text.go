package derive

import (
	"errors"
	"net/netip"
	"strings"
)

var errNoAddress = errors.New("a client's address is hashed, so each key must be one, such as 10.1.2.3 or 2001:db8::1, with no port or brackets")

// Address parses an address to its 4 or 16 bytes. An IPv4-mapped one stays 16.
func Address(b *Buffer, key string) (string, error) {
	address, err := netip.ParseAddr(key)
	if err != nil || address.Zone() != "" {
		return "", errNoAddress
	}
	start := len(*b)
	*b, err = address.AppendBinary(*b)
	return b.Since(start), err
}

func lower(b *Buffer, key string) (string, error) { return b.recase(key, 'A'), nil }

func upper(b *Buffer, key string) (string, error) { return b.recase(key, 'a'), nil }

// recase changes the case of the 26 ASCII letters from first on, and of nothing else.
func (b *Buffer) recase(text string, first byte) string {
	start := len(*b)
	*b = append(*b, text...)
	for i := range len(text) {
		if text[i]-first < 26 {
			(*b)[start+i] ^= 'a' - 'A'
		}
	}
	return b.Since(start)
}

func prefix(key string, n int) string { return key[:min(n, len(key))] }

// host is nginx's $host. A path may follow it.
func host(b *Buffer, key string) (string, error) {
	name, path := cutBefore(key, "/")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, ']') {
		name = name[:colon]
	}
	start := len(*b)
	b.recase(strings.TrimSuffix(name, "."), 'A')
	*b = append(*b, path...)
	return b.Since(start), nil
}

// domain is HAProxy's use_domain_only: the label before the last dot. That
// label's last byte is never taken for a dot.
func domain(key string) string {
	end := strings.LastIndexByte(key, '.')
	if end < 1 {
		return key
	}
	return key[strings.LastIndexByte(key[:end-1], '.')+1 : end]
}

// cutBefore is strings.Cut, with the separator left on the rest.
func cutBefore(text, separator string) (before, rest string) {
	before, _, _ = strings.Cut(text, separator)
	return before, text[len(before):]
}
