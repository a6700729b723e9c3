package files

import (
	"slices"

	"example.com/berth/cmd/berth/internal/exit"
)

// Label names a path in messages.
func Label(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// OneStdin refuses to read two things from standard input.
func OneStdin(paths ...string) error {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return exit.Usagef("only one input can come from standard input")
	}
	return nil
}
