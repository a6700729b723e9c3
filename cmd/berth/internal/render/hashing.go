package render

import "example.com/berth/service/placement"

// hashing says what a proxy hashes, and what is assumed of it.
func (p *Page) hashing(h *placement.Hashing) {
	if h == nil {
		return
	}
	hashed := line{say(dim, "Hashed: "), name(normal, h.Key)}
	if h.Derive != "" {
		hashed = append(hashed, say(dim, ", derived from each key by "), name(normal, h.Derive))
	}
	if h.Edits != "" {
		hashed = append(hashed, say(dim, ", which is fed by "), name(normal, h.Edits))
	}
	lines := []line{hashed}
	for _, a := range h.Assumptions {
		lines = append(lines, line{say(dim, "Assumed: %s", a.Message)})
	}
	p.paragraph(lines...)
}
