package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// maxSilence is how long a server may be silent, before its reply or in the middle
// of it, so that a pipeline never hangs on one.
const maxSilence = 2 * time.Minute

var errSilent = errors.New("the server has sent nothing for 2 minutes")

// A timeoutTransport gives up on a silent server.
type timeoutTransport struct{ next http.RoundTripper }

func (t timeoutTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer timer.Stop()
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	response.Body = timeoutBody{response.Body, timer, cancel}
	return response, nil
}

type timeoutBody struct {
	io.ReadCloser
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// Read counts only the time that it waits, and not what the caller does in between.
func (b timeoutBody) Read(p []byte) (int, error) {
	b.timer.Reset(maxSilence)
	defer b.timer.Stop()
	return b.ReadCloser.Read(p)
}

func (b timeoutBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
