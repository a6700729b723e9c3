package service

import (
	"errors"
	"io"
	"net/http"
	"os"
	"runtime"
	"time"

	"example.com/berth/api"
	"example.com/berth/service/internal/memory"
)

// MaxBody is the size of the largest request body.
const MaxBody = 64 << 20

// readBody reads a request's whole body, into buffer if that is large enough.
// It takes the memory on the request's lease first.
func readBody(w http.ResponseWriter, r *http.Request, buffer []byte) ([]byte, error) {
	if r.ContentLength > MaxBody {
		return nil, errBodyTooLarge
	}
	if coding := r.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		return nil, problemf(api.UnsupportedMediaType, "", "the body has the Content-Encoding %.40q; send it uncompressed", coding)
	}
	// One spare byte lets a read meet the end. A large body is admitted whole or
	// not at all. A small one gets room as it arrives, so that senders who stall
	// cannot hold the memory of small requests.
	most := int(r.ContentLength) + 1
	if r.ContentLength < 0 {
		most = MaxBody + 1
	}
	room := most
	if r.ContentLength < memory.Small {
		room = min(most, memory.Free)
	}
	lease, in := leaseOf(w), newPacedBody(w, r)
	for body, taken := buffer[:0], 0; taken < most; taken, room = room, min(2*room, most) {
		if err := lease.Take(int64(room - taken)); err != nil {
			return nil, err
		}
		if cap(body) < room {
			body = append(make([]byte, 0, room), body...)
		}
		for len(body) < room {
			n, err := in.Read(body[len(body):room])
			body = body[:len(body)+n]
			switch {
			case len(body) > MaxBody:
			case errors.Is(err, io.EOF):
				exchangeOf(w).unread = false
				return body, nil
			case errors.Is(err, os.ErrDeadlineExceeded):
				return nil, problemf(api.Timeout, "", "the body came too slowly: it fell %v behind %d KiB a second", maxLag, minRate>>10)
			case err != nil:
				return nil, invalidf("", "the body was cut off: %v", err)
			}
		}
	}
	return nil, errBodyTooLarge
}

var errBodyTooLarge = problemf(api.TooLarge, "", "the body is over the limit of %d MiB; split the request", MaxBody>>20)

// A pacedBody is a request's body that fails when the client falls behind.
type pacedBody struct {
	body       io.Reader
	controller *http.ResponseController
	pace       pace
}

func newPacedBody(w http.ResponseWriter, r *http.Request) *pacedBody {
	return &pacedBody{body: r.Body, controller: http.NewResponseController(w)}
}

func (b *pacedBody) Read(p []byte) (int, error) {
	n, err := b.pace.move(b.controller.SetReadDeadline, b.body.Read, p)
	if errors.Is(err, io.EOF) {
		// From here net/http reads on to see the client leave, and would take a
		// deadline that passes for that.
		_ = b.controller.SetReadDeadline(time.Time{})
	}
	return n, err
}

// discardBody sends a refusal on its way, then lets the client finish sending.
// Many clients read nothing until they have, and would see only a broken
// connection in place of the reason.
func discardBody(w http.ResponseWriter, r *http.Request) {
	in := newPacedBody(w, r)
	err := in.controller.Flush()
	for left := 2 * MaxBody; left > 0 && err == nil; left -= paceStep {
		_, err = io.CopyN(io.Discard, in, paceStep)
		runtime.Gosched() // Under overload there are hundreds of these, and real work comes first.
	}
}
