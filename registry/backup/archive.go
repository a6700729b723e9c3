package backup

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A backup is JSON, one object a line:
//
//	{"berth_backup":2,"taken":"...","floor":0}   first; the number is the stored format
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
