// Package etcdstore keeps a registry in etcd, for any number of servers.
//
// Under its prefix it has four kinds of key:
//
//	record:KEY         the value, or the place of its chunks
//	chunk:KEY\0ID/N    part of a value too large for one request
//	upload:KEY\0ID     when its upload began, until a record refers to it
//	changed            the keys that the last commit put, one a line
//
// Every call has a deadline, since etcd's client would wait for ever.
package etcdstore

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// Config says how to reach a cluster.
type Config struct {
	Endpoints []string
	Prefix    string      // starts every key
	TLS       *tls.Config // nil for none, or for the system's roots with https endpoints
	User      string
	Password  string
}

// A Store is a kv.Store in an etcd cluster.
type Store struct {
	client  *clientv3.Client
	name    string
	records string // prefixes and keys, as the package comment gives them
	chunks  string
	uploads string
	changed string

	lastTimeout atomic.Value // gRPC's account of it, as a string
}

// Open returns a Store. It sends nothing yet, so it succeeds with the cluster down.
func Open(config Config) (*Store, error) {
	s := &Store{
		name:    fmt.Sprintf("etcd prefix %q", config.Prefix),
		records: config.Prefix + "record:",
		chunks:  config.Prefix + "chunk:",
		uploads: config.Prefix + "upload:",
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
