// Package files opens what a command reads so that a signal can interrupt it,
// and writes what it makes so that no one sees half of it.
package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// An Input is an open file, pipe or terminal.
type Input struct {
	io.Reader
	io.Closer
	// Size is its length in bytes, or 0 if that is not known.
	Size int64
}

// Open opens path, or standard input for "-". A read that waits, as on a pipe
// or a terminal, returns when ctx ends; its buffer must not be used again.
func Open(ctx context.Context, path string) (*Input, error) {
	file, closer := os.Stdin, io.Closer(io.NopCloser(nil))
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		closer = file
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return &Input{file, closer, info.Size()}, nil
	}
	return &Input{interruptible{ctx, file}, closer, 0}, nil
}

type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(b []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = i.r.Read(b)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-i.ctx.Done():
		return 0, i.ctx.Err()
	}
}

// Same reports whether two paths lead to one regular file. The second may be
// "-", for standard input.
func Same(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	if b == "-" {
		second, errSecond = os.Stdin.Stat()
	}
	return errFirst == nil && errSecond == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

// Write has fill write the file at path, which appears or is replaced only if
// fill succeeds. A new one gets mode, less the umask. A pipe or a device cannot
// be replaced, and is written in place.
func Write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(device), device.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(mode), renameio.WithExistingPermissions())
	if bad, ok := errors.AsType[*fs.PathError](err); ok {
		bad.Path = path // The temporary name would mean nothing to the user.
	}
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // After a failure, that is the error to report.
	if err := fill(pending); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
