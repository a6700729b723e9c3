package etcdstore

import (
	"context"
	"errors"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"example.com/berth/registry"
)

// Read implements registry.Store.
func (s *Store) Read(ctx context.Context, ranges ...registry.Range) ([][]registry.Entry, error) {
	for {
		found, err := s.read(ctx, ranges)
		if !errors.Is(err, rpctypes.ErrCompacted) { // which can come between a record and its chunks
			return found, s.failure(ctx, err)
		}
	}
}

func (s *Store) read(ctx context.Context, ranges []registry.Range) ([][]registry.Entry, error) {
	gets := make([]clientv3.Op, len(ranges))
	for i, r := range ranges {
		gets[i] = clientv3.OpGet(s.records+r.From, clientv3.WithRange(s.records+r.To), clientv3.WithLimit(int64(r.Limit)))
	}
	reply, err := s.repeat(ctx, timeout, nil, gets...)
	if err != nil {
		return nil, err
	}
	found := make([][]registry.Entry, len(ranges))
	for i, response := range reply.Responses {
		for _, kv := range response.GetResponseRange().Kvs {
			key := strings.TrimPrefix(string(kv.Key), s.records)
			value, err := s.value(ctx, key, kv.Value, reply.Header.Revision)
			if err != nil {
				return nil, err
			}
			found[i] = append(found[i], registry.Entry{Key: key, Value: value})
		}
	}
	return found, nil
}
