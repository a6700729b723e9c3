package registry_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"example.com/berth/registry"
	"example.com/berth/registry/boltstore"
	"example.com/berth/registry/storetest"
)

func newStore(t testing.TB) registry.Store {
	t.Helper()
	store, err := boltstore.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

func newRegistry(t testing.TB) *registry.Registry {
	t.Helper()
	r, err := registry.Open(t.Context(), newStore(t))
	check(t, err)
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func smallBackup(t testing.TB) []byte {
	r := newRegistry(t)
	for _, name := range []string{"é", "b"} {
		draft := registry.Draft{Topology: storetest.Topology(name), Activate: true}
		draft.Topology.Nodes = draft.Topology.Nodes[:1]
		_, err := r.Put(t.Context(), "cache", draft, registry.Change{})
		check(t, err)
	}
	var backup bytes.Buffer
	check(t, r.Backup(t.Context(), &backup))
	return backup.Bytes()
}

func TestEveryCutAndFlipIsDetected(t *testing.T) {
	whole := bytes.TrimSpace(smallBackup(t))
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		for _, bad := range [][]byte{whole[:i], flipped} {
			if _, err := registry.CheckBackup(bytes.NewReader(bad)); !errors.Is(err, registry.ErrBadBackup) && !errors.Is(err, registry.ErrNewerFormat) {
				t.Fatalf("got %v for:\n%s", err, bad)
			}
		}
	}
}

func TestBackupErrorsNameTheCause(t *testing.T) {
	whole := string(smallBackup(t))
	lines := strings.SplitAfter(whole, "\n")
	for cause, backup := range map[string]string{
		"it is empty":                 "\n",
		"does not start as":           `{"type":"urn:berth:problem:unauthorized"}`,
		"cut off after line 3":        strings.Join(lines[:3], ""),
		"cut off in line 4":           strings.Join(lines[:3], "") + lines[3][:20],
		"line 2 has been altered":     strings.Replace(whole, `"key"`, `"kez"`, 1),
		"does not match its checksum": lines[0] + strings.Join(lines[2:], ""),
		"follows its end":             whole + whole,
		"compressed":                  "\x1f\x8b\x08\x00",
	} {
		if _, err := registry.CheckBackup(strings.NewReader(backup)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	broken := io.MultiReader(strings.NewReader(lines[0]+"{"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := registry.CheckBackup(broken); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want the reader's error", err)
	}
}

func TestBackupSavedByWindows(t *testing.T) {
	crlf := strings.ReplaceAll(string(smallBackup(t)), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	check(t, err)
	for _, backup := range []string{crlf, "\ufeff" + crlf, utf16, crlf + "\r\n", strings.TrimSpace(crlf), strings.ReplaceAll(crlf, "\r", " ")} {
		got, err := registry.CheckBackup(strings.NewReader(backup))
		if want := (registry.Contents{Sets: 1, Versions: 2, Activations: 2}); got != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

// FuzzRestore gives its input a valid checksum, so as to get past that. A backup
// is then either refused without a trace, or gives a registry that works.
func FuzzRestore(f *testing.F) {
	whole := smallBackup(f)
	body := whole[:bytes.LastIndex(whole, []byte(`{"sha256"`))]
	f.Add(body)
	f.Add(append(bytes.Clone(body), `{"drop":"cache"}`+"\n"...))
	f.Add(bytes.Replace(body, []byte(`"previous":1`), []byte(`"previous":2`), 1))
	f.Add(bytes.Replace(body, []byte(`"versions":2`), []byte(`"versions":1`), 1))
	f.Add(bytes.Replace(body, []byte(`,"beneath":1`), nil, 1))
	f.Add(bytes.Replace(body, []byte("version/cache/"), []byte("version/other/"), 1))
	headless, _, _ := bytes.Cut(body, []byte(`{"key":"set/`))
	f.Add(headless)
	store := newStore(f)
	anyVersion := func(registry.Version) error { return nil }

	f.Fuzz(func(t *testing.T, body []byte) {
		ctx := t.Context()
		backup := fmt.Appendf(bytes.Clone(body), `{"sha256":"%x"}`, sha256.Sum256(body))
		if _, err := registry.CheckBackup(bytes.NewReader(backup)); err != nil {
			return
		}
		if _, err := registry.Restore(ctx, store, bytes.NewReader(backup), anyVersion); err != nil {
			if left, _ := store.Read(ctx, registry.Prefix("")); !errors.Is(err, registry.ErrBadBackup) || len(left[0]) > 0 {
				t.Fatalf("got %v, with %d records left", err, len(left[0]))
			}
			return
		}
		defer func() { check(t, store.Commit(ctx, registry.Txn{Delete: []string{""}})) }()
		r, err := registry.Open(ctx, store)
		check(t, err)
		sets, _, err := r.Sets(ctx, "", 10)
		check(t, err)
		for _, set := range sets {
			if set.Previous != 0 {
				rolled, err := r.Rollback(ctx, set.Name, registry.Change{})
				if err != nil || rolled.Active != set.Previous {
					t.Fatalf("%+v rolled back to %d, %v", set, rolled.Active, err)
				}
			}
			_, err = r.Put(ctx, set.Name, registry.Draft{Topology: storetest.Topology("new"), Activate: true}, registry.Change{})
			check(t, err)
		}
		_, err = registry.Check(ctx, store, anyVersion)
		check(t, err)
		check(t, r.Backup(ctx, io.Discard))
	})
}
