package ledger

import (
	"slices"

	"playhead/runner/internal/playbook"
)

// notice is a name that a host has notified. It is matched to handlers only at a flush, since an include may yet
// bring more of them.
type notice struct {
	name string
	by   serial
}

// Notify notes that a cell's host has notified a name.
func (l *Ledger) Notify(c *Cell, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := c.Host
	h.notices = slices.DeleteFunc(h.notices, func(n notice) bool { return n.name == name })
	h.notices = append(h.notices, notice{name, c.serial})
}

// MatchNotices turns the names that a host has notified into handlers that it is owed, and reports whether it is owed any.
func (l *Ledger) MatchNotices(h *Host, answering func(name string) []*playbook.Node) bool {
	l.mu.Lock()
	notices := h.notices
	h.notices = nil
	l.mu.Unlock()
	for _, n := range notices {
		handlers := answering(n.name) // it renders, so not under the lock
		l.mu.Lock()
		for _, handler := range handlers {
			put(&h.owed, handler, max(n.by, h.owed[handler]))
		}
		l.mu.Unlock()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(h.owed) > 0
}

// Owed gives those of some hosts that are owed a handler.
func (l *Ledger) Owed(hosts []*Host, handler *playbook.Node) []*Host {
	l.mu.Lock()
	defer l.mu.Unlock()
	var owed []*Host
	for _, h := range hosts {
		if _, ok := h.owed[handler]; ok {
			owed = append(owed, h)
		}
	}
	return owed
}

// Pay strikes a handler off for hosts that are about to run it, and gives the moment of its latest notification.
func (l *Ledger) Pay(hosts []*Host, handler *playbook.Node) Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	var latest Mark
	for _, h := range hosts {
		latest.after = max(latest.after, h.owed[handler])
		delete(h.owed, handler)
	}
	return latest
}

// OweAgain gives back a handler that a host did not get to the end of.
func (l *Ledger) OweAgain(h *Host, handler *playbook.Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	put(&h.owed, handler, 0)
}
