package foreign

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tufanbarisyildirim/gonginx/config"
	"github.com/tufanbarisyildirim/gonginx/parser"
)

// gonginx's typed forms of these directives put an upstream's servers after
// its includes and shuffle their parameters. Order decides placement, so they
// are left as plain directives.
func init() {
	delete(config.BlockWrappers, "http")
	delete(config.BlockWrappers, "upstream")
	delete(config.DirectiveWrappers, "server")
}

// directive is an nginx statement, which may open a block.
type directive struct {
	statement
	isBlock bool
	block   []directive
	within  []string // the files being included at this point, outermost first
}

// endMark is appended to each file. gonginx takes a stray "}" for the end of
// the input, and only a missing mark shows that it stopped early.
const endMark = "berth_end_of_file"

// parseNginx returns the directives of one file, without following its includes.
func parseNginx(path, text string, within []string) ([]directive, error) {
	parsed, err := parser.NewStringParser(text+"\n"+endMark+";",
		parser.WithSkipValidDirectivesErr(), parser.WithSkipComments()).Parse()
	file := nginxFile{path, strings.Split(text, "\n"), append(slices.Clip(within), path)}
	switch {
	case err != nil && err.Error() == "unexpected eof in block": // the one common fault for which gonginx gives no line
		return nil, position{path, len(file.lines)}.errorf(`the file ends where a "}" is still missing`)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	list := file.convert(parsed.GetDirectives())
	if len(list) == 0 {
		return nil, position{path, 1}.errorf(`unexpected "}"`)
	}
	last := list[len(list)-1]
	if last.keyword != endMark {
		return nil, last.errorf(`%q lacks its ";" or is followed by a stray "}"`, last.keyword)
	}
	return list[:len(list)-1], nil
}

type nginxFile struct {
	path   string
	lines  []string
	within []string
}

func (f nginxFile) convert(parsed []config.IDirective) []directive {
	list := make([]directive, len(parsed))
	for i, p := range parsed {
		d := directive{within: f.within}
		d.position = position{f.path, min(p.GetLine(), len(f.lines))}
		d.keyword = unquote(p.GetName())
		for _, parameter := range p.GetParameters() {
			d.args = append(d.args, unquote(parameter.Value))
		}
		if block := p.GetBlock(); block != nil {
			d.isBlock, d.block = true, f.convert(block.GetDirectives())
			d.line = f.opening(d)
		}
		list[i] = d
	}
	return list
}

// opening finds the line that opens a block; gonginx gives the one that closes it.
func (f nginxFile) opening(d directive) int {
	line := d.line
	if len(d.block) > 0 {
		line = d.block[0].line
	}
	for line > 1 && !strings.Contains(f.lines[line-1], d.keyword) {
		line--
	}
	return line
}

func unquote(word string) string {
	if len(word) >= 2 && (word[0] == '"' || word[0] == '\'') {
		return word[1 : len(word)-1]
	}
	return word
}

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
