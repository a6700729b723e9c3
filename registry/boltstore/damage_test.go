package boltstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/berth/registry"
	"example.com/berth/registry/boltstore"
	"example.com/berth/registry/kv"
	"example.com/berth/registry/testkit"
)

var pageSize = os.Getpagesize()

// churn makes random commits, which leave branches, overflow pages, free pages
// and old copies of records in the file.
func churn(t *testing.T, store kv.Store, random *rand.Rand, commits int) {
	for range commits {
		group := random.IntN(6)
		txn := kv.Txn{}
		if random.IntN(5) == 0 {
			txn.Delete = []kv.Range{kv.Prefix(fmt.Sprintf("%d/%d", (group+1)%6, random.IntN(10)))}
		}
		for _, n := range random.Perm(100)[:8] {
			size := 1 + random.IntN(100)
			if random.IntN(100) == 0 {
				size = 2 * pageSize
			}
			txn.Put = append(txn.Put, kv.Entry{Key: fmt.Sprintf("%d/%d", group, n), Value: bytes.Repeat([]byte{byte(random.Int())}, size)})
		}
		check(t, store.Commit(t.Context(), txn))
	}
}

func readAll(t *testing.T, store kv.Store) []kv.Entry {
	t.Helper()
	found, err := store.Read(t.Context(), kv.Prefix(""))
	check(t, err)
	return found[0]
}

// A specimen is a sound data file, with a place to try damaged copies.
type specimen struct {
	t         *testing.T
	dir, path string
	file      []byte
	entries   []kv.Entry
}

func newSpecimen(t *testing.T, commits int) specimen {
	s := specimen{t: t, dir: t.TempDir()}
	s.path = filepath.Join(s.dir, boltstore.FileName)
	store := open(t, s.dir)
	churn(t, store, rand.New(rand.NewPCG(1, 2)), commits)
	s.entries = readAll(t, store)
	check(t, store.Close())
	var err error
	s.file, err = os.ReadFile(s.path)
	check(t, err)
	return s
}

// refuses reports whether Open refuses a file. If not, the damage must have
// missed all that matters: the same entries are there, and stay through a commit.
func (s specimen) refuses(harm string, file []byte) bool {
	s.t.Helper()
	check(s.t, os.WriteFile(s.path, file, 0o600))
	store, err := boltstore.Open(s.dir)
	if err != nil {
		if !errors.Is(err, registry.ErrDamaged) || !strings.Contains(err.Error(), s.path) || !strings.Contains(err.Error(), "berth restore") {
			s.t.Fatalf("%s: got %v, want damage that names the file and restore", harm, err)
		}
		if after, _ := os.ReadFile(s.path); !bytes.Equal(after, file) {
			s.t.Fatalf("%s: the refused file was written to", harm)
		}
		return true
	}
	defer store.Close()
	added := kv.Entry{Key: "z", Value: make([]byte, pageSize)}
	check(s.t, store.Commit(s.t.Context(), kv.Txn{Put: []kv.Entry{added}}))
	if !reflect.DeepEqual(readAll(s.t, store), append(slices.Clip(s.entries), added)) {
		s.t.Fatalf("%s: the file opened with other contents", harm)
	}
	return false
}

func TestGrossDamageIsRefused(t *testing.T) {
	for _, commits := range []int{1, 40, 41} { // an inline bucket, and each meta page as the newer
		s := newSpecimen(t, commits)
		zeroed := func(page int) []byte {
			file := bytes.Clone(s.file)
			clear(file[page*pageSize:][:pageSize])
			return file
		}
		changed := bytes.ReplaceAll(s.file, []byte(s.entries[0].Key), []byte("#"+s.entries[0].Key[1:]))
		for harm, file := range map[string][]byte{
			"emptied": nil, "cut to 100 bytes": s.file[:100], "cut to a page": s.file[:pageSize], "cut to three pages": s.file[:3*pageSize],
			"all zeros": make([]byte, len(s.file)), "meta page 0 destroyed": zeroed(0), "meta page 1 destroyed": zeroed(1),
			"a key changed": changed, "another kind of file": bytes.Repeat([]byte("nodes: []\n"), 2000),
		} {
			if !s.refuses(harm, file) {
				t.Errorf("after %d commits, %s: the file was accepted", commits, harm)
			}
		}
		for page := range len(s.file) / pageSize {
			s.refuses(fmt.Sprint("zeroed page ", page), zeroed(page))
			s.refuses(fmt.Sprint("cut in page ", page), s.file[:page*pageSize+pageSize/2])
		}
	}
}

// TestFlippedBits aims at the start of pages, where the pointers and sizes are.
func TestFlippedBits(t *testing.T) {
	flips := 600
	if testkit.Long() {
		flips = 30000
	}
	s, random := newSpecimen(t, 40), rand.New(rand.NewPCG(3, 4))
	pages := len(bytes.TrimRight(s.file, "\x00"))/pageSize + 1
	refused := 0
	for range flips {
		at, bit := random.IntN(pages)*pageSize+random.IntN(pageSize>>random.IntN(8)), random.IntN(8)
		file := bytes.Clone(s.file)
		file[at] ^= 1 << bit
		if s.refuses(fmt.Sprintf("bit %d of byte %d", bit, at), file) {
			refused++
		}
	}
	if refused < flips/4 {
		t.Errorf("only %d of %d flips hit anything", refused, flips)
	}
	t.Logf("%d of %d flips were refused, and the rest changed nothing", refused, flips)
}

func TestSoundFilesPass(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(5, 6))
	for round := range 100 {
		store := open(t, dir)
		churn(t, store, random, 3)
		if round%25 == 24 {
			check(t, store.Commit(t.Context(), kv.Txn{Delete: []kv.Range{kv.Prefix("")}}))
		}
		check(t, store.Close())
	}
}

func TestDamageWhileOpen(t *testing.T) {
	for harm, do := range map[string]func(specimen) error{
		"emptied":               func(s specimen) error { return os.Truncate(s.path, 0) },
		"cut to its meta pages": func(s specimen) error { return os.Truncate(s.path, int64(2*pageSize)) },
		"an older copy":         func(s specimen) error { return os.WriteFile(s.path, s.file, 0o600) },
	} {
		s := newSpecimen(t, 10)
		store := open(t, s.dir)
		check(t, store.Commit(t.Context(), kv.Txn{Delete: []kv.Range{kv.Prefix("2")}}))
		check(t, do(s))
		_, reading := store.Read(t.Context(), kv.Prefix(""))
		writing := store.Commit(t.Context(), kv.Txn{Delete: []kv.Range{kv.Prefix("1")}})
		for _, err := range []error{reading, writing, store.Close()} {
			if !errors.Is(err, registry.ErrDamaged) {
				t.Errorf("%s: got %v, want ErrDamaged", harm, err)
			}
		}
	}
}

func TestRemovedFileCanStillBeRead(t *testing.T) {
	s := newSpecimen(t, 10)
	store := open(t, s.dir)
	defer store.Close()
	check(t, os.Remove(s.path))
	if err := store.Commit(t.Context(), kv.Txn{Delete: []kv.Range{kv.Prefix("")}}); !errors.Is(err, registry.ErrCannotWrite) {
		t.Errorf("got %v, want ErrCannotWrite", err)
	}
	if !reflect.DeepEqual(readAll(t, store), s.entries) {
		t.Error("the entries changed")
	}
}
