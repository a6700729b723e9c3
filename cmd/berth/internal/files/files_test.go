package files_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"example.com/berth/cmd/berth/internal/files"
)

func TestWriteReplacesWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path, failure := filepath.Join(dir, "out"), errors.New("cut off")
	write := func(text string, outcome error) error {
		return files.Write(path, 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, outcome)
		})
	}
	want := func(text string, mode os.FileMode) {
		t.Helper()
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if info, err := os.Stat(path); err != nil || string(got) != text || info.Mode() != mode || len(entries) != 1 {
			t.Fatalf("got %q among %v (%v, %v), want %q alone, with mode %v", got, entries, info, err, text, mode)
		}
	}
	if err := write("first", nil); err != nil {
		t.Fatal(err)
	}
	want("first", 0o600)
	if err := write("half", failure); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	want("first", 0o600)
	if err := errors.Join(os.Chmod(path, 0o666), write("second", nil)); err != nil {
		t.Fatal(err)
	}
	want("second", 0o666)
}
