package ledger

import (
	"maps"
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/runner/lib/lists"
)

// notification is a name that a host has notified. It is matched to handlers only at a flush, since an include may yet
// bring more of them.
type notification struct {
	name string
	by   serial
}

// Notify notes that some hosts have notified a name at a cell.
func (l *Ledger) Notify(c *Cell, name string, hosts []*Host) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range hosts {
		h.notify(notification{name, c.serial})
	}
}

func (h *Host) notify(fresh notification) {
	if i := slices.IndexFunc(h.notifications, func(n notification) bool { return n.name == fresh.name }); i >= 0 {
		fresh.by = max(fresh.by, h.notifications[i].by)
		h.notifications = slices.Delete(h.notifications, i, i+1)
	}
	h.notifications = append(h.notifications, fresh)
}

// Owed gives the names that a host has notified since its last flush, and the handlers that a flush has yet to run for it.
func (l *Ledger) Owed(h *Host) (names []string, handlers []*playbook.Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, n := range h.notifications {
		names = append(names, n.name)
	}
	return names, slices.Collect(maps.Keys(h.pending))
}

// HasPendingHandlers turns the names that a host has notified into handlers that it is owed, and reports whether it is owed any.
func (l *Ledger) HasPendingHandlers(h *Host, answering func(name string) []*playbook.Node) bool {
	l.mu.Lock()
	notices := h.notifications
	h.notifications = nil
	l.mu.Unlock()
	for _, n := range notices {
		handlers := answering(n.name) // it renders, so not under the lock
		l.mu.Lock()
		for _, handler := range handlers {
			put(&h.pending, handler, max(n.by, h.pending[handler]))
		}
		l.mu.Unlock()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(h.pending) > 0
}

// Waiting reports whether a host has notified anything since its last flush, and whether a flush has left it a handler.
func (l *Ledger) Waiting(h *Host) (notified, leftOver bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(h.notifications) > 0, len(h.pending) > 0
}

// Pending gives those of some hosts that are owed a handler.
func (l *Ledger) Pending(hosts []*Host, handler *playbook.Node) []*Host {
	l.mu.Lock()
	defer l.mu.Unlock()
	return lists.Filter(hosts, func(h *Host) bool {
		_, isOwed := h.pending[handler]
		return isOwed
	})
}

// TakeHandler strikes a handler off for hosts that are about to run it, and gives the moment of each one's latest notification.
func (l *Ledger) TakeHandler(hosts []*Host, handler *playbook.Node) Marks {
	l.mu.Lock()
	defer l.mu.Unlock()
	notified := make(Marks, len(hosts))
	for _, h := range hosts {
		notified[h] = Mark{h.pending[handler]}
		delete(h.pending, handler)
	}
	return notified
}

// ReturnHandler gives back a handler that a host did not get to the end of.
func (l *Ledger) ReturnHandler(h *Host, handler *playbook.Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	put(&h.pending, handler, 0)
}

// SavePending gives a function that makes the handlers which are pending for a host now pending again.
func (l *Ledger) SavePending(h *Host) (restore func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	notifications, pending := slices.Clone(h.notifications), maps.Clone(h.pending)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		h.notifications = append(notifications, h.notifications...)
		for handler, notified := range pending {
			put(&h.pending, handler, notified)
		}
	}
}
