package boltstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
)

// bbolt's file is a row of pages in the machine's byte order. Pages 0 and 1 are
// meta pages, of which the newer names the free list and the root of a B+tree.
// That tree's one entry is our bucket: the root of a second tree, or one leaf
// held inline.
//
//	page     id:8 kind:2 count:2 overflow:4, then count elements, then their bytes
//	meta     magic:4 version:4 pageSize:4 flags:4 root:8 sequence:8 freeList:8 pages:8 txid:8 checksum:8
//	branch   offset:4 keySize:4 child:8
//	leaf     flags:4 offset:4 keySize:4 valueSize:4
//	bucket   root:8 sequence:8, then a page if root is 0
const (
	headerSize  = 16
	elementSize = 16
	metaSize    = 64

	branchPage   = 0x01
	leafPage     = 0x02
	metaPage     = 0x04
	freeListPage = 0x10

	bucketFlag = 0x01
)

var (
	u16 = binary.NativeEndian.Uint16
	u32 = binary.NativeEndian.Uint32
	u64 = binary.NativeEndian.Uint64
)

// inspect returns the first thing in a data file that no commit would have
// left there. It reads with bounds checks, and each page once.
func inspect(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	m, err := newestMeta(file)
	if err != nil {
		return err
	}
	if m.pages > uint64(info.Size())/m.pageSize {
		return fmt.Errorf("it is cut off at %d of %d bytes", info.Size(), m.pages*m.pageSize)
	}
	in := inspection{file: file, meta: m, claimed: make([]bool, m.pages)}
	if err := in.claim(0, 2); err != nil {
		return err
	}
	if err := in.buckets(); err != nil {
		return err
	}
	return in.freePages()
}

type meta struct{ pageSize, root, freeList, pages, txid uint64 }

// newestMeta insists on both meta pages. Given one, bbolt carries on with it,
// and if that is the older, an acknowledged commit is gone without a word.
func newestMeta(file io.ReaderAt) (meta, error) {
	var newest meta
	for id := range uint64(2) {
		page := make([]byte, headerSize+metaSize)
		if n, err := file.ReadAt(page, int64(id*newest.pageSize)); errors.Is(err, io.EOF) {
			if id == 0 && n == 0 {
				return meta{}, errors.New("it is empty")
			}
			return meta{}, fmt.Errorf("it is cut off before the end of meta page %d", id)
		} else if err != nil {
			return meta{}, err
		}
		b := page[headerSize:]
		sum := fnv.New64a()
		sum.Write(b[:56])
		if u64(page) != id || u16(page[8:]) != metaPage || u64(b[56:]) != sum.Sum64() || u32(b[8:]) < 512 {
			return meta{}, fmt.Errorf("meta page %d is invalid, so the last change may be lost", id)
		}
		if m := (meta{uint64(u32(b[8:])), u64(b[16:]), u64(b[32:]), u64(b[40:]), u64(b[48:])}); m.txid >= newest.txid {
			newest = m
		}
	}
	return newest, nil
}

type inspection struct {
	meta
	file    io.ReaderAt
	claimed []bool // by page: found in a tree or on the free list
}

func (in *inspection) claim(first, n uint64) error {
	if first >= in.pages || n > in.pages-first {
		return fmt.Errorf("page %d lies outside the file", first)
	}
	for id := first; id < first+n; id++ {
		if in.claimed[id] {
			return fmt.Errorf("page %d is used twice", id)
		}
		in.claimed[id] = true
	}
	return nil
}

// page claims and reads a page, with those that it overflows into.
func (in *inspection) page(id uint64) ([]byte, error) {
	if err := in.claim(id, 1); err != nil {
		return nil, err
	}
	page := make([]byte, in.pageSize)
	if _, err := in.file.ReadAt(page, int64(id*in.pageSize)); err != nil {
		return nil, err
	}
	if u64(page) != id {
		return nil, fmt.Errorf("page %d has been overwritten", id)
	}
	overflow := uint64(u32(page[12:]))
	if overflow == 0 {
		return page, nil
	}
	if err := in.claim(id+1, overflow); err != nil {
		return nil, err
	}
	page = make([]byte, (1+overflow)*in.pageSize)
	_, err := in.file.ReadAt(page, int64(id*in.pageSize))
	return page, err
}

// buckets inspects both trees, and holds the records against their checksum.
func (in *inspection) buckets() error {
	var bucket []byte
	_, err := in.tree(in.root, func(flags uint32, key, value []byte) bool {
		first := bucket == nil
		bucket = value
		return first && flags == bucketFlag && bytes.Equal(key, bucketName)
	})
	if err != nil {
		return err
	}
	if len(bucket) < 16 {
		return errors.New("it holds no registry")
	}

	var sum uint64
	var last []byte
	add := func(flags uint32, key, value []byte) bool {
		ordered := bytes.Compare(last, key) < 0
		sum, last = sum+entryHash(key, value), key
		return ordered && flags == 0
	}
	if root := u64(bucket); root != 0 {
		_, err = in.tree(root, add)
	} else {
		_, err = in.node(in.root, bucket[16:], add)
	}
	if err == nil && sum != u64(bucket[8:]) {
		err = errors.New("its records do not match their checksum")
	}
	return err
}

// A visitor is given each entry of a tree in order, and says whether it is sound.
type visitor func(flags uint32, key, value []byte) bool

// tree visits the entries under a page, and returns the first key.
func (in *inspection) tree(id uint64, visit visitor) ([]byte, error) {
	page, err := in.page(id)
	if err != nil {
		return nil, err
	}
	return in.node(id, page, visit)
}

func (in *inspection) node(id uint64, page []byte, visit visitor) (first []byte, err error) {
	malformed := func() ([]byte, error) { return nil, fmt.Errorf("page %d is malformed", id) }
	if len(page) < headerSize {
		return malformed()
	}
	kind, n := u16(page[8:]), int(u16(page[10:]))
	if headerSize+n*elementSize > len(page) || kind != leafPage && (kind != branchPage || n == 0) {
		return malformed()
	}
	for i := range n {
		e := page[headerSize+i*elementSize:]
		var key []byte
		if kind == leafPage {
			key = cut(e, uint64(u32(e[4:])), u32(e[8:]))
			value := cut(e, uint64(u32(e[4:]))+uint64(len(key)), u32(e[12:]))
			if key == nil || value == nil || !visit(u32(e), key, value) {
				return malformed()
			}
		} else {
			if key, err = in.tree(u64(e[8:]), visit); err != nil {
				return nil, err
			}
			if key == nil || !bytes.Equal(key, cut(e, uint64(u32(e)), u32(e[4:]))) {
				return malformed()
			}
		}
		if i == 0 {
			first = key
		}
	}
	return first, nil
}

// cut returns size bytes of b from offset on, or nil if b does not hold them.
func cut(b []byte, offset uint64, size uint32) []byte {
	if end := offset + uint64(size); end <= uint64(len(b)) {
		return b[offset:end]
	}
	return nil
}

// freePages checks that the free list names just the pages that no tree uses.
// A used page on it would be overwritten by a later commit.
func (in *inspection) freePages() error {
	page, err := in.page(in.freeList)
	if err != nil {
		return err
	}
	ids, n := page[headerSize:], uint64(u16(page[10:]))
	if n == 0xffff { // a long list starts with its length
		ids, n = ids[8:], u64(ids)
	}
	if u16(page[8:]) != freeListPage || n > uint64(len(ids)/8) {
		return errors.New("its free list is malformed")
	}
	for i := range n {
		if err := in.claim(u64(ids[8*i:]), 1); err != nil {
			return err
		}
	}
	for id, claimed := range in.claimed {
		if !claimed {
			return fmt.Errorf("page %d is neither used nor free", id)
		}
	}
	return nil
}
