package foreign

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// position is a line of a file.
type position struct {
	path string
	line int
}

func (p position) String() string { return fmt.Sprintf("%s:%d", p.path, p.line) }

func (p position) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// refuse is the error for a setting whose effect Berth cannot predict.
func (p position) refuse(setting, effect string) error {
	return p.errorf("Berth does not model %.80q, which %s", setting, effect)
}

// unknown is the error for a setting that no reader lists.
func (p position) unknown(setting string) error {
	return p.errorf("Berth does not know %.80q, so it cannot tell where keys would go", setting)
}

// number reads the value of a setting that takes a whole number of at least least.
func (p position) number(setting, value string, least int) (int, error) {
	n, err := strconv.ParseUint(value, 10, 31)
	if err != nil || int(n) < least {
		return 0, p.errorf("%s must be a whole number from %d to 2147483647, not %.80q", setting, least, value)
	}
	return int(n), nil
}

// statement is a keyword and its arguments, with quotes removed.
type statement struct {
	position
	keyword string
	args    []string
}

// arg returns argument i, or "" if there is none.
func (s statement) arg(i int) string {
	if i >= len(s.args) {
		return ""
	}
	return s.args[i]
}

func (s statement) text() string {
	return strings.Join(append([]string{s.keyword}, s.args...), " ")
}

// maxWords bounds the memory that a configuration takes. An included file counts each time.
const maxWords = 1_000_000

// budget counts the words of a configuration.
type budget struct{ words int }

func (b *budget) spend(at position, words int) error {
	b.words += words
	if b.words > maxWords {
		return at.errorf("the configuration passes the limit of %d words here", maxWords)
	}
	return nil
}

// setOf returns the set of the words in list.
func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// submatches returns the first group of each match in words, in lower case and without repeats.
func submatches(pattern *regexp.Regexp, words []string) []string {
	groups := map[string]bool{}
	for _, word := range words {
		for match := pattern.FindStringSubmatchIndex(word); match != nil; match = pattern.FindStringSubmatchIndex(word) {
			groups[strings.ToLower(word[match[2]:match[3]])], word = true, word[match[1]:]
		}
	}
	return slices.Sorted(maps.Keys(groups))
}
