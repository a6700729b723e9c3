package etcdstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"example.com/berth/registry"
)

// A record's first byte says where its value is.
const (
	inline  = "=" // the value follows
	chunked = "@" // its lease and its size follow, as in placeFormat

	placeFormat = chunked + "%x %d"
)

const (
	// A chunk is 1.25 MiB, within etcd's default of 1.5 MiB a request. The chunks
	// and the rest of a transaction are within its default of 128 operations.
	maxChunks = 64
	chunkSize = registry.MaxValue / maxChunks

	// stagingTime outlasts the slowest upload that stays within its deadlines.
	stagingTime = 5 * time.Minute
)

func (s *Store) chunkKey(key string, lease clientv3.LeaseID, n int) string {
	return fmt.Sprintf("%s%s\x00%x/%d", s.chunks, key, int64(lease), n)
}

// stage uploads a value in chunks that nothing refers to yet. They are on a
// lease, so etcd removes them by itself if this process dies.
//
// The operations that it returns put the record and take the chunks off the
// lease, without sending them again. Release ends the lease, and with it the
// chunks unless those operations have been committed.
func (s *Store) stage(ctx context.Context, e registry.Entry) (adopt []clientv3.Op, release func(), err error) {
	request, cancel := bounded(ctx, timeout)
	defer cancel()
	lease, err := s.client.Grant(request, int64(stagingTime.Seconds()))
	if err != nil {
		return nil, nil, err
	}
	release = func() {
		request, cancel := bounded(context.WithoutCancel(ctx), timeout/3)
		defer cancel()
		_, _ = s.client.Revoke(request, lease.ID) // failing that, it expires
	}
	for chunk := range slices.Chunk(e.Value, chunkSize) {
		key := s.chunkKey(e.Key, lease.ID, len(adopt))
		request, cancel := bounded(ctx, timeout)
		_, err := s.client.Put(request, key, string(chunk), clientv3.WithLease(lease.ID))
		cancel()
		if err != nil {
			release()
			return nil, nil, err
		}
		adopt = append(adopt, clientv3.OpPut(key, "", clientv3.WithIgnoreValue()))
	}
	place := fmt.Sprintf(placeFormat, int64(lease.ID), len(e.Value))
	return append(adopt, clientv3.OpPut(s.records+e.Key, place)), release, nil
}

// overtaken reports whether a commit was refused because another has deleted its chunks.
func overtaken(err error) bool { return errors.Is(err, rpctypes.ErrKeyNotFound) }

// value returns the value of a record that was read at the given revision of etcd.
func (s *Store) value(ctx context.Context, key string, record []byte, revision int64) ([]byte, error) {
	if value, ok := bytes.CutPrefix(record, []byte(inline)); ok {
		return value, nil
	}
	var lease clientv3.LeaseID
	var size int
	if _, err := fmt.Sscanf(string(record), placeFormat, &lease, &size); err != nil || size < 0 || size > registry.MaxValue {
		return nil, registry.Damaged(s, "record %q is malformed", key)
	}
	value := make([]byte, 0, size)
	for n := 0; len(value) < size; n++ {
		reply, err := s.get(ctx, timeout, clientv3.OpGet(s.chunkKey(key, lease, n), clientv3.WithRev(revision)))
		if err != nil {
			return nil, err
		}
		chunk := reply.Responses[0].GetResponseRange().Kvs
		if len(chunk) == 0 {
			return nil, registry.Damaged(s, "chunk %d of record %q is missing", n, key)
		}
		value = append(value, chunk[0].Value...)
	}
	return value, nil
}
