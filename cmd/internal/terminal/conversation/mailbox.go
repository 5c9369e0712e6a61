package conversation

import "sync"

// A mailbox takes functions from any goroutine, without blocking, for the screen's own to call in order.
type mailbox struct {
	arrived chan struct{}

	mu      sync.Mutex
	waiting []func()
}

func newMailbox() *mailbox { return &mailbox{arrived: make(chan struct{}, 1)} }

func (m *mailbox) post(f func()) {
	m.mu.Lock()
	m.waiting = append(m.waiting, f)
	m.mu.Unlock()
	select {
	case m.arrived <- struct{}{}:
	default:
	}
}

// deliver calls all that has been posted.
func (m *mailbox) deliver() {
	m.mu.Lock()
	waiting := m.waiting
	m.waiting = nil
	m.mu.Unlock()
	for _, f := range waiting {
		f()
	}
}
