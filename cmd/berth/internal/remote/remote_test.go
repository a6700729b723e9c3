package remote

import (
	"slices"
	"testing"
)

func TestCollectJoinsPages(t *testing.T) {
	const total = 2*maxPage + 500
	var all []int
	for n := total; n > 0; n-- {
		all = append(all, n)
	}
	page := func(before, size *int) ([]int, int, error) {
		rest := all
		if before != nil {
			rest = all[total-*before+1:]
		}
		if *size > maxPage {
			t.Fatalf("asked for a page of %d", *size)
		}
		if len(rest) <= *size {
			return rest, 0, nil
		}
		return rest[:*size], rest[*size-1], nil
	}
	for limit, want := range map[int]int{0: total, 1: 1, maxPage + 1: maxPage + 1, total: total, 2 * total: total} {
		got, next, err := collect(limit, page)
		if err != nil || !slices.Equal(got, all[:want]) || (next == 0) != (want == total) {
			t.Errorf("limit %d: got %d entries, next %d, %v; want the first %d", limit, len(got), next, err, want)
		}
	}
}
