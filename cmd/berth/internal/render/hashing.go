package render

import "example.com/berth/service/placement"

// hashing says what a proxy hashes, and what is assumed of it.
func (p *Page) hashing(h *placement.Hashing) {
	if h == nil {
		return
	}
	lines := []line{{say(dim, "Hashed: "), name(normal, hashed(h))}}
	for _, a := range h.Assumptions {
		lines = append(lines, line{say(dim, "Assumed: %s", a.Message)})
	}
	p.paragraph(lines...)
}

// HashingNotes says the same for a command whose output is data.
func HashingNotes(h *placement.Hashing) []string {
	if h == nil {
		return nil
	}
	notes := []string{"hashed: " + hashed(h)}
	for _, a := range h.Assumptions {
		notes = append(notes, "assumed: "+a.Message)
	}
	return notes
}

func hashed(h *placement.Hashing) string {
	text := h.Key
	if h.Edits != "" {
		text += ", fed by " + h.Edits
	}
	if h.Derive != "" {
		text += "; taken from each key by " + h.Derive
	}
	return text
}
