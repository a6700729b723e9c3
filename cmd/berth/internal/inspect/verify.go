package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/cmd/berth/internal/verify"
)

// Verify checks a REF against a file of observed pairs of key and node.
func Verify(ctx context.Context, con *console.Console, o Options, name, path string) error {
	if err := files.OneStdin(name, path); err != nil {
		return err
	}
	r, err := resolve(ctx, con, o, name)
	if err != nil {
		return err
	}
	var report verify.Report
	err = con.Read(ctx, path, true, func(in io.Reader) error {
		if report, err = verify.Check(ctx, r.Lookup, in); err != nil {
			return fmt.Errorf("%s: %w", files.Label(path), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := con.Print(report, render.Verification(r.Label, report)); err != nil {
		return err
	}
	switch {
	case report.Wrong > 0:
		return exit.WithHint(errors.New("the model does not match what was observed"), "%s", report.Advice())
	case report.Right == 0:
		return errors.New("no pair could be checked")
	}
	return nil
}
