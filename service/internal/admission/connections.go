package admission

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// connectionBytes is what a connection holds: two goroutines and their buffers.
	connectionBytes = 24 << 10
	// headerBytes is what a byte of a request's URL and headers holds once parsed.
	headerBytes = 4
	// longHeaders is the size from which they make a request large.
	longHeaders = 24 << 10
	// firstRequest is how long a new connection is safe from being closed for another.
	firstRequest = time.Second
)

// MaxConnections returns how many connections fit in half of the budget.
func (b *Budget) MaxConnections() int64 { return b.limit / 2 / connectionBytes }

// Connections returns how many are open.
func (b *Budget) Connections() int64 { return b.connections.Load() }

// Limit returns a listener for the server, under any TLS, whose connections
// and their headers are counted in the budget. At [Budget.MaxConnections], a new
// connection takes the place of the longest idle, or waits until there is one.
func (b *Budget) Limit(server *http.Server, inner net.Listener) net.Listener {
	l := &listener{Listener: inner, budget: b, open: map[*conn]struct{}{}}
	l.ctx, l.stop = context.WithCancel(context.Background())
	server.ConnState, server.ConnContext = l.changed, withConn
	return l
}

type listener struct {
	net.Listener
	budget *Budget
	ctx    context.Context
	stop   context.CancelFunc

	mu   sync.Mutex
	open map[*conn]struct{}
}

func (l *listener) Close() error {
	l.stop()
	return l.Listener.Close()
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, headers: l.budget.Lease(l.ctx)}
	for !l.add(c) {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-l.ctx.Done():
			_ = inner.Close() // Nothing was said on it.
			return nil, net.ErrClosed
		}
	}
	return c, nil
}

// add counts a connection, if there is room or an idle one can make it.
func (l *listener) add(c *conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if int64(len(l.open)) >= l.budget.MaxConnections() {
		var idlest *conn
		since := time.Now().UnixNano()
		for other := range l.open {
			if idle := other.idleSince.Load(); idle != 0 && idle < since {
				idlest, since = other, idle
			}
		}
		if idlest == nil {
			return false
		}
		delete(l.open, idlest)
		_ = idlest.Close() // It owes no reply.
	}
	c.idleSince.Store(time.Now().Add(firstRequest).UnixNano())
	l.open[c] = struct{}{}
	l.budget.connections.Store(int64(len(l.open)))
	return true
}

// changed is called on a connection's own goroutine. A connection is active from
// the end of a request's headers to the end of its reply.
func (l *listener) changed(inner net.Conn, state http.ConnState) {
	if secure, ok := inner.(*tls.Conn); ok {
		inner = secure.NetConn()
	}
	switch c := inner.(*conn); state {
	case http.StateActive:
		c.idleSince.Store(0)
	case http.StateIdle:
		c.headers.Release()
		c.idleSince.Store(time.Now().UnixNano())
	case http.StateClosed, http.StateHijacked:
		l.mu.Lock()
		delete(l.open, c)
		l.budget.connections.Store(int64(len(l.open)))
		l.mu.Unlock()
		c.headers.Release()
		l.budget.add(0) // for those who wait for its room
	case http.StateNew:
	}
}

type conn struct {
	net.Conn
	idleSince atomic.Int64 // 0 while it is active
	headers   Lease
	corked    *[]byte
}

// Read takes the memory for headers as they arrive. No handler is there yet to
// answer 503, so without the memory the connection is closed.
func (c *conn) Read(p []byte) (int, error) {
	if c.idleSince.Load() == 0 {
		return c.Conn.Read(p)
	}
	n, err := c.Conn.Read(p)
	var later int64
	if c.headers.total > headerBytes*longHeaders {
		later = Small
	}
	if refusal := c.headers.TakePart(headerBytes*int64(n), later); refusal != nil {
		return 0, &net.OpError{Op: "read", Err: refusal}
	}
	return n, err
}

// CloseWrite lets net/http send a last reply whole before it closes.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
