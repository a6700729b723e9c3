package etcdstore

import (
	"context"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"example.com/berth/registry/kv"
)

// Commit implements kv.Store.
func (s *Store) Commit(ctx context.Context, txn kv.Txn) error {
	return s.failure(ctx, s.commit(ctx, txn))
}

func (s *Store) commit(ctx context.Context, txn kv.Txn) error {
	var ops []clientv3.Op
	for _, r := range txn.Delete {
		for _, kind := range []string{s.records, s.chunks, s.uploads} {
			ops = append(ops, clientv3.OpDelete(kind+r.From, clientv3.WithRange(kind+r.To)))
		}
	}

	limit, conditions, large := timeout, s.conditions(txn.If), oversized(txn)
	keys := make([]string, len(txn.Put))
	for i, e := range txn.Put {
		keys[i] = e.Key
		if !slices.Contains(large, e.Key) {
			ops = append(ops, clientv3.OpPut(s.records+e.Key, inline+string(e.Value)))
			continue
		}
		u, err := s.newUpload(ctx, e.Key)
		if err != nil {
			return err
		}
		defer u.discard(ctx)
		adopt, err := u.send(ctx, e.Value)
		if err != nil {
			return err
		}
		limit, conditions, ops = chunkTimeout, append(conditions, u.open()), append(ops, adopt...)
	}
	if len(ops) > 0 {
		ops = append(ops, clientv3.OpPut(s.changed, strings.Join(keys, "\n")))
	}

	reply, err := s.once(ctx, limit, conditions, ops...)
	if err == nil && !reply.Succeeded {
		return kv.ErrConflict
	}
	return err
}

func (s *Store) conditions(wanted []kv.Entry) []clientv3.Cmp {
	conditions := make([]clientv3.Cmp, len(wanted))
	for i, e := range wanted {
		if e.Value == nil {
			conditions[i] = clientv3.Compare(clientv3.CreateRevision(s.records+e.Key), "=", 0)
		} else {
			conditions[i] = clientv3.Compare(clientv3.Value(s.records+e.Key), "=", inline+string(e.Value))
		}
	}
	return conditions
}

// oversized returns the keys of the values without which txn fits in one request.
func oversized(txn kv.Txn) (keys []string) {
	total := 0
	for _, e := range slices.Concat(txn.If, txn.Put) {
		total += len(e.Value)
	}
	for _, e := range slices.SortedFunc(slices.Values(txn.Put), func(a, b kv.Entry) int { return len(b.Value) - len(a.Value) }) {
		if total > kv.BatchBytes {
			keys, total = append(keys, e.Key), total-len(e.Value)
		}
	}
	return keys
}
