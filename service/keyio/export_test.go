package keyio

// Rewind makes Next start again from the first key.
func (l *List) Rewind() { l.next = 0 }
