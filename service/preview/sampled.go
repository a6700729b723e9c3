package preview

import (
	"context"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"sync/atomic"

	"example.com/berth/service/internal/cpu"
)

const maxSample = 1 << 20

// sampleSize returns about a million keys, and fewer where each costs more.
func sampleSize(p *pair) int {
	return max(1<<10, min(maxSample, max(1<<16, 1<<28/len(p.names)), 1<<23/p.width()))
}

// eachSample gives use a fixed series of keys, a batch at a time and on every core.
func eachSample(ctx context.Context, p *pair, size int, use func(context.Context, []string)) error {
	batches := int64(max(1, size/p.batch()))
	var taken atomic.Int64
	return cpu.Parallel(ctx, func(ctx context.Context) (err error) {
		s := newSampler(p)
		for batch := taken.Add(1); batch <= batches && err == nil; batch = taken.Add(1) {
			use(ctx, s.batch(uint64(batch)))
			err = cpu.Yield(ctx)
		}
		return err
	})
}

// sample counts a sample. If some key may move, the result never reads as none.
func sample(ctx context.Context, p *pair, mayMove bool) (*tally, error) {
	counter := newCounter(p, Sampled)
	if err := eachSample(ctx, p, sampleSize(p), func(_ context.Context, keys []string) { counter.Add(keys, nil, nil) }); err != nil {
		return nil, err
	}
	t := counter.tally
	if t.total == 0 { // The range is too narrow to sample, so the whole stands for it.
		p.only = Everything
		return sample(ctx, p, mayMove)
	}
	if mayMove && counter.totals.Moved == 0 {
		t.unseen = max(1, p.ideal()*t.total)
		t.moved = t.unseen
	}
	return t, nil
}

// A sampler makes keys. They are random decimal numbers, or IPv4 addresses for
// an algorithm that takes only those. Where the hash tags differ, each key also
// holds one of each tag: keys without would hide the move that the change is about.
type sampler struct {
	addresses bool
	tags      []string
	text      []byte
	ends      []int
	keys      []string
}

func newSampler(p *pair) *sampler {
	s := &sampler{ends: make([]int, p.batch()), keys: make([]string, p.batch())}
	number := []string{"1"}
	s.addresses = p.before.CheckKeys(number) != nil || p.after.CheckKeys(number) != nil
	before, after := p.before.shape.HashTag, p.after.shape.HashTag
	for _, tag := range []string{before, after} {
		if tag == "" || before == after {
			continue
		}
		if tagged := []string{"1" + tag}; p.before.CheckKeys(tagged) == nil && p.after.CheckKeys(tagged) == nil {
			s.tags = append(s.tags, tag)
		}
	}
	return s
}

// batch returns the same keys for the same number.
func (s *sampler) batch(number uint64) []string {
	random := rand.NewPCG(number, number*0x9E3779B97F4A7C15)
	s.text = s.text[:0]
	for i := range s.ends {
		if n := random.Uint64(); s.addresses {
			s.text = netip.AddrFrom4([4]byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)}).AppendTo(s.text)
		} else {
			s.text = strconv.AppendUint(s.text, n, 10)
		}
		for _, tag := range s.tags {
			s.text = append(strconv.AppendUint(append(s.text, tag[0]), random.Uint64(), 10), tag[1])
		}
		s.ends[i] = len(s.text)
	}
	text, start := string(s.text), 0
	for i, end := range s.ends {
		s.keys[i], start = text[start:end], end
	}
	return s.keys
}
