// Package etcdstore keeps a registry in etcd, for any number of servers.
//
// Under its prefix it has three kinds of key:
//
//	record:KEY              the value, or the place of its chunks
//	chunk:KEY\0LEASE/N      part of a value too large for one request
//	changed                 the keys that the last commit put, one a line
//
// Every call has a deadline, since etcd's client would wait for ever.
package etcdstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"example.com/berth/registry"
)

// timeout bounds one request. It outlasts an election at etcd's default settings.
const timeout = 3 * time.Second

// Config says how to reach a cluster.
type Config struct {
	Endpoints []string
	Prefix    string      // starts every key
	TLS       *tls.Config // nil for none, or for the system's roots with https endpoints
	User      string
	Password  string
}

// A Store is a registry.Store in an etcd cluster.
type Store struct {
	client  *clientv3.Client
	name    string
	records string // prefixes and keys, as the package comment gives them
	chunks  string
	changed string

	lastTimeout atomic.Value // gRPC's account of it, as a string
}

// Open returns a Store. It sends nothing yet, so it succeeds with the cluster down.
func Open(config Config) (*Store, error) {
	s := &Store{
		name:    fmt.Sprintf("etcd prefix %q", config.Prefix),
		records: config.Prefix + "record:",
		chunks:  config.Prefix + "chunk:",
		changed: config.Prefix + "changed",
	}
	// By default gRPC comes to wait two minutes between attempts to reconnect.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, time.Second
	options := []grpc.DialOption{
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: timeout}),
		grpc.WithChainUnaryInterceptor(s.noteTimeout),
	}
	if config.User != "" {
		options = append(options, loginOptions(config.User, config.Password)...)
	}
	var err error
	s.client, err = clientv3.New(clientv3.Config{
		Endpoints:            config.Endpoints,
		TLS:                  config.TLS,
		DialKeepAliveTime:    10 * time.Second,
		DialKeepAliveTimeout: timeout,
		Logger:               zap.NewNop(),
		DialOptions:          options,
	})
	if err != nil {
		return nil, s.failure(context.Background(), err)
	}
	return s, nil
}

func (s *Store) String() string { return s.name }

// Close ends the connections.
func (s *Store) Close() error { return s.client.Close() }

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
	case err == nil, errors.Is(err, registry.ErrConflict), errors.Is(err, registry.ErrDamaged):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, rpctypes.ErrNoSpace):
		return fmt.Errorf("%w: %s: %w; compact and defragment etcd, then disarm its alarm", registry.ErrCannotWrite, s, err)
	case errors.Is(err, context.DeadlineExceeded):
		// The deadline is this package's, so callers must not take it for their own.
		cause, _ := s.lastTimeout.Load().(string)
		return fmt.Errorf("%w: %s: no answer in time (%s)", registry.ErrUnavailable, s, cause)
	}
	return fmt.Errorf("%w: %s: %w", registry.ErrUnavailable, s, err)
}

// bounded limits a request in time, and has a member without a leader refuse it at once.
func bounded(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(clientv3.WithRequireLeader(ctx), limit)
}
