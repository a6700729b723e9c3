package bulk

import (
	"context"
	"io"

	"example.com/berth/service/keyio"
)

// closeArray makes a JSON array of out[start:], which has a comma before each item.
func closeArray(out []byte, start int) []byte {
	if len(out) == start {
		return append(out, "[]"...)
	}
	out[start] = '['
	return append(out, ']')
}

// runArray is run for a job that writes a comma before each item. It makes a
// JSON array of them.
func runArray(ctx context.Context, w io.Writer, src keyio.Source, j job) error {
	array := opener{w: w, first: '['}
	if err := run(ctx, &array, src, j); err != nil {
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
