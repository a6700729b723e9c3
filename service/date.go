package service

import (
	"net/http"
	"sync/atomic"
	"time"
)

// A dater formats the Date header once a second. net/http would for every
// reply, which costs more than locating a key.
type dater struct{ last atomic.Pointer[date] }

type date struct {
	second int64
	header []string // shared between replies
}

func (d *dater) header(now time.Time) []string {
	last := d.last.Load()
	if last == nil || last.second != now.Unix() {
		last = &date{now.Unix(), []string{now.UTC().Format(http.TimeFormat)}}
		d.last.Store(last)
	}
	return last.header
}
