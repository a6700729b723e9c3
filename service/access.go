package service

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"example.com/berth/api"
)

// Access says who may use a server. The zero value suits loopback: it asks for
// no token, but refuses requests that a web page on another site may have made.
type Access struct {
	WriteToken string // may do everything
	ReadToken  string // may read, locate and diff
	// AnyHost lets a server without tokens be reached by any name. That leaves it
	// open to DNS rebinding, so it is for networks that are guarded otherwise.
	AnyHost bool
}

// HasTokens reports whether callers need a token.
func (a Access) HasTokens() bool { return a.WriteToken != "" || a.ReadToken != "" }

// A role is what a caller may do. Each includes those before it.
type role int

const (
	anyone role = iota
	reader
	writer
)

// A gate enforces an Access.
type gate struct {
	Access
	write, read [sha256.Size]byte // digests, whose comparison gives away not even a length
	crossSite   *http.CrossOriginProtection
}

func newGate(access Access) gate {
	return gate{
		Access:    access,
		write:     sha256.Sum256([]byte(access.WriteToken)),
		read:      sha256.Sum256([]byte(access.ReadToken)),
		crossSite: http.NewCrossOriginProtection(),
	}
}

// checkOrigin keeps web pages from using a server that has no tokens. With
// tokens there is no need, as a browser adds none by itself.
func (g *gate) checkOrigin(r *http.Request) error {
	switch {
	case g.HasTokens():
	case !g.AnyHost && !IsLoopback(r.Host):
		return problemf(api.Forbidden, "", "this server has no token, so it answers only as localhost, not as %.100q; give it a token, or --no-auth", r.Host)
	case g.crossSite.Check(r) != nil:
		return problemf(api.Forbidden, "", "this server has no token, so it refuses a %.20s from a page on another site", r.Method)
	}
	return nil
}

// IsLoopback reports whether a host, with or without a port, is localhost or a
// loopback address. It looks up no name.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if host == "127.0.0.1" || strings.EqualFold(host, "localhost") {
		return true
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && address.IsLoopback()
}

// admit refuses a caller who lacks a role.
func (g *gate) admit(r *http.Request, needs role) error {
	if needs == anyone {
		return nil
	}
	switch has := g.roleOf(r); {
	case has >= needs:
		return nil
	case has == reader:
		return problemf(api.Forbidden, "", "this token may only read; use the write token")
	case r.Header.Get("Authorization") == "":
		return problemf(api.Unauthorized, "", "this server needs a token; send it as Authorization: Bearer TOKEN")
	}
	return problemf(api.Unauthorized, "", "the token is not one of this server's; send it as Authorization: Bearer TOKEN")
}

func (g *gate) roleOf(r *http.Request) role {
	if !g.HasTokens() {
		return writer
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	if token == "" || !strings.EqualFold(scheme, "Bearer") {
		return anyone
	}
	digest := sha256.Sum256([]byte(token))
	switch {
	case subtle.ConstantTimeCompare(digest[:], g.write[:]) == 1:
		return writer
	case subtle.ConstantTimeCompare(digest[:], g.read[:]) == 1:
		return reader
	}
	return anyone
}

// GetAccess implements GET /access.
func (s *Server) GetAccess(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, http.StatusOK, api.Access{Write: s.gate.roleOf(r) == writer}, nil)
}
