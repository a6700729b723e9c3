package admission

import (
	"context"
	"net"
	"sync"
)

var corks = sync.Pool{New: func() any { return new([]byte) }}

type connKey struct{}

// withConn lets [Cork] find a request's connection, unless TLS lies over it.
func withConn(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// Cork sends all that write writes to the connection of ctx in one system call.
// net/http takes two for any reply over 4 KiB, and for a hundred keys the second
// costs more than locating them.
func Cork(ctx context.Context, write func() error) error {
	c, ok := ctx.Value(connKey{}).(*conn)
	if !ok {
		return write()
	}
	held := corks.Get().(*[]byte)
	defer corks.Put(held)
	*held, c.corked = (*held)[:0], held
	err := write()
	c.corked = nil
	if err == nil {
		_, err = c.Conn.Write(*held)
	}
	return err
}

func (c *conn) Write(p []byte) (int, error) {
	if c.corked == nil {
		return c.Conn.Write(p)
	}
	*c.corked = append(*c.corked, p...)
	return len(p), nil
}
