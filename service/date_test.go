package service

import (
	"testing"
	"time"
)

func TestTheDateFollowsTheClock(t *testing.T) {
	var d dater
	noon := time.Date(2030, 3, 1, 13, 0, 0, 0, time.FixedZone("", 3600))
	for _, c := range []struct {
		later time.Duration
		want  string
	}{
		{0, "Fri, 01 Mar 2030 12:00:00 GMT"},
		{999 * time.Millisecond, "Fri, 01 Mar 2030 12:00:00 GMT"},
		{time.Second, "Fri, 01 Mar 2030 12:00:01 GMT"},
		{-time.Hour, "Fri, 01 Mar 2030 11:00:00 GMT"},
	} {
		if got := d.header(noon.Add(c.later)); got[0] != c.want {
			t.Errorf("%v after noon: %q, want %q", c.later, got, c.want)
		}
	}
}
