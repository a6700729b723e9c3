package derive

import (
	"errors"
	"slices"
	"sync"

	"example.com/berth/service/placement/internal/engine"
)

// Before returns an engine that takes the steps before it asks one that gives
// each key a single owner.
func (s Steps) Before(e engine.Engine) engine.Engine {
	if len(s) == 0 {
		return e
	}
	return derived{e, s}
}

type derived struct {
	engine.Engine
	steps Steps
}

const batch = 128

type scratch struct {
	keys   [batch]string
	buffer Buffer
}

var scratches = sync.Pool{New: func() any { return &scratch{buffer: make(Buffer, 0, 64*batch)} }}

func (s *scratch) release(keys int) {
	clear(s.keys[:min(keys, batch)])
	scratches.Put(s)
}

func (d derived) Locate(owners []int32, keys []string) {
	s := scratches.Get().(*scratch)
	defer s.release(len(keys))
	var places [batch]uint8
	for keys := range slices.Chunk(keys, batch) {
		s.buffer = s.buffer[:0]
		ownerless := places[:0]
		for i, key := range keys {
			var err error
			if s.keys[i], err = d.steps.Apply(&s.buffer, key); err != nil {
				ownerless = append(ownerless, uint8(i))
			}
		}
		d.Engine.Locate(owners[:len(keys)], s.keys[:len(keys)])
		for _, i := range ownerless {
			owners[i] = engine.NoOwner
		}
		owners = owners[len(keys):]
	}
}

func (d derived) Owner(key string) int32 {
	s := scratches.Get().(*scratch)
	defer s.release(0)
	s.buffer = s.buffer[:0]
	key, err := d.steps.Apply(&s.buffer, key)
	if err != nil {
		return engine.NoOwner
	}
	return d.Engine.Owner(key)
}

func (d derived) CheckKeys(keys []string) error {
	s := scratches.Get().(*scratch)
	defer s.release(0)
	for _, key := range keys {
		s.buffer = s.buffer[:0]
		if _, err := d.steps.Apply(&s.buffer, key); err != nil && !errors.Is(err, ErrAbsent) {
			return engine.RefuseKey(key, err)
		}
	}
	return nil
}

func (d derived) Unwrap() engine.Engine { return d.Engine }
