package service

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"time"

	"example.com/berth/service/internal/memory"
)

// An exchange is the http.ResponseWriter that every handler gets. It carries
// what belongs to one request, in one allocation.
type exchange struct {
	http.ResponseWriter
	query   url.Values   // checked against the contract; reused once the handler returns
	lease   memory.Lease // released when the handler returns
	meter   *meter
	status  int  // 0 until the reply has begun
	unread  bool // the request has a body, which has not been read to its end
	written int
	pace    pace
}

func exchangeOf(w http.ResponseWriter) *exchange { return w.(*exchange) }

// leaseOf returns the lease on which a handler takes memory before it allocates.
func leaseOf(w http.ResponseWriter) *memory.Lease { return &exchangeOf(w).lease }

// Unwrap serves http.ResponseController.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) WriteHeader(status int) {
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

// bufferedBytes is how much of a reply net/http holds until the handler is done.
// Writing that cannot block, so a short reply is spared the cost of a deadline.
const bufferedBytes = 2 << 10

// Write fails when the client falls behind, as [pace] describes.
func (x *exchange) Write(p []byte) (written int, err error) {
	if x.status == 0 {
		x.status = http.StatusOK
	}
	if x.written += len(p); x.written <= bufferedBytes {
		return x.ResponseWriter.Write(p)
	}
	controller := http.NewResponseController(x.ResponseWriter)
	for len(p) > 0 && err == nil {
		var n int
		n, err = x.pace.move(controller.SetWriteDeadline, x.ResponseWriter.Write, p[:min(len(p), paceStep)])
		written, p = written+n, p[n:]
	}
	return written, err
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{ResponseWriter: w, lease: s.memory.Lease(r.Context()), meter: s.metrics.unrouted, unread: r.ContentLength != 0}
	if x.unread {
		// net/http would wait for ever to skip a body that no handler reads.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(maxLag))
	}
	s.serve(x, r)
	if x.status >= http.StatusBadRequest && x.unread {
		discardBody(w, r)
	}
}

func (s *Server) serve(x *exchange, r *http.Request) {
	start := time.Now()
	defer s.finish(x, r, start)
	defer func() {
		if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too.
			panic(cause)
		} else if cause != nil {
			s.log.Error("panic", "operation", x.meter.operation, "stack", string(debug.Stack()))
			s.fail(x, r, fmt.Errorf("panic: %v", cause))
		}
	}()
	if err := s.gate.checkOrigin(r); err != nil {
		s.fail(x, r, err)
		return
	}
	if r.URL.Path == "/locate" && r.Method == http.MethodGet {
		x.Header()["Date"] = s.dater.header(start)
		s.shortcut.ServeHTTP(x, r)
		return
	}
	s.router.ServeHTTP(x, r)
}

func (s *Server) finish(x *exchange, r *http.Request, start time.Time) {
	x.lease.Release()
	if x.status == 0 {
		x.status = http.StatusOK
	}
	elapsed := time.Since(start)
	x.meter.record(x.status, elapsed)
	if s.log.Enabled(r.Context(), slog.LevelDebug) {
		s.log.Debug("request", "operation", x.meter.operation, "status", x.status, "elapsed", elapsed, "client", r.RemoteAddr)
	}
}
