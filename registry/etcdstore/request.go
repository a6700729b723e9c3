package etcdstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"example.com/berth/registry/kv"
)

// timeout bounds one request. It outlasts an election at etcd's default settings.
const timeout = 3 * time.Second

// once sends a transaction, which a member without a leader refuses at once.
func (s *Store) once(ctx context.Context, limit time.Duration, conditions []clientv3.Cmp, ops ...clientv3.Op) (*clientv3.TxnResponse, error) {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), limit)
	defer cancel()
	reply, err := s.client.Txn(ctx).If(conditions...).Then(ops...).Commit()
	if status.Convert(err).Message() == context.DeadlineExceeded.Error() { // the member may be first to notice
		err = context.DeadlineExceeded
	}
	return reply, err
}

// repeat sends a transaction that is safe to repeat until it is answered. Within
// the limit it so outlasts an election, and leaves a silent member for the next.
func (s *Store) repeat(ctx context.Context, limit time.Duration, conditions []clientv3.Cmp, ops ...clientv3.Op) (*clientv3.TxnResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for patience := limit / 3; ; {
		reply, err := s.once(ctx, patience, conditions, ops...)
		if errors.Is(err, context.DeadlineExceeded) {
			patience = limit
		} else if !transient(err) {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func transient(err error) bool {
	if e, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		return e.Code() == codes.Unavailable
	}
	return status.Code(err) == codes.Unavailable
}

// noteTimeout keeps what gRPC says of a call that ran out of time, such as a
// refused connection or a bad certificate. etcd's client drops it.
func (s *Store) noteTimeout(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := call(ctx, method, request, reply, conn, options...)
	if status.Code(err) == codes.DeadlineExceeded {
		s.lastTimeout.Store(strings.TrimPrefix(status.Convert(err).Message(), "latest balancer error: "))
	}
	return err
}

// failure turns an error of the client into one of the registry's.
func (s *Store) failure(ctx context.Context, err error) error {
	switch {
	case err == nil, errors.Is(err, kv.ErrConflict), errors.Is(err, kv.ErrDamaged):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, rpctypes.ErrNoSpace):
		return fmt.Errorf("%w: %s: %w; compact and defragment etcd, then disarm its alarm", kv.ErrCannotWrite, s, err)
	case errors.Is(err, context.DeadlineExceeded):
		// The deadline is this package's, so callers must not take it for their own.
		cause, _ := s.lastTimeout.Load().(string)
		return fmt.Errorf("%w: %s: no answer in time (%s)", kv.ErrUnavailable, s, cause)
	}
	return fmt.Errorf("%w: %s: %w", kv.ErrUnavailable, s, err)
}
