package transport

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/service/internal/cpu"
)

// JSON replies with a value.
func (r *Request) JSON(status int, value any) error {
	r.Reply.Header().Set("Content-Type", JSON)
	r.Reply.WriteHeader(status)
	w := &turnWriter{Request: r}
	defer w.pause()
	// An encoder streams, and ends the value with a newline.
	return json.MarshalEncode(jsontext.NewEncoder(w, json.Deterministic(true)), value)
}

// A turnWriter has a long reply encoded in turns, which it gives up while it
// waits for the client. A short reply takes none.
type turnWriter struct {
	*Request
	turn cpu.Turn
}

func (w *turnWriter) Write(p []byte) (int, error) {
	if w.Reply.holds(p) {
		return w.Reply.Write(p)
	}
	w.pause()
	n, err := w.Reply.Write(p)
	if err == nil {
		w.turn, err = w.Lease.Begin(w.Context(), w.Reply.sent > 2*holdBytes)
	}
	return n, err
}

func (w *turnWriter) pause() {
	if w.turn != nil {
		w.turn.Pause()
	}
}
