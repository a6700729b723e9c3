package keyio

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"example.com/berth/registry/bom"
)

// blockBytes is how much a Reader reads at once. The longest legal line fits.
const blockBytes = 256 << 10

// A Reader streams a text of any length, by the rules of [List.ParseText]. It
// hands out each line as soon as it has arrived, so it suits a terminal or a
// slow pipe too.
type Reader struct {
	in     io.Reader
	format Format
	state  textState
	err    error // what follows the keys of block

	buffer []byte
	block  List // the whole lines at the start of buffer
}

// NewReader returns a Reader of in, which needs no buffering.
func NewReader(in io.Reader, format Format) *Reader {
	return &Reader{in: in, format: format}
}

// Next implements [Source]. The keys before a bad line come before its error.
func (r *Reader) Next(b *Batch, limit int) error {
	for r.block.next == r.block.Len() && r.err == nil {
		r.err = r.readBlock()
	}
	// Other goroutines work on the batch while the buffer is refilled.
	r.block.take(b, limit, true)
	if len(b.Keys) == 0 {
		return r.err
	}
	if r.block.next == r.block.Len() && errors.Is(r.err, io.EOF) {
		return io.EOF
	}
	return nil
}

// open chooses the decoding.
func (r *Reader) open() error {
	in := bufio.NewReader(r.in)
	head, err := in.Peek(1)
	if err == nil {
		r.in, r.state.utf16, r.buffer = bom.NewReader(in), bom.UTF16(head), make([]byte, 0, blockBytes)
	}
	return err
}

// readBlock drops the lines already parsed, reads once, and parses the lines
// that are then whole.
func (r *Reader) readBlock() error {
	if r.buffer == nil {
		if err := r.open(); err != nil {
			return err
		}
	}
	kept := copy(r.buffer, r.buffer[len(r.block.data):])
	if kept == blockBytes {
		return tooLong().onLine(r.state.line + 1)
	}
	n, readErr := r.in.Read(r.buffer[kept:blockBytes])
	r.buffer = r.buffer[:kept+n]

	whole := len(r.buffer)
	if !errors.Is(readErr, io.EOF) {
		// A CR at the very end may yet turn out to be half of a CRLF.
		whole = bytes.LastIndexAny(bytes.TrimSuffix(r.buffer, []byte{'\r'}), "\r\n") + 1
	}
	totalSize := r.block.totalSize
	r.block.reset(r.buffer[:whole], r.format)
	r.block.totalSize = totalSize
	if err := r.block.parseLines(&r.state); err != nil {
		return err
	}
	if errors.Is(readErr, io.EOF) {
		return r.state.end(readErr)
	}
	return readErr
}
