package foreign

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxIncludes ends a tree of includes that doubles at every level.
const maxIncludes = 100_000

// includer follows the includes of one configuration.
type includer struct {
	main string // the file against whose directory nginx resolves every include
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
		if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
			path = in.copyOf(target) // as in sites-enabled
		}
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
	path := filepath.Join(filepath.Dir(in.main), pattern)
	if filepath.IsAbs(pattern) {
		path = in.copyOf(pattern)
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

// installed matches the usual directories of nginx's configuration, and those inside them.
var installed = regexp.MustCompile(`^((/usr/local|/opt/homebrew)?/etc/(nginx|openresty)|/usr/local(/openresty)?/nginx/conf)(/.*)?$`)

// copyOf returns what an absolute path stands for. A checkout or a copy of
// /etc/nginx still includes /etc/nginx/conf.d/*, and means its own conf.d:
// reading the installed one would hide every edit from a diff.
func (in *includer) copyOf(path string) string {
	root := filepath.Dir(in.main)
	if abs, err := filepath.Abs(root); err != nil || installed.MatchString(abs) {
		return path
	}
	inside := in.belowHome(filepath.Clean(path))
	if inside == "" {
		return path
	}
	// A file that was copied alone still relies on the installed ones.
	top, _, _ := strings.Cut(inside, string(filepath.Separator))
	if copies, _ := filepath.Glob(filepath.Join(root, top)); len(copies) == 0 { // match reports a bad pattern
		return path
	}
	return filepath.Join(root, inside)
}

// belowHome returns the part of a path below the directory in which the main
// file would be installed: a usual one, or else the nearest that holds a file
// of its name. It returns "" for a path that is elsewhere.
func (in *includer) belowHome(path string) string {
	if match := installed.FindStringSubmatch(path); match != nil {
		return strings.TrimPrefix(path[len(match[1]):], "/")
	}
	for home := filepath.Dir(path); home != filepath.Dir(home); home = filepath.Dir(home) {
		original := filepath.Join(home, filepath.Base(in.main))
		if _, err := os.Stat(original); err == nil && original != path {
			return path[len(home)+1:]
		}
	}
	return ""
}

// readRegular reads a file, but not a device or a pipe, which might never end.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &os.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	}
	return os.ReadFile(path)
}
