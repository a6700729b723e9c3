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
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/berth/migrations"
)

// A backup is JSON, one object a line:
//
//	{"berth_backup":1,"taken":"...","floor":0}   first; the number is the stored format
//	{"key":"version/cache/...","value":{...}}    a record, without its checksum
//	{"drop":"cache"}                             forget the records so far of this set
//	{"key":"set/cache","value":{...}}            heads come after all other records
//	{"sha256":"..."}                             last; covers every line before it
type archiveHeader struct {
	Format int       `json:"berth_backup"`
	Taken  time.Time `json:"taken"`
	Floor  int64     `json:"floor"`
}

type archiveLine struct {
	Key    string         `json:"key,omitzero"`
	Value  jsontext.Value `json:"value,omitzero"`
	Drop   string         `json:"drop,omitzero"`
	SHA256 string         `json:"sha256,omitzero"`
}

type archiveWriter struct {
	out *bufio.Writer
	sum hash.Hash
}

func newArchiveWriter(w io.Writer) *archiveWriter {
	return &archiveWriter{bufio.NewWriterSize(w, 64<<10), sha256.New()}
}

func (a *archiveWriter) write(line any) error {
	both := io.MultiWriter(a.sum, a.out)
	if err := json.MarshalWrite(both, line); err != nil {
		return err
	}
	_, err := io.WriteString(both, "\n")
	return err
}

func (a *archiveWriter) close() error {
	if err := a.write(archiveLine{SHA256: hex.EncodeToString(a.sum.Sum(nil))}); err != nil {
		return err
	}
	return a.out.Flush()
}

// maxNumber bounds the numbers in a backup, so that those after a restore are
// still exact in JavaScript.
const maxNumber = 1 << 52

var validKey = regexp.MustCompile(`^(?:set/([^/]+)|(?:version|topology|activation)/([^/]+)/[0-9a-f]{16})$`)

// An archiveReader takes a backup apart. Nothing in it can be trusted
// until each has returned nil.
type archiveReader struct {
	archiveHeader
	heads []head

	lines  *bufio.Scanner
	line   []byte // the current one
	number int    // of that line
	sum    hash.Hash
}

func newArchiveReader(r io.Reader) (*archiveReader, error) {
	a := &archiveReader{sum: sha256.New()}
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
		name, isHead := strings.CutPrefix(line.Key, headPrefix)
		if !line.sound() || isHead && !a.keepHead(name, line.Value) {
			return a.malformed()
		}
		if !isHead {
			if err := visit(line); err != nil {
				return err
			}
		}
	}
	return a.ended(fmt.Sprintf("it is cut off after line %d", a.number))
}

func (l archiveLine) sound() bool {
	if l.Drop != "" {
		return l.Key == "" && CheckName(l.Drop) == nil
	}
	names := validKey.FindStringSubmatch(l.Key)
	return names != nil && CheckName(names[1]+names[2]) == nil && len(l.Value) > 0 && len(l.Value)+checksumSize <= MaxValue
}

func (a *archiveReader) keepHead(name string, value []byte) bool {
	var h head
	if json.Unmarshal(value, &h) != nil || h.Name != name || max(h.Latest, h.Revision) > maxNumber || len(value) > 1024 {
		return false
	}
	if !h.Deleted && min(h.First, h.Active, h.Latest, h.Revision, h.Standing) < 1 {
		return false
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
