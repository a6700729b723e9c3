// Package token reads the tokens that a server takes and a command sends.
package token

import (
	"fmt"
	"os"
	"strings"

	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/registry/bom"
)

// A Source gives one token, as it is or in a file.
type Source struct {
	// Flag names it in errors.
	Flag        string
	Value, File string
}

// Read returns "" if none was given. Its errors never show the token.
func (s Source) Read() (string, error) {
	token, source := s.Value, "--"+s.Flag
	if s.File != "" {
		if token != "" {
			return "", exit.Usagef("--%[1]s and --%[1]s-file are both set, by flag or variable; keep one", s.Flag)
		}
		text, err := os.ReadFile(s.File)
		if err != nil {
			return "", fmt.Errorf("reading --%s-file: %w", s.Flag, err)
		}
		token, source = strings.TrimSpace(string(bom.Decode(text))), s.File
		if token == "" {
			return "", fmt.Errorf("%s is empty; it should hold the token", s.File)
		}
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must be one token, of printable ASCII characters without spaces", source)
	}
	return token, nil
}
