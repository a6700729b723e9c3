package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/keyio"
)

// keyFlags say where keys come from, and how they are written.
type keyFlags struct {
	path     string
	format   keyio.Format
	distinct bool
}

func (f *keyFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.path, "keys", "", "read keys from `FILE`, one a line; - is standard input")
	flags.BoolVar(&f.format.Base64, "base64", false, "keys are in base64, so that they can hold any bytes")
	flags.BoolVar(&f.distinct, "distinct", false, "take a repeated key once; this keeps each key in memory")
}

// unpackers are the commands that read the files which rotated logs end up in.
var unpackers = map[string]string{".gz": "zcat", ".bz2": "bzcat", ".xz": "xzcat", ".zst": "zstdcat"}

// stream gives use the keys of the file.
func (f *keyFlags) stream(cmd *cobra.Command, progress bool, use func(keyio.Source) error) error {
	return stream(cmd, f.path, progress, func(in io.Reader) error {
		err := use(f.filter(keyio.NewReader(in, f.format)))
		if !errors.As(err, new(*keyio.Error)) {
			return err
		}
		err = fmt.Errorf("%s: %w", ref.Label(f.path), err)
		if unpack := unpackers[filepath.Ext(f.path)]; unpack != "" {
			return withHint(err, "if the file is compressed, pipe it through %s and give --keys -", unpack)
		}
		return err
	})
}

func (f *keyFlags) filter(keys keyio.Source) keyio.Source {
	if f.distinct {
		return keyio.Distinct(keys)
	}
	return keys
}

// stream gives use the contents of a file, with a progress bar if that is
// wanted and there is a terminal to show it on.
func stream(cmd *cobra.Command, path string, progress bool, use func(io.Reader) error) error {
	in, err := files.Open(cmd.Context(), path)
	if err != nil {
		return err
	}
	defer in.Close()
	typed := path == "-" && render.IsTerminal(cmd.InOrStdin())
	if typed {
		note(cmd, "reading from the terminal; end with Ctrl-D")
	}
	if typed || !progress || !render.IsTerminal(cmd.ErrOrStderr()) {
		return use(in)
	}
	bar := render.NewProgress(in, in.Size, cmd.ErrOrStderr())
	defer bar.Erase()
	return use(bar)
}
