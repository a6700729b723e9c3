package nodefile

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
)

// maxCells is the width of a spreadsheet. The CSV reader takes memory for each cell of a row.
const maxCells = 16_384

// separators are those that a header is tried with.
const separators = ",;\t|"

// eachRow gives use the trimmed cells and the line of each row below a header.
func eachRow(text string, headerLine int, separator rune, use func(cells []string, line int) error) error {
	body := strings.Join(strings.SplitN(text, "\n", headerLine+1)[headerLine:], "")
	if line := tooWide(body, separator); line > 0 {
		return errorf(headerLine+line, "this row is over the limit of %d cells", maxCells)
	}
	r := newCSVReader(body, separator)
	for {
		cells, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return errorf(headerLine+bad.StartLine, "bad CSV: %w", bad.Err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		line, _ := r.FieldPos(0)
		if err := use(trimmed(cells), headerLine+line); err != nil {
			return err
		}
	}
}

func newCSVReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.Comment, r.FieldsPerRecord = separator, '#', -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = separator != '\t' // It would take an empty cell's tab too.
	return r
}

// split returns the cells of one line, or none if it is not a row.
func split(line string, separator rune) []string {
	if len(line) > 1<<20 || tooWide(line, separator) > 0 {
		return nil
	}
	cells, err := newCSVReader(line, separator).Read()
	if err != nil {
		return nil
	}
	return trimmed(cells)
}

// tooWide returns the first line at which a row has too many cells, or 0.
func tooWide(text string, separator rune) int {
	number, cells, quotes := 0, 0, 0
	for line := range strings.Lines(text) {
		number++
		if quotes%2 == 0 {
			cells = 1
			if line[0] == '#' {
				continue
			}
		}
		quotes += strings.Count(line, `"`)
		cells += strings.Count(line, string(separator))
		if cells > maxCells {
			return number
		}
	}
	return 0
}

func trimmed(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}
