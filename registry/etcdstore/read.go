package etcdstore

import (
	"context"
	"errors"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"example.com/berth/registry/kv"
)

// Read implements kv.Store.
func (s *Store) Read(ctx context.Context, ranges ...kv.Range) ([][]kv.Entry, error) {
	for {
		found, err := s.read(ctx, ranges)
		if !errors.Is(err, rpctypes.ErrCompacted) { // which can come between a record and its chunks
			return found, s.failure(ctx, err)
		}
	}
}

func (s *Store) read(ctx context.Context, ranges []kv.Range) ([][]kv.Entry, error) {
	gets := make([]clientv3.Op, len(ranges))
	for i, r := range ranges {
		gets[i] = clientv3.OpGet(s.records+r.From, clientv3.WithRange(s.records+r.To), clientv3.WithLimit(int64(r.Limit)))
	}
	reply, err := s.repeat(ctx, timeout, nil, gets...)
	if err != nil {
		return nil, err
	}
	found := make([][]kv.Entry, len(ranges))
	for i, response := range reply.Responses {
		for _, pair := range response.GetResponseRange().Kvs {
			key := strings.TrimPrefix(string(pair.Key), s.records)
			value, err := s.value(ctx, key, pair.Value, reply.Header.Revision)
			if err != nil {
				return nil, err
			}
			found[i] = append(found[i], kv.Entry{Key: key, Value: value})
		}
	}
	return found, nil
}
