package registry

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/berth/migrations"
)

// maxNumber bounds the numbers in a backup, so that those after a restore are
// still exact in JavaScript.
const maxNumber = 1 << 52

var validKey = regexp.MustCompile(`^(?:set/([^/]+)|(?:version|topology|activation)/([^/]+)/[0-9a-f]{16})$`)

// An archiveReader takes a backup apart. Nothing in it can be trusted
// until each has returned nil.
type archiveReader struct {
	archiveHeader
	heads     []head
	unclaimed map[string]int // by set, the records for which no head accounts

	lines  *bufio.Scanner
	line   []byte // the current one
	number int    // of that line
	sum    hash.Hash
}

func newArchiveReader(r io.Reader) (*archiveReader, error) {
	a := &archiveReader{unclaimed: map[string]int{}, sum: sha256.New()}
	a.lines = bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	a.lines.Buffer(make([]byte, 64<<10), MaxValue+1024)
	if !a.scan() {
		return nil, a.ended("it is empty")
	}
	if bytes.HasPrefix(a.line, []byte("\x1f\x8b")) {
		return nil, fmt.Errorf("%w: it is compressed; gunzip it first", ErrBadBackup)
	}
	if err := json.Unmarshal(a.line, &a.archiveHeader); err != nil || a.Format < 1 || a.Floor > maxNumber {
		return nil, fmt.Errorf("%w: it does not start as `berth backup` writes one", ErrBadBackup)
	}
	if err := migrations.Known(a.Format); err != nil {
		return nil, fmt.Errorf("the backup was %w", err)
	}
	a.hashLine()
	return a, nil
}

// scan moves to the next line that is not blank.
func (a *archiveReader) scan() bool {
	for a.lines.Scan() {
		a.number++
		if a.line = bytes.TrimSpace(a.lines.Bytes()); len(a.line) > 0 {
			return true
		}
	}
	return false
}

func (a *archiveReader) hashLine() {
	a.sum.Write(a.line)
	a.sum.Write([]byte{'\n'})
}

// ended explains why scan found no line.
func (a *archiveReader) ended(cause string) error {
	switch err := a.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		cause = fmt.Sprintf("line %d is longer than any record", a.number+1)
	case err != nil:
		return fmt.Errorf("reading the backup: %w", err)
	}
	return fmt.Errorf("%w: %s", ErrBadBackup, cause)
}

// each visits the drops and the records, but keeps the heads for later. It
// returns nil once the checksum has proved the backup whole.
func (a *archiveReader) each(visit func(archiveLine) error) error {
	for a.scan() {
		var line archiveLine
		if err := json.Unmarshal(a.line, &line, json.RejectUnknownMembers(true)); err != nil {
			return a.malformed()
		}
		if line.SHA256 != "" {
			return a.finish(line.SHA256)
		}
		a.hashLine()
		if !a.tally(line) {
			return a.malformed()
		}
		if !strings.HasPrefix(line.Key, headPrefix) {
			if err := visit(line); err != nil {
				return err
			}
		}
	}
	return a.ended(fmt.Sprintf("it is cut off after line %d", a.number))
}

// tally takes note of a line, and reports whether it is well formed.
func (a *archiveReader) tally(line archiveLine) bool {
	if line.Drop != "" {
		delete(a.unclaimed, line.Drop)
		return line.Key == "" && CheckName(line.Drop) == nil && a.heads == nil
	}
	names := validKey.FindStringSubmatch(line.Key)
	switch {
	case names == nil, CheckName(names[1]+names[2]) != nil, len(line.Value) == 0, len(line.Value)+checksumSize > MaxValue:
		return false
	case names[1] != "":
		return a.keepHead(names[1], line.Value)
	}
	a.unclaimed[names[2]]++
	return a.heads == nil
}

func (a *archiveReader) keepHead(name string, value []byte) bool {
	var h head
	if json.Unmarshal(value, &h) != nil || h.Name != name || max(h.Latest, h.Revision) > maxNumber || len(value) > 1024 {
		return false
	}
	if !h.Deleted && min(h.First, h.Active, h.Latest, h.Revision, h.Standing) < 1 {
		return false
	}
	if !h.Deleted && a.unclaimed[name] == 2*h.Versions+h.Activations {
		delete(a.unclaimed, name)
	}
	inOrder := len(a.heads) == 0 || a.heads[len(a.heads)-1].Name < name
	a.heads = append(a.heads, h)
	return inOrder
}

func (a *archiveReader) malformed() error {
	if number := a.number; a.scan() {
		return fmt.Errorf("%w: line %d has been altered", ErrBadBackup, number)
	}
	return a.ended(fmt.Sprintf("it is cut off in line %d", a.number))
}

func (a *archiveReader) finish(sum string) error {
	if sum != hex.EncodeToString(a.sum.Sum(nil)) {
		return fmt.Errorf("%w: it does not match its checksum", ErrBadBackup)
	}
	for name := range a.unclaimed {
		return fmt.Errorf("%w: the records of set %q do not add up", ErrBadBackup, name)
	}
	if a.scan() {
		return fmt.Errorf("%w: line %d follows its end", ErrBadBackup, a.number)
	}
	if a.lines.Err() != nil {
		return a.ended("")
	}
	return nil
}

// CheckBackup reads a backup to its end. It returns ErrBadBackup unless the
// backup is whole and unaltered.
func CheckBackup(r io.Reader) (Contents, error) {
	a, err := newArchiveReader(r)
	if err != nil {
		return Contents{}, err
	}
	if err := a.each(func(archiveLine) error { return nil }); err != nil {
		return Contents{}, err
	}
	var contents Contents
	for _, h := range a.heads {
		contents.add(h)
	}
	return contents, nil
}
