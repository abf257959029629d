package emit

import "playhead/runner/event"

// Masked is an event without its secrets, in the form that the log keeps.
type Masked struct {
	event.Common
	Rest *event.Event // has the other fields, if any is set
}

// Mask does the first half of Send.
func (s *Secrets) Mask(e event.Event) *Masked {
	e = s.protect(e)
	common, hasMore := e.Common()
	if !hasMore {
		return &Masked{Common: common}
	}
	(&event.Common{}).CopyTo(&e)
	return &Masked{Common: common, Rest: new(e)}
}

// Event gives the whole event.
func (m *Masked) Event() event.Event {
	var e event.Event
	if m.Rest != nil {
		e = *m.Rest
	}
	m.CopyTo(&e)
	return e
}

// Stored is the event as it may be written down.
func (m *Masked) Stored() *event.Event {
	stored := m.Event()
	stored.Unmasked = nil
	return &stored
}
