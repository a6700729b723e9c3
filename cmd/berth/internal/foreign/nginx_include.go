package foreign

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxIncludes ends a tree of includes that doubles at every level.
const maxIncludes = 100_000

// includer follows the includes of one configuration.
type includer struct {
	root string // the main file's directory, against which nginx resolves every include
	read int
}

// include returns the directives of the files that d names, in nginx's order.
// The error for a missing file matches fs.ErrNotExist.
func (in *includer) include(d directive) ([]directive, error) {
	paths, err := in.match(d.arg(0))
	if err != nil {
		return nil, d.errorf("include: %w", err)
	}
	var list []directive
	for _, path := range paths {
		if slices.Contains(d.within, path) {
			return nil, d.errorf("%q includes itself", path)
		}
		if in.read++; in.read > maxIncludes {
			return nil, d.errorf("more than %d files are included", maxIncludes)
		}
		data, err := readRegular(path)
		if err != nil {
			return nil, d.errorf("include: %w", err)
		}
		more, err := parseNginx(path, decode(data), d.within)
		if err != nil {
			return nil, err
		}
		list = append(list, more...)
	}
	return list, nil
}

// match expands a pattern as the C library's glob does: sorted, and without hidden files.
func (in *includer) match(pattern string) ([]string, error) {
	path := pattern
	if !filepath.IsAbs(pattern) {
		path = filepath.Join(in.root, pattern)
	}
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{path}, nil
	}
	// A pattern in a missing directory usually means that the files were left on another machine.
	if !strings.ContainsAny(filepath.Dir(pattern), "*?[") {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	paths, err := filepath.Glob(strings.ReplaceAll(path, "[!", "[^"))
	slices.Sort(paths)
	hidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	return slices.DeleteFunc(paths, func(match string) bool { return hidden(match) && !hidden(path) }), err
}

// readRegular reads a file, but not a device or a pipe, which might never end.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &os.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	}
	return os.ReadFile(path)
}
