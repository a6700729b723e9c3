package bulk

import (
	"bytes"
	"context"
	"io"

	"github.com/go-json-experiment/json"

	"example.com/berth/service/keyio"
)

// WriteObject writes a JSON object: first a list of any length, which fill
// streams, and then the fields of the value that fill returns.
func WriteObject(w io.Writer, list string, fill func(io.Writer) (rest any, err error)) error {
	if _, err := io.WriteString(w, `{"`+list+`":`); err != nil {
		return err
	}
	rest, err := fill(w)
	if err != nil {
		return err
	}
	if err := json.MarshalWrite(&opener{w: w, first: ','}, rest); err != nil { // It reuses its buffer.
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}

// WriteArray writes what each gives it as a JSON array, without holding it all.
func WriteArray[T any](w io.Writer, each func(use func(T) error) error) error {
	out, separator := bytes.NewBufferString("["), ""
	err := each(func(item T) error {
		out.WriteString(separator)
		separator = ","
		err := json.MarshalWrite(out, &item)
		if err == nil && out.Len() > 32<<10 {
			_, err = out.WriteTo(w)
		}
		return err
	})
	out.WriteByte(']')
	if err == nil {
		_, err = out.WriteTo(w)
	}
	return err
}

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

// An opener writes first in place of the first byte that it is given.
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
