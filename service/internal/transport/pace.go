package transport

import "time"

const (
	maxLag   = 10 * time.Second
	minRate  = 256 << 10 // bytes a second
	paceStep = 256 << 10 // the most bytes to write under one deadline
)

// A pace cuts off a client that falls maxLag behind minRate while it sends a
// body or reads a reply, as it holds memory that others need. One fixed timeout
// would have to be long enough for the largest request. Only time spent waiting
// for the client counts, and being ahead earns it nothing.
type pace struct {
	lag time.Duration
}

// move calls a Read or a Write under the deadline that the client has left.
func (p *pace) move(setDeadline func(time.Time) error, transfer func([]byte) (int, error), data []byte) (int, error) {
	start := time.Now()
	_ = setDeadline(start.Add(maxLag - p.lag)) // Not every ResponseWriter has deadlines.
	n, err := transfer(data)
	p.lag = max(0, p.lag+time.Since(start)-time.Duration(n)*time.Second/minRate)
	return n, err
}
