package backup_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"example.com/berth/migrations"
	"example.com/berth/registry"
	"example.com/berth/registry/backup"
	"example.com/berth/registry/boltstore"
	"example.com/berth/registry/kv"
	"example.com/berth/registry/storetest"
	"example.com/berth/registry/topology"
)

func newStore(t testing.TB) kv.Store {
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
		_, err := r.Put(t.Context(), "cache", draft, registry.WriteOptions{})
		check(t, err)
	}
	var saved bytes.Buffer
	check(t, backup.Write(t.Context(), r.Store(), &saved))
	return saved.Bytes()
}

func TestEveryCutAndFlipIsDetected(t *testing.T) {
	whole := bytes.TrimSpace(smallBackup(t))
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		for _, bad := range [][]byte{whole[:i], flipped} {
			if _, err := backup.Verify(bytes.NewReader(bad)); !errors.Is(err, backup.ErrInvalid) && !errors.Is(err, registry.ErrNewerFormat) {
				t.Fatalf("got %v for:\n%s", err, bad)
			}
		}
	}
}

func TestBackupErrorsNameTheCause(t *testing.T) {
	whole := string(smallBackup(t))
	lines := strings.SplitAfter(whole, "\n")
	for cause, saved := range map[string]string{
		"it is empty":                 "\n",
		"does not start as":           `{"type":"urn:berth:problem:unauthorized"}`,
		"cut off after line 3":        strings.Join(lines[:3], ""),
		"cut off in line 4":           strings.Join(lines[:3], "") + lines[3][:20],
		"line 2 has been altered":     strings.Replace(whole, `"key"`, `"kez"`, 1),
		"does not match its checksum": lines[0] + strings.Join(lines[2:], ""),
		"follows its end":             whole + whole,
		"compressed":                  "\x1f\x8b\x08\x00",
	} {
		if _, err := backup.Verify(strings.NewReader(saved)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	broken := io.MultiReader(strings.NewReader(lines[0]+"{"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := backup.Verify(broken); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want the reader's error", err)
	}
}

func TestBackupSavedByWindows(t *testing.T) {
	crlf := strings.ReplaceAll(string(smallBackup(t)), "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	check(t, err)
	for _, saved := range []string{crlf, "\ufeff" + crlf, utf16, crlf + "\r\n", strings.TrimSpace(crlf), strings.ReplaceAll(crlf, "\r", " ")} {
		got, err := backup.Verify(strings.NewReader(saved))
		if want := (backup.Contents{Sets: 1, Versions: 2, Activations: 2}); got != want || err != nil {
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
		saved := fmt.Appendf(bytes.Clone(body), `{"sha256":"%x"}`, sha256.Sum256(body))
		if _, err := backup.Verify(bytes.NewReader(saved)); err != nil {
			return
		}
		if _, err := backup.Restore(ctx, store, bytes.NewReader(saved), anyVersion); err != nil {
			if left, _ := store.Read(ctx, kv.Prefix("")); !errors.Is(err, backup.ErrInvalid) || len(left[0]) > 0 {
				t.Fatalf("got %v, with %d records left", err, len(left[0]))
			}
			return
		}
		defer func() { check(t, store.Commit(ctx, kv.Txn{Delete: []kv.Range{kv.Prefix("")}})) }()
		r, err := registry.Open(ctx, store)
		check(t, err)
		sets, _, err := r.Sets(ctx, "", 10)
		check(t, err)
		for _, set := range sets {
			if set.Previous != 0 {
				rolled, err := r.Rollback(ctx, set.Name, registry.WriteOptions{})
				if err != nil || rolled.Active != set.Previous {
					t.Fatalf("%+v rolled back to %d, %v", set, rolled.Active, err)
				}
			}
			_, err = r.Put(ctx, set.Name, registry.Draft{Topology: storetest.Topology("new"), Activate: true}, registry.WriteOptions{})
			check(t, err)
		}
		_, err = backup.Check(ctx, store, anyVersion)
		check(t, err)
		check(t, backup.Write(ctx, r.Store(), io.Discard))
	})
}

func TestRestoresWithTheClockBehind(t *testing.T) {
	whole := smallBackup(t)
	body := whole[bytes.IndexByte(whole, '\n'):bytes.LastIndex(whole, []byte(`{"sha256"`))]
	for _, behind := range []time.Duration{time.Minute, 14 * time.Hour, 10 * 365 * 24 * time.Hour} {
		saved := fmt.Appendf(nil, `{"berth_backup":%d,"taken":%q,"floor":0}%s`, migrations.Latest, time.Now().Add(behind).Format(time.RFC3339), body)
		saved = fmt.Appendf(saved, `{"sha256":"%x"}`, sha256.Sum256(saved))
		var highest int64
		for range 2 {
			store := newStore(t)
			_, err := backup.Restore(t.Context(), store, bytes.NewReader(saved), func(registry.Version) error { return nil })
			check(t, err)
			r, err := registry.Open(t.Context(), store)
			check(t, err)
			stored, err := r.Put(t.Context(), "cache", registry.Draft{Topology: storetest.Topology("new")}, registry.WriteOptions{})
			check(t, err)
			if stored.Version.Number <= highest {
				t.Errorf("%v behind: got version %d after %d", behind, stored.Version.Number, highest)
			}
			highest = stored.Version.Number
			time.Sleep(5 * time.Millisecond) // the skip allows for one write a millisecond
		}
	}
}

// TestALongLineIsReadInLinearTime would take hours if each piece had the line searched again.
func TestALongLineIsReadInLinearTime(t *testing.T) {
	r := newRegistry(t)
	long := topology.Topology{Nodes: []topology.Node{{Name: strings.Repeat("x", 8<<20)}}}
	_, err := r.Put(t.Context(), "cache", registry.Draft{Topology: long}, registry.WriteOptions{})
	check(t, err)
	var saved bytes.Buffer
	check(t, backup.Write(t.Context(), r.Store(), &saved))
	_, err = backup.Verify(iotest.OneByteReader(&saved))
	check(t, err)
}
