package keyio

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"

	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

// Moves counts what a change does to given keys, and writes those whose owners
// differ.
type Moves struct {
	Before, After *placement.Lookup
	// Lines chooses the form for a file. Without it the moves are a JSON array
	// of {"key": ..., "from": [...], "to": [...]}. With it they are one such
	// object a line, which also has "copy" (the owners that are new to the key),
	// "drop" (those that lose it) and, if the keys have sizes, "size".
	Lines bool
}

// Count takes the keys of src through both lookups, as [Run] does, and returns
// the tally. It writes the moves to w, unless that is nil.
func (m Moves) Count(ctx context.Context, w io.Writer, src Source) (*preview.Counter, error) {
	counter := preview.NewCounter(m.Before, m.After)
	job := m.job()
	job.Start = func() Work { return m.work(counter, w != nil) }
	run := runArray
	if m.Lines || w == nil {
		run = Run
	}
	if err := run(ctx, w, src, job); err != nil {
		return nil, err
	}
	return counter, nil
}

// Footprint returns the most memory that Count takes for the keys of list,
// beside what preview.Footprint allows for the tally.
func (m Moves) Footprint(list *List) int64 { return m.job().footprint(list) }

func (m Moves) job() Job {
	before, after := newSide(m.Before), newSide(m.After)
	perKey := len(`,{"key":"","from":[],"to":[]}`) + before.bytesPerKey() + after.bytesPerKey()
	if m.Lines {
		perKey *= 2
	}
	return Job{BytesPerKey: perKey}
}

func (m Moves) work(counter *preview.Counter, write bool) Work {
	var w moveWriter
	var moved func(i int, from, to []int32)
	if write {
		w.before, w.after, moved = namesOf(m.Before), namesOf(m.After), w.appendItem
		if m.Lines {
			w.inBefore, w.inAfter = indexIn(m.Before, m.After), indexIn(m.After, m.Before)
			moved = w.appendLine
		}
	}
	return func(out []byte, b *Batch) ([]byte, error) {
		if err := errors.Join(m.Before.CheckKeys(b.Keys), m.After.CheckKeys(b.Keys)); err != nil {
			return out, err
		}
		w.out, w.batch = out, b
		counter.Add(b.Keys, b.Sizes, moved)
		return w.out, nil
	}
}

type moveWriter struct {
	out           []byte
	batch         *Batch
	before, after *names

	inBefore, inAfter []int32 // where the other side lists each node
	only              []int32
}

// indexIn returns, for each node of other, its index in lookup, or NoOwner.
func indexIn(lookup, other *placement.Lookup) []int32 {
	byName := map[string]int32{}
	for i, node := range lookup.Topology().Nodes {
		byName[node.Name] = int32(i)
	}
	var indexes []int32
	for _, node := range other.Topology().Nodes {
		index, ok := byName[node.Name]
		if !ok {
			index = placement.NoOwner
		}
		indexes = append(indexes, index)
	}
	return indexes
}

// without returns those of owners that are not among others, which are indexes
// of the other side.
func (w *moveWriter) without(owners, others, inOther []int32) []int32 {
	w.only = w.only[:0]
	for _, owner := range owners {
		if owner != placement.NoOwner && (inOther[owner] == placement.NoOwner || !slices.Contains(others, inOther[owner])) {
			w.only = append(w.only, owner)
		}
	}
	return w.only
}

func (w *moveWriter) appendItem(i int, from, to []int32) {
	w.out = append(w.appendFields(append(w.out, ','), i, from, to), '}')
}

func (w *moveWriter) appendLine(i int, from, to []int32) {
	out := w.appendFields(w.out, i, from, to)
	out = w.after.appendArray(append(out, `,"copy":`...), w.without(to, from, w.inBefore))
	out = w.before.appendArray(append(out, `,"drop":`...), w.without(from, to, w.inAfter))
	if sizes := w.batch.Sizes; len(sizes) > 0 {
		out = strconv.AppendInt(append(out, `,"size":`...), sizes[i], 10)
	}
	out = append(out, "}\n"...)
	w.out = out
}

func (w *moveWriter) appendFields(out []byte, i int, from, to []int32) []byte {
	out = w.batch.appendJSONKey(append(out, `{"key":"`...), w.batch.Keys[i])
	out = w.before.appendArray(append(out, `","from":`...), from)
	return w.after.appendArray(append(out, `,"to":`...), to)
}
