// Package follow locates keys inside your own process, on the active version of
// a set that a Berth server keeps.
//
// A [Follower] fetches the set, compiles it with package placement, and holds a
// request open to hear of the next activation. It takes a version only if the
// checksum that it computes is the server's, so the two give the same owners.
// Whatever goes wrong, it keeps answering from the last good version and tries
// again; [Follower.Err] says when that is so.
package follow

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"example.com/berth/api"
	"example.com/berth/service/placement"
)

// What [Follower.Err] can wrap, besides a network's error and an [*api.Problem].
// A deleted set gives [api.NotFound].
var (
	ErrChecksum = errors.New("this program would place keys differently from the server")
	ErrBehind   = errors.New("the server may not know of the latest activation")
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
	startTries   = 5
)

// Config says what to follow. Only Server and Set are required.
type Config struct {
	Server string // such as "http://localhost:7654"
	Set    string
	Token  string // the read token will do

	// HTTP replaces the default client, as for a private certificate authority.
	// A Timeout on it must be over a minute.
	HTTP *http.Client

	// OnChange is called when after has replaced before as the current snapshot.
	// Activations in quick succession may arrive as one.
	//
	// It and OnError run on the Follower's one goroutine, which waits for them.
	// They must not call Close.
	OnChange func(before, after *Snapshot)
	// OnError is called for each failed attempt to reach the latest version.
	OnError func(error)
}

// A Snapshot is one version of a set, ready for lookups. It never changes. An
// owner is an index into its own topology, so use one snapshot both to locate a
// key and to name its owners.
type Snapshot struct {
	*placement.Lookup
	Version  int64
	Revision int64

	activated time.Time
}

// A Follower tracks the active version of one set. It is safe for concurrent use.
type Follower struct {
	config  Config
	client  *api.ClientWithResponses
	own     *http.Transport // unused if the caller gave a client, whose connections are not ours to close
	current atomic.Pointer[Snapshot]
	failure atomic.Pointer[error]
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start fetches the set's active version, then follows it until [Follower.Close].
// The context bounds only that first fetch, which is tried a few times unless
// the server refuses it.
func Start(ctx context.Context, config Config) (*Follower, error) {
	if config.Set == "" {
		return nil, errors.New("no set to follow: Config.Set is empty")
	}
	own := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if config.HTTP == nil {
		config.HTTP = &http.Client{Transport: own}
	}
	client, err := api.Connect(config.Server, config.Token, api.WithHTTPClient(config.HTTP))
	if err != nil {
		return nil, err
	}
	f := &Follower{config: config, client: client, own: own, stopped: make(chan struct{})}
	_, err = backoff.Retry(ctx, func() (*Snapshot, error) {
		err := f.update(ctx)
		if first := f.Current(); first != nil {
			return first, nil
		}
		if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Status < http.StatusInternalServerError {
			return nil, backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(newPauses()), backoff.WithMaxTries(startTries))
	if err != nil {
		return nil, err
	}
	ctx, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	go f.run(ctx)
	return f, nil
}

// Current returns the last good version, which is never nil. It costs one atomic
// load, so call it for each request or batch instead of keeping the result.
func (f *Follower) Current() *Snapshot { return f.current.Load() }

// Err says why [Follower.Current] may be out of date. It is nil again as soon as
// an attempt succeeds.
func (f *Follower) Err() error {
	if err := f.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close stops following, and returns once no callback runs. Current goes on
// returning the last version.
func (f *Follower) Close() {
	f.stop()
	<-f.stopped
	f.own.CloseIdleConnections()
}

func (f *Follower) run(ctx context.Context) {
	defer close(f.stopped)
	pauses := newPauses()
	for ctx.Err() == nil {
		before := f.Current()
		err := f.update(ctx)
		after := f.Current()
		if after != before && f.config.OnChange != nil {
			f.config.OnChange(before, after)
		}
		if err == nil {
			pauses.Reset()
		} else if f.config.OnError != nil && ctx.Err() == nil {
			f.config.OnError(err)
		}
		// Pausing without news too keeps a server that will not wait from being flooded.
		if err != nil || after == before {
			select {
			case <-ctx.Done():
			case <-time.After(pauses.NextBackOff()):
			}
		}
	}
}

// update makes one attempt, and records how it went.
func (f *Follower) update(ctx context.Context) error {
	err := f.catchUp(ctx)
	if err == nil {
		f.failure.Store(nil)
		return nil
	}
	// A new connection lets a load balancer choose another replica.
	f.own.CloseIdleConnections()
	err = fmt.Errorf("following the set %q: %w", f.config.Set, err)
	if !errors.Is(ctx.Err(), context.Canceled) { // Being closed is no failure.
		f.failure.Store(&err)
	}
	return err
}

// newPauses returns pauses that double, with jitter, so that a server that comes
// back does not meet all its followers at once.
func newPauses() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.5}
}
