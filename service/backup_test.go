package service_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/registry/backup"
	"example.com/berth/service/servicetest"
)

// A stalledReader takes nothing of a reply until it is told to.
type stalledReader struct {
	*httptest.ResponseRecorder
	stalled, resume chan struct{}
}

func (w stalledReader) Write(p []byte) (int, error) {
	select {
	case w.stalled <- struct{}{}:
		<-w.resume
	case <-w.resume:
	}
	return w.ResponseRecorder.Write(p)
}

func TestOneBackupRunsAtATime(t *testing.T) {
	t.Parallel()
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	first, done := stalledReader{httptest.NewRecorder(), make(chan struct{}), make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(done)
		s.Handler.ServeHTTP(first, httptest.NewRequest(http.MethodGet, s.URL+"/backup", nil))
	}()
	<-first.stalled
	s.Get("/backup").Refused(api.Overloaded, "another backup")
	close(first.resume)
	<-done
	for _, saved := range []string{first.Body.String(), s.Get("/backup").Body} {
		if _, err := backup.Verify(strings.NewReader(saved)); err != nil {
			t.Error(err)
		}
	}
}
