package etcdstore

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A watch of etcd is as silent when the cluster is gone as when nothing happens.
// So after each quiet spell, Watch asks the cluster for its last commit. The
// two add up to less than timeout: by the time a write has given up, so has Watch.
const (
	quietSpell   = 500 * time.Millisecond
	pulseTimeout = 2 * time.Second
)

var errWatchLost = errors.New("the watch has fallen out of step")

// Watch implements kv.Store.
func (s *Store) Watch(ctx context.Context, changed func(keys []string) error) error {
	seen, revision, err := s.pulse(ctx)
	if err != nil {
		return err
	}
	replies, stop := s.watchFrom(ctx, revision+1)
	defer stop()
	if err := changed(nil); err != nil {
		return err
	}
	for behind := false; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case reply := <-replies:
			if reply.Err() != nil || len(reply.Events) == 0 {
				return s.failure(ctx, cmp.Or(reply.Err(), errWatchLost))
			}
			seen, behind = reply.Events[len(reply.Events)-1].Kv.ModRevision, false
			if err := s.report(ctx, reply.Events, changed); err != nil {
				return err
			}
		case <-time.After(quietSpell):
			last, _, err := s.pulse(ctx)
			if err != nil {
				return err
			}
			if last < seen || behind {
				return s.failure(ctx, errWatchLost)
			}
			behind = last > seen
		}
	}
}

// pulse returns etcd's revision at this Store's last commit, and now.
func (s *Store) pulse(ctx context.Context) (last, now int64, err error) {
	reply, err := s.repeat(ctx, pulseTimeout, nil, clientv3.OpGet(s.changed, clientv3.WithKeysOnly()))
	if err != nil {
		return 0, 0, s.failure(ctx, err)
	}
	for _, pair := range reply.Responses[0].GetResponseRange().Kvs {
		last = pair.ModRevision
	}
	return last, reply.Header.Revision, nil
}

// watchFrom watches the commits on a stream of its own, so that starting again
// can find a better member. The channel is closed if the watch ends.
func (s *Store) watchFrom(ctx context.Context, revision int64) (replies <-chan clientv3.WatchResponse, stop func()) {
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
	out := make(chan clientv3.WatchResponse)
	go func() { // the client's Watch blocks until a member answers
		defer close(out)
		watcher := clientv3.NewWatcher(s.client)
		defer watcher.Close()
		for reply := range watcher.Watch(ctx, s.changed, clientv3.WithRev(revision)) {
			select {
			case out <- reply:
			case <-ctx.Done():
			}
		}
	}()
	return out, cancel
}

func (s *Store) report(ctx context.Context, events []*clientv3.Event, changed func(keys []string) error) error {
	var keys []string
	for _, event := range events {
		if event.Type == clientv3.EventTypeDelete {
			return s.failure(ctx, errors.New("its keys have been deleted"))
		}
		keys = append(keys, strings.Fields(string(event.Kv.Value))...)
	}
	if len(keys) == 0 {
		return nil
	}
	return changed(keys)
}
