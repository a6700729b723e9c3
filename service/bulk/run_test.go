package bulk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/berth/service/keyio"
)

func numbered(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "key:%d\n", i)
	}
	return text.String()
}

func stream(text string) keyio.Source {
	return keyio.NewReader(strings.NewReader(text), keyio.Format{})
}

// echo is a job that writes each key on a line, after asking check.
func echo(check func(key string) error) job {
	write := func(out []byte, b *batch) ([]byte, error) {
		for _, key := range b.Keys {
			if err := check(key); err != nil {
				return out, err
			}
			out = append(append(out, key...), '\n')
		}
		return out, nil
	}
	return job{start: func() work { return write }, bytesPerKey: 1000}
}

func anyKey(string) error { return nil }

func TestRunKeepsOrderWhileRunsCompete(t *testing.T) {
	var runs sync.WaitGroup
	for _, n := range []int{0, 1, 262, 263, 5000, 100_000} {
		runs.Go(func() {
			var out bytes.Buffer
			text := numbered(n)
			if err := run(t.Context(), &out, stream(text), echo(anyKey)); err != nil || out.String() != text {
				t.Errorf("%d keys: wrote %d of %d bytes, or out of order; error %v", n, out.Len(), len(text), err)
			}
		})
	}
	runs.Wait()
}

func TestRunWritesAllBeforeABadLine(t *testing.T) {
	var out bytes.Buffer
	good := numbered(50_000)
	err := run(t.Context(), &out, stream(good+"\xff\n"+good), echo(anyKey))
	if !errors.Is(err, keyio.ErrBinary) || out.String() != good {
		t.Errorf("wrote %d of %d bytes; error %v", out.Len(), len(good), err)
	}
}

func TestRunStopsEarly(t *testing.T) {
	const keys = 200_000
	text, failure := numbered(keys), errors.New("failed")
	_, closed := io.Pipe()
	closed.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, test := range []struct {
		w    io.Writer
		then func() error
		want error
	}{
		{io.Discard, func() error { return failure }, failure},
		{io.Discard, func() error { panic(failure) }, errors.New("panic: failed")},
		{closed, func() error { return nil }, io.ErrClosedPipe},
		{io.Discard, func() error { cancel(); return nil }, context.Canceled},
	} {
		var seen atomic.Int64
		err := run(ctx, test.w, stream(text), echo(func(key string) error {
			if seen.Add(1); key == "key:1000" {
				return test.then()
			}
			return nil
		}))
		if fmt.Sprint(err) != test.want.Error() || seen.Load() > keys/10 {
			t.Errorf("got %v after %d keys, want %v promptly", err, seen.Load(), test.want)
		}
	}
}
