package keyio

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	separators = "\t,;|"
	// titleLines is how far down a table its header may be.
	titleLines = 50
	maxColumns = 256 // Those beyond are not looked at.
)

var (
	keyHeading  = regexp.MustCompile(`(?i)^((object|cache|redis)[ _-]?)?(keys?|name|id|path|url|uri|file|object|tenant|partition|shard|slot)([ _-]?name)?$`)
	sizeHeading = regexp.MustCompile(`(?i)^((value|memory|content)[ _-]?)?(sizes?|bytes|length)([ _-]?\(?(in[ _-])?bytes\)?)?$`)
	numeric     = regexp.MustCompile(`^[-+.]?\d`)
	totalRow    = regexp.MustCompile(`(?i)^(grand |sub-?)?(totals?|sum):?$`)
)

// A sizeTable reads lines of keys and sizes. Its header, or else its first row, decides its layout.
type sizeTable struct {
	separator byte // 0 until the layout is known
	key, size int  // the columns
	header    string
	width     int
	title     *Error // why the first line is no row, which stands unless a header follows
	literal   bool   // rows are a key as it stands, a tab and a size
	// ifMore and ifLast are what is wrong with the latest row, if another follows it and if none does.
	ifMore, ifLast *Error
	cells          []cell
}

// A cell is a part of a line, without any quotes around it.
type cell struct {
	start, end int
	quoted     bool
}

// row returns the key and size on a line, or false for a line that holds none.
// It takes doubled quotes out of the key in place.
func (t *sizeTable) row(line []byte, number int, sum int64) (key cell, size string, ok bool, err *Error) {
	text := trimEnd(view(line))
	if t.separator == 0 {
		if ok, err = t.findLayout(text, number); !ok {
			return key, "", false, err
		}
	}
	t.split(text, t.separator)
	switch {
	case text == t.header || strings.Trim(text, separators+" ") == "":
		return key, "", false, nil
	case t.ifMore != nil:
		return key, "", false, t.ifMore
	case len(t.cells) <= max(t.key, t.size):
		return key, "", false, notRow(text)
	case len(t.cells) > 2 && t.width == 2 && t.size == 1 && t.separator == '\t': // The key holds tabs.
		tab := strings.LastIndexByte(text, '\t')
		t.cells = append(t.cells[:0], cell{0, tab, false}, cell{tab + 1, len(text), false})
	case len(t.cells) > t.width:
		return key, "", false, fault(nil, "%s has more cells than the first row; put quotes around a key that holds %q", excerpt(text), t.separator)
	}
	key, size = t.cells[t.key], strings.TrimSuffix(t.trimmed(text, t.size), ".0") // as pandas writes it
	if key.start == key.end && !key.quoted && t.header != "" {
		return key, "", false, fault(nil, "%s has no key", excerpt(text))
	}
	name := text[key.start:key.end]
	t.ifLast = nil
	if sum > 0 && isTotal(name) && t.addsUp(name, size, number, sum) {
		return key, "", false, nil
	}
	switch {
	case key.quoted && t.literal && !t.cells[t.size].quoted:
		if strings.ContainsAny(name, "\",\t") { // These are what a spreadsheet puts quotes around.
			return key, "", false, fault(nil, `it is unclear whether the quotes of %s are part of the key; if not, add a header of "key" and "bytes", and if so, give keys in base64`, excerpt(text))
		}
		key = cell{key.start - 1, key.end + 1, false}
	case key.quoted:
		key.end = key.start + copy(line[key.start:], bytes.ReplaceAll(line[key.start:key.end], []byte(`""`), []byte(`"`)))
	}
	return key, size, true, nil
}

// addsUp reports whether a row that is named like a total is the sum of those
// above it. A total comes last, so the rest of the table has to bear that out.
func (t *sizeTable) addsUp(name, size string, number int, sum int64) bool {
	const advice = "if it is a total, delete it, and if it is a key, move it to the top"
	n, _ := strconv.ParseInt(size, 10, 64) // Any other size is refused later.
	switch {
	case n == sum:
		t.ifMore = fault(nil, "%s is the sum of the rows above it, but more follow; %s", excerpt(name), advice).onLine(number)
	case n > sum/2:
		t.ifLast = fault(nil, "%s ends the table, but the rows above it add up to %d; %s", excerpt(name), sum, advice).onLine(number)
	}
	return n == sum
}

// findLayout reports whether the line settles the layout.
func (t *sizeTable) findLayout(text string, number int) (bool, *Error) {
	if t.readHeader(text) {
		t.title = nil
		return true, nil
	}
	err := t.readFirstRow(text)
	if t.title != nil && (err == nil || number > titleLines) {
		return false, t.title
	}
	if t.title == nil && err != nil && strings.Trim(text, separators+" ") != "" {
		t.title = err.onLine(number)
	}
	return err == nil, nil
}

func (t *sizeTable) readHeader(text string) bool {
	for _, separator := range []byte(separators) {
		t.split(text, separator)
		keys, sizes := t.columns(text, keyHeading.MatchString), t.columns(text, sizeHeading.MatchString)
		if named := t.columns(text, func(name string) bool { return strings.EqualFold(name, "key") }); len(named) == 1 {
			keys = named
		}
		if len(keys) == 1 && len(sizes) == 1 {
			t.separator, t.key, t.size, t.width, t.header = separator, keys[0], sizes[0], len(t.cells), strings.Clone(text)
			return true
		}
	}
	return false
}

// readFirstRow takes the key from the first column and the size from the second, or the other way round as du has them.
func (t *sizeTable) readFirstRow(text string) *Error {
	for _, separator := range []byte(separators) {
		t.split(text, separator)
		if len(t.cells) < 2 {
			continue
		}
		switch numbers := t.columns(text, isDigits); {
		case slices.Equal(numbers, []int{1}), slices.Equal(numbers, []int{0, 1}) && len(t.cells) == 2:
			t.key, t.size = 0, 1
		case slices.Equal(numbers, []int{0}) && len(t.cells) == 2 && !numeric.MatchString(t.trimmed(text, 1)):
			t.key, t.size = 1, 0
		case len(t.cells) == 2:
			return notSize(t.trimmed(text, 1))
		default:
			return fault(nil, `it is unclear which columns of %s are the key and its size; add a header that names them "key" and "bytes"`, excerpt(text))
		}
		t.separator, t.width, t.literal = separator, len(t.cells), separator == '\t'
		return nil
	}
	return notRow(text)
}

func notRow(text string) *Error {
	return fault(nil, "expected a key, a tab and a size in bytes, not %s", excerpt(text))
}

func isTotal(name string) bool {
	return name != "" && strings.IndexByte("lsm:", name[len(name)-1]|0x20) >= 0 && totalRow.MatchString(name) // The first test is only quicker.
}

func isDigits(text string) bool {
	text = strings.TrimSuffix(text, ".0")
	return text != "" && strings.Trim(text, "0123456789") == ""
}

// columns returns those of the current line whose text matches.
func (t *sizeTable) columns(text string, matches func(string) bool) (columns []int) {
	for i := range t.cells {
		if matches(t.trimmed(text, i)) {
			columns = append(columns, i)
		}
	}
	return columns
}

func (t *sizeTable) trimmed(text string, column int) string {
	return strings.TrimSpace(text[t.cells[column].start:t.cells[column].end])
}

// split cuts a line into cells, and leaves out the empty ones at its end. Spaces
// beside a separator other than a tab are no part of a cell.
func (t *sizeTable) split(text string, separator byte) {
	t.cells = t.cells[:0]
	for at := 0; at < len(text) && len(t.cells) < maxColumns; {
		for separator != '\t' && at < len(text) && text[at] == ' ' {
			at++
		}
		if end := endOfQuoted(text, at); end > 0 && (end+1 == len(text) || text[end+1] == separator) {
			t.cells, at = append(t.cells, cell{at + 1, end, true}), end+2
			continue
		}
		content, _, _ := strings.Cut(text[at:], string(rune(separator)))
		next := at + len(content) + 1
		if separator != '\t' {
			content = trimEnd(content)
		}
		t.cells, at = append(t.cells, cell{at, at + len(content), false}), next
	}
	for n := len(t.cells); n > 0 && t.cells[n-1].start == t.cells[n-1].end; n-- {
		t.cells = t.cells[:n-1]
	}
}

// endOfQuoted returns the place of the quote that closes one at start, or 0.
func endOfQuoted(text string, start int) int {
	for i := start + 1; i < len(text) && text[start] == '"'; i++ {
		if text[i] == '"' {
			if !strings.HasPrefix(text[i:], `""`) {
				return i
			}
			i++
		}
	}
	return 0
}

// LooksSized reports whether the first line of a list is more likely a key and
// its size, or the header of such a table, than a key.
func LooksSized(line string) bool {
	var t sizeTable
	return IsSizeHeader(line) || t.readFirstRow(trimEnd(line)) == nil && t.separator == '\t'
}

// IsSizeHeader reports whether a line names a column of keys and one of sizes.
func IsSizeHeader(line string) bool { return new(sizeTable).readHeader(trimEnd(line)) }
