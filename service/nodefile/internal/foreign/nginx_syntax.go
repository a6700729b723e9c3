package foreign

import (
	"fmt"
	"regexp"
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

// maxBlocks keeps gonginx, which recurses into each block, within the stack.
const maxBlocks = 250_000

// parseNginx returns the directives of one file, without following its includes.
func parseNginx(path, text string, within []string) ([]directive, error) {
	if strings.Count(text, "{") > maxBlocks {
		return nil, fmt.Errorf("%s: it has more than %d blocks", path, maxBlocks)
	}
	parsed, err := parser.NewStringParser(hideEscapes.Replace(withoutLua(text))+"\n"+endMark+";",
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

// gonginx misreads these escapes, so private characters stand in for them while it runs.
var (
	hideEscapes = strings.NewReplacer(`\\`, "\ue000", `\{`, "\ue001", `\}`, "\ue002", `\;`, "\ue003")
	showEscapes = strings.NewReplacer("\ue000", `\`, "\ue001", `\{`, "\ue002", `\}`, "\ue003", `\;`)
)

func unquote(word string) string {
	if len(word) >= 2 && (word[0] == '"' || word[0] == '\'') {
		word = word[1 : len(word)-1]
	}
	return showEscapes.Replace(word)
}

var (
	luaBlock = regexp.MustCompile(`(?m)^[^#\n]*?_by_lua_block(\s+\$\w+)?\s*\{`)
	// luaToken matches a brace, or a string or comment in which braces do not count.
	luaToken = regexp.MustCompile(`(?s)[{}]|(--)?\[=*\[.*?\]=*\]|--[^\n]*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'`)
)

// withoutLua empties the blocks of Lua code, which gonginx would read by
// nginx's rules for quotes and comments. Line numbers stay as they were.
func withoutLua(text string) string {
	var kept strings.Builder
	for strings.Contains(text, "_by_lua_block") {
		opening := luaBlock.FindStringIndex(text)
		if opening == nil {
			break
		}
		code := text[opening[1]:]
		end := luaEnd(code)
		kept.WriteString(text[:opening[1]] + strings.Repeat("\n", strings.Count(code[:end], "\n")))
		text = code[end:]
	}
	return kept.String() + text
}

// luaEnd returns the place of the brace that closes a block of code, or else its length.
func luaEnd(code string) int {
	for at, depth := 0, 1; ; {
		token := luaToken.FindStringIndex(code[at:])
		if token == nil {
			return len(code)
		}
		switch code[at+token[0]] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return at + token[0]
			}
		}
		at += token[1]
	}
}
