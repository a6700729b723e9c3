package etcdstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"example.com/berth/registry/kv"
)

// A record's first byte says where its value is.
const (
	inline      = "="      // the value follows
	placeFormat = "@%s %d" // the id of its chunks, and its size
)

const (
	// chunkSize is within etcd's default of 1.5 MiB a request.
	chunkSize = 1 << 20
	// chunkTimeout is generous: etcd has just answered, and a stream of chunks keeps it busy.
	chunkTimeout = 5 * timeout
	// abandonAfter is the age at which an upload counts as dead. Should its writer
	// live after all, its commit fails as a conflict.
	abandonAfter = 10 * time.Minute
)

// An upload is a value's chunks, to which no record refers yet. For that long it
// has a marker, and every step is conditional on the marker, so the chunks end
// up either adopted by a commit or discarded, never both.
type upload struct {
	*Store
	name string // the record's key, a zero byte and an id
}

func (u upload) marker() string { return u.uploads + u.name }

func (u upload) chunk(n int) string { return fmt.Sprintf("%s%s/%d", u.chunks, u.name, n) }

func (u upload) open() clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(u.marker()), ">", 0)
}

// send uploads a value, and returns the operations that make it a record's.
func (u upload) send(ctx context.Context, value []byte) (adopt []clientv3.Op, err error) {
	// A repeat of this could arrive after the adoption, and have the chunks discarded.
	if _, err := u.once(ctx, timeout, nil, clientv3.OpPut(u.marker(), time.Now().UTC().Format(time.RFC3339))); err != nil {
		return nil, err
	}
	for n, chunk := range slices.Collect(slices.Chunk(value, chunkSize)) {
		reply, err := u.repeat(ctx, chunkTimeout, []clientv3.Cmp{u.open()}, clientv3.OpPut(u.chunk(n), string(chunk)))
		if err != nil {
			return nil, err
		}
		if !reply.Succeeded {
			return nil, kv.ErrConflict
		}
	}
	key, id, _ := strings.Cut(u.name, "\x00")
	return []clientv3.Op{clientv3.OpPut(u.records+key, fmt.Sprintf(placeFormat, id, len(value))), clientv3.OpDelete(u.marker())}, nil
}

// discard removes the chunks unless a commit has adopted them. If it fails, a
// later upload does it.
func (u upload) discard(ctx context.Context) {
	_, _ = u.repeat(context.WithoutCancel(ctx), timeout/3, []clientv3.Cmp{u.open()},
		clientv3.OpDelete(u.chunks+u.name+"/", clientv3.WithPrefix()), clientv3.OpDelete(u.marker()))
}

// newUpload first clears away the uploads of writers that have died.
func (s *Store) newUpload(ctx context.Context, key string) (upload, error) {
	reply, err := s.repeat(ctx, timeout, nil, clientv3.OpGet(s.uploads, clientv3.WithPrefix()))
	if err != nil {
		return upload{}, err
	}
	for _, marker := range reply.Responses[0].GetResponseRange().Kvs {
		if began, err := time.Parse(time.RFC3339, string(marker.Value)); err != nil || time.Since(began) > abandonAfter {
			upload{s, strings.TrimPrefix(string(marker.Key), s.uploads)}.discard(ctx)
		}
	}
	return upload{s, key + "\x00" + rand.Text()}, nil
}

// value returns the value of a record that was read at the given revision of etcd.
func (s *Store) value(ctx context.Context, key string, record []byte, revision int64) ([]byte, error) {
	if value, ok := bytes.CutPrefix(record, []byte(inline)); ok {
		return value, nil
	}
	var id string
	var size int
	if _, err := fmt.Sscanf(string(record), placeFormat, &id, &size); err != nil || size < 0 || size > kv.MaxValue {
		return nil, kv.Damaged(s, "record %q is malformed", key)
	}
	adopted, value := upload{s, key + "\x00" + id}, make([]byte, 0, size)
	for n := 0; len(value) < size; n++ {
		reply, err := s.repeat(ctx, chunkTimeout, nil, clientv3.OpGet(adopted.chunk(n), clientv3.WithRev(revision)))
		if err != nil {
			return nil, err
		}
		chunk := reply.Responses[0].GetResponseRange().Kvs
		if len(chunk) == 0 {
			return nil, kv.Damaged(s, "chunk %d of record %q is missing", n, key)
		}
		value = append(value, chunk[0].Value...)
	}
	return value, nil
}
