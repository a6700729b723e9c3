package keyio

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

// Distinct returns a source of each key of src once, with the size that it had
// first. Its memory grows with the different keys: their bytes, and 12 to 24 more
// for each.
func Distinct(src Source) Source {
	return &distinct{src: src, seed: maphash.MakeSeed(), slots: make([]slot, 1<<10)}
}

// distinct keeps the keys that it has seen in a table with no pointers. A map of
// strings would cost an allocation for each key, and the collector a visit.
type distinct struct {
	src    Source
	seed   maphash.Seed
	hashes []slot // of the batch in hand

	slots  []slot // open addressed, from the top bits of the hash
	count  int
	chunks [][]byte // hold each key after its length
}

// A slot is the top of a key's hash over the key's place in the chunks, which
// starts from 1. An empty slot is 0.
type slot uint64

const (
	chunkBytes      = 1 << 20
	placeMask  slot = 1<<36 - 1
)

func (d *distinct) Next(b *Batch, limit int) error {
	err := d.src.Next(b, limit)
	if len(d.chunks) >= int(placeMask/chunkBytes) {
		return fault(ErrTooLarge, "the distinct keys are over the limit of 64 GiB")
	}
	for d.count+len(b.Keys) > len(d.slots)/4*3 {
		d.grow()
	}
	// Hashing first leaves a loop so short that its cache misses overlap.
	d.hashes = d.hashes[:0]
	for _, key := range b.Keys {
		d.hashes = append(d.hashes, slot(maphash.String(d.seed, key))&^placeMask)
	}
	keys, spans, sizes := b.Keys[:0], b.Spans[:0], b.Sizes[:0]
	for i, key := range b.Keys {
		if !d.add(key, d.hashes[i]) {
			continue
		}
		keys, spans = append(keys, key), append(spans, b.Spans[i])
		if len(b.Sizes) > 0 {
			sizes = append(sizes, b.Sizes[i])
		}
	}
	b.Keys, b.Spans, b.Sizes = keys, spans, sizes
	return err
}

// home returns where the search for a hash starts.
func (d *distinct) home(s slot) int {
	return int(s &^ placeMask >> bits.LeadingZeros64(uint64(len(d.slots)-1)))
}

// add reports whether the key is new.
func (d *distinct) add(key string, hash slot) bool {
	i := d.home(hash)
	for ; d.slots[i] != 0; i = (i + 1) & (len(d.slots) - 1) {
		if s := d.slots[i]; s&^placeMask == hash && d.key(s&placeMask) == key {
			return false
		}
	}
	d.slots[i] = hash | d.keep(key)
	d.count++
	return true
}

func (d *distinct) keep(key string) (place slot) {
	last := len(d.chunks) - 1
	if last < 0 || len(d.chunks[last])+binary.MaxVarintLen32+len(key) > chunkBytes {
		d.chunks, last = append(d.chunks, make([]byte, 0, chunkBytes)), last+1
	}
	chunk := d.chunks[last]
	d.chunks[last] = append(binary.AppendUvarint(chunk, uint64(len(key))), key...)
	return slot(last)*chunkBytes + slot(len(chunk)) + 1
}

func (d *distinct) key(place slot) string {
	kept := d.chunks[(place-1)/chunkBytes][(place-1)%chunkBytes:]
	length, n := binary.Uvarint(kept)
	return view(kept[n:][:length])
}

func (d *distinct) grow() {
	old := d.slots
	d.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s == 0 {
			continue
		}
		i := d.home(s)
		for d.slots[i] != 0 {
			i = (i + 1) & (len(d.slots) - 1)
		}
		d.slots[i] = s
	}
}
