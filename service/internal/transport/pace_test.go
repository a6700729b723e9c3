package transport

import (
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestPaceCutsOffOnlyThoseWhoFallBehind(t *testing.T) {
	const minute = time.Minute
	for name, client := range map[string]struct {
		head, step int           // the bytes of its first transfer, and of each later one
		every      time.Duration // how long each later one takes
		lasts      time.Duration
	}{
		"keeps up":                {0, minRate, time.Second, minute},
		"comes in bursts":         {0, 6 * minRate, 6 * time.Second, minute},
		"half the rate":           {0, minRate / 2, time.Second, 19500 * time.Millisecond},
		"stops":                   {0, 0, time.Hour, maxLag},
		"stops after a fast rush": {60 << 20, 0, time.Hour, maxLag},
	} {
		synctest.Test(t, func(t *testing.T) {
			var deadline time.Time
			setDeadline := func(d time.Time) error { deadline = d; return nil }
			transfer := func([]byte) (int, error) {
				if left := time.Until(deadline); left < client.every {
					time.Sleep(left)
					return 0, os.ErrDeadlineExceeded
				}
				time.Sleep(client.every)
				return client.step, nil
			}
			var p pace
			start := time.Now()
			_, err := p.move(setDeadline, func([]byte) (int, error) { return client.head, nil }, nil)
			for err == nil && time.Since(start) < minute {
				_, err = p.move(setDeadline, transfer, nil)
			}
			if got := time.Since(start); got != client.lasts {
				t.Errorf("%s: it lasted %v, want %v", name, got, client.lasts)
			}
		})
	}
}
