package keyio

import (
	"context"
	"io"
	"slices"

	"example.com/berth/service/placement"
)

// Results writes the owners of keys.
//
// As JSON they are an array of {"key": ..., "nodes": [...]}. As tab-separated
// text they are a line for each key: the key, then a column for each owner. A
// cell that is empty, holds a control character, starts with a quote or would be
// a formula in a spreadsheet is written as a JSON string; all others stand as
// they are. A key with no fixed owner has an empty list, or empty columns.
type Results struct {
	Lookup *placement.Lookup
	// Compared, if set, gives each key a second list of owners: the field
	// "compared", or further columns.
	Compared *placement.Lookup
	TSV      bool
	// Observe, if set, is shown each batch's owners, from several goroutines.
	Observe func(owners, compared []int32)

	first, second side // filled in on first use, after which the fields must not change
}

// Write locates the keys of src and writes their results to w, as [Run] does.
func (r *Results) Write(ctx context.Context, w io.Writer, src Source) error {
	job, work := r.job(), *r
	job.Start = func() Work { return work.work }
	if r.TSV {
		return Run(ctx, w, src, job)
	}
	return runArray(ctx, w, src, job)
}

// Append is Write for a short list. It works on the calling goroutine alone, and
// appends the results to out.
func (r *Results) Append(out []byte, list *List) (_ []byte, err error) {
	start, limit := len(out), r.job().batchLimit()
	for last := false; !last && err == nil; {
		last = list.Next(&list.batch, limit) != nil
		out, err = r.work(out, &list.batch)
	}
	if r.TSV || err != nil {
		return out, err
	}
	return closeArray(out, start), nil
}

// Footprint returns the most memory that Write takes for the keys of list. If it
// is small, then so are their results.
func (r *Results) Footprint(list *List) int64 { return r.job().footprint(list) }

func (r *Results) job() Job {
	if r.first.lookup == nil {
		r.first, r.second = newSide(r.Lookup), newSide(r.Compared)
	}
	return Job{BytesPerKey: len(`,{"key":"","nodes":[],"compared":[]}`) + r.first.bytesPerKey() + r.second.bytesPerKey()}
}

func (r *Results) work(out []byte, b *Batch) ([]byte, error) {
	first, second := r.first, r.second
	split, end := len(b.Keys)*first.width, len(b.Keys)*(first.width+second.width)
	b.owners = slices.Grow(b.owners[:0], end)
	first.owners, second.owners = b.owners[:split], b.owners[split:end]
	if err := first.locate(b.Keys); err != nil {
		return out, err
	}
	if err := second.locate(b.Keys); err != nil {
		return out, err
	}
	if r.Observe != nil {
		r.Observe(first.owners, second.owners)
	}
	if r.TSV {
		return appendRows(out, b, &first, &second), nil
	}
	return appendResults(out, b, &first, &second), nil
}

func appendResults(out []byte, b *Batch, first, second *side) []byte {
	if isUsual(b, first, second) {
		out = b.appendPairs(append(out, beforeKey...), first.owners, first.names.afterKey)
		return out[:len(out)-len(beforeKey)]
	}
	for i, key := range b.Keys {
		out = append(out, beforeKey...)
		if b.Plain && !b.Base64 {
			out = append(out, key...)
		} else {
			out = b.appendJSONKey(out, key)
		}
		out = first.names.appendArray(append(out, `","nodes":`...), first.of(i))
		if second.lookup != nil {
			out = second.names.appendArray(append(out, `,"compared":`...), second.of(i))
		}
		out = append(out, '}')
	}
	return out
}

func appendRows(out []byte, b *Batch, first, second *side) []byte {
	if isUsual(b, first, second) && !slices.ContainsFunc(b.Keys, mayNeedQuotes) {
		return b.appendPairs(out, first.owners, first.names.rowEnds)
	}
	for i, key := range b.Keys {
		out = first.names.appendCells(b.appendCellKey(out, key), first.of(i))
		out = append(second.names.appendCells(out, second.of(i)), '\n')
	}
	return out
}

// isUsual reports whether each key needs no escaping and has exactly one owner.
func isUsual(b *Batch, first, second *side) bool {
	return b.Plain && !b.Base64 && first.width == 1 && second.width == 0 && !slices.Contains(first.owners, placement.NoOwner)
}

// A side is one lookup, and its owners for the batch in hand. The zero side
// gives every key no owners.
type side struct {
	lookup *placement.Lookup
	names  *names
	width  int
	owners []int32
}

func newSide(lookup *placement.Lookup) side {
	if lookup == nil {
		return side{}
	}
	return side{lookup: lookup, names: namesOf(lookup), width: lookup.Width()}
}

func (s *side) bytesPerKey() int {
	if s.lookup == nil {
		return 0
	}
	return s.width * (s.names.longest + 4)
}

func (s *side) locate(keys []string) error {
	if s.lookup == nil {
		return nil
	}
	if err := s.lookup.CheckKeys(keys); err != nil {
		return err
	}
	s.lookup.Locate(s.owners, keys)
	return nil
}

func (s *side) of(key int) []int32 { return s.owners[key*s.width:][:s.width] }

// runArray is Run for a job that writes a comma before each item. It makes a
// JSON array of them.
func runArray(ctx context.Context, w io.Writer, src Source, job Job) error {
	array := opener{w: w, first: '['}
	if err := Run(ctx, &array, src, job); err != nil {
		return err
	}
	end := "[]"
	if array.opened {
		end = "]"
	}
	_, err := io.WriteString(w, end)
	return err
}

// OpenWith returns a writer to w that puts first in place of its first byte. With
// a comma, it joins a JSON object's fields to those that w already has.
func OpenWith(w io.Writer, first byte) io.Writer { return &opener{w: w, first: first} }

type opener struct {
	w      io.Writer
	first  byte
	opened bool
}

func (o *opener) Write(p []byte) (int, error) {
	if o.opened || len(p) == 0 {
		return o.w.Write(p)
	}
	o.opened = true
	if _, err := o.w.Write([]byte{o.first}); err != nil {
		return 0, err
	}
	n, err := o.w.Write(p[1:])
	return n + 1, err
}
