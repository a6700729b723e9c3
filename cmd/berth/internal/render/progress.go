package render

import (
	"fmt"
	"io"
	"time"
)

const (
	redrawEvery   = 200 * time.Millisecond
	progressWidth = 24
	eraseLine     = "\r\x1b[K"
)

// A Progress is a reader that shows on a terminal how much has been read. It
// shows nothing for a job that is over in a moment.
type Progress struct {
	r           io.Reader
	terminal    io.Writer
	read, total int64
	began, next time.Time
	drawn       bool
}

// NewProgress wraps r, which holds total bytes, or 0 if that is not known.
func NewProgress(r io.Reader, total int64, terminal io.Writer) *Progress {
	now := time.Now()
	return &Progress{r: r, terminal: terminal, total: total, began: now, next: now.Add(redrawEvery)}
}

func (p *Progress) Read(b []byte) (int, error) {
	n, err := p.r.Read(b)
	p.read += int64(n)
	if now := time.Now(); p.read > 0 && now.After(p.next) {
		p.next, p.drawn = now.Add(redrawEvery), true
		fmt.Fprint(p.terminal, eraseLine+p.status(now.Sub(p.began)))
	}
	return n, err
}

func (p *Progress) status(elapsed time.Duration) string {
	if p.total < p.read {
		return "Read " + size(p.read)
	}
	done := float64(p.read) / float64(p.total)
	left := time.Duration(float64(elapsed) * (1/done - 1)).Round(time.Second)
	return fmt.Sprintf("[%-*s] %3.0f%% of %s, %s left", progressWidth, bar(done, 1, progressWidth), 100*done, size(p.total), left)
}

// Erase takes the bar off the terminal.
func (p *Progress) Erase() {
	if p.drawn {
		fmt.Fprint(p.terminal, eraseLine)
	}
}
