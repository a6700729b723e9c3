// Package files opens what a command reads so that a signal can interrupt it,
// and writes what it makes so that no one sees half of it.
package files

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
	return replace(path, mode, fill)
}

// replace fills a draft beside the file, and renames it once it is on disk.
// renameio does the same, but not on Windows.
func replace(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	old, absent := os.Stat(path)
	if absent == nil {
		mode = old.Mode().Perm()
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".berth-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if bad, ok := errors.AsType[*fs.PathError](err); ok {
		bad.Path = path // The draft's name would mean nothing to the user.
	}
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if absent == nil {
		_ = draft.Chmod(mode) // undoes the umask, where the file system has modes
	}
	if err := fill(draft); err != nil {
		return err
	}
	if err := errors.Join(draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
