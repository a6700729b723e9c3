package render

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// A Page is a report that has yet to be written, as text or as Markdown.
type Page struct {
	blocks []block
}

// A block is a paragraph, or a table with an optional title and footnote.
type block struct {
	title string
	lines []line
	table *table
	note  string
}

// A table has a cell in each row for each column.
type table struct {
	columns []column
	rows    [][]line
	bare    bool // plain text needs no headings
}

type column struct {
	heading string
	right   bool // aligned so, for numbers
}

// A line is a run of spans, and a span is text in one style.
type line []span

type span struct {
	text    string
	style   style
	literal bool // a name or a key, which Markdown shows as code
}

// A style is the parameter of the terminal sequence that selects it.
type style string

const (
	normal style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func say(s style, format string, args ...any) span {
	return span{text: fmt.Sprintf(format, args...), style: s}
}

func name(s style, text string) span { return span{text: text, style: s, literal: true} }

func cell(text string) line { return line{{text: text}} }

func (p *Page) paragraph(lines ...line) { p.blocks = append(p.blocks, block{lines: lines}) }

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// WriteText writes the page for a person, in colour only if w is a terminal and
// NO_COLOR is unset.
func (p *Page) WriteText(w io.Writer) error {
	t := textWriter{colour: IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	var blocks []string
	for _, b := range p.blocks {
		blocks = append(blocks, t.block(b))
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

type textWriter struct{ colour bool }

func (t textWriter) block(b block) string {
	var out strings.Builder
	indent := ""
	if b.title != "" {
		out.WriteString(t.line(line{say(bold, "%s", b.title)}) + "\n")
		indent = "  "
	}
	lines := b.lines
	if b.table != nil {
		lines = b.table.trimmed().aligned()
	}
	if b.note != "" {
		lines = append(lines, line{say(dim, "%s", b.note)})
	}
	for _, l := range lines {
		out.WriteString(strings.TrimRight(indent+t.line(l), " ") + "\n")
	}
	return out.String()
}

func (t textWriter) line(l line) string {
	var out strings.Builder
	for _, s := range l {
		if t.colour && s.style != normal && s.text != "" {
			fmt.Fprintf(&out, "\x1b[%sm%s\x1b[0m", s.style, Plain(s.text))
		} else {
			out.WriteString(Plain(s.text))
		}
	}
	return out.String()
}

// trimmed returns the table without the columns that have nothing in them.
func (t *table) trimmed() *table {
	kept := &table{rows: make([][]line, len(t.rows)), bare: t.bare}
	for i, c := range t.columns {
		if !slices.ContainsFunc(t.rows, func(row []line) bool { return row[i].width() > 0 }) {
			continue
		}
		kept.columns = append(kept.columns, c)
		for r, row := range t.rows {
			kept.rows[r] = append(kept.rows[r], row[i])
		}
	}
	return kept
}

// aligned pads a table's cells into lines, under its headings if it has any.
func (t *table) aligned() []line {
	rows := t.rows
	if !t.bare {
		headings := make([]line, len(t.columns))
		for i, c := range t.columns {
			headings[i] = line{say(dim, "%s", c.heading)}
		}
		rows = append([][]line{headings}, rows...)
	}
	widths := make([]int, len(t.columns))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], c.width())
		}
	}
	lines := make([]line, len(rows))
	for r, row := range rows {
		for i, c := range row {
			left, right := 0, widths[i]-c.width()
			if t.columns[i].right {
				left, right = right, left
			}
			lines[r] = append(lines[r], span{text: strings.Repeat(" ", left)})
			lines[r] = append(lines[r], c...)
			lines[r] = append(lines[r], span{text: strings.Repeat(" ", right+2)})
		}
	}
	return lines
}

// width is the number of a terminal's columns that the line takes.
func (l line) width() int {
	width := 0
	for _, s := range l {
		width += uniseg.StringWidth(Plain(s.text))
	}
	return width
}
