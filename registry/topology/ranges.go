package topology

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// A Range is the partitions from First to Last, both included.
type Range struct{ First, Last int }

// Ranges lists partitions.
type Ranges []Range

// ParseRanges reads numbers and ranges between spaces or commas, as in "0-99 120".
func ParseRanges(text string) (ranges Ranges, err error) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		low, high, isRange := strings.Cut(word, "-")
		if !isRange {
			high = low
		}
		first, lowErr := strconv.ParseUint(low, 10, 31)
		last, highErr := strconv.ParseUint(high, 10, 31)
		if lowErr != nil || highErr != nil || first > last {
			return nil, fmt.Errorf("%.40q is neither a partition's number nor a range such as 0-99", word)
		}
		ranges = append(ranges, Range{int(first), int(last)})
	}
	return ranges, nil
}

// Add appends a partition, to the last range if it is the next of that.
func (r *Ranges) Add(partition int) {
	if last := len(*r) - 1; last >= 0 && (*r)[last].Last == partition-1 {
		(*r)[last].Last = partition
	} else {
		*r = append(*r, Range{partition, partition})
	}
}

// All yields each partition.
func (r Ranges) All(yield func(partition int) bool) {
	for _, each := range r {
		for partition := each.First; partition <= each.Last; partition++ {
			if !yield(partition) {
				return
			}
		}
	}
}

// String writes the list as [ParseRanges] reads it.
func (r Ranges) String() string {
	var text []byte
	for i, each := range r {
		if i > 0 {
			text = append(text, ' ')
		}
		text = strconv.AppendInt(text, int64(each.First), 10)
		if each.Last > each.First {
			text = strconv.AppendInt(append(text, '-'), int64(each.Last), 10)
		}
	}
	return string(text)
}
