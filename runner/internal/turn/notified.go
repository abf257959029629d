package turn

import "playhead/runner/event"

// handlersFor lists the handlers that some notified names reach, so that no reader of events has to match them again.
func (s *HostTask) handlersFor(names []string) (handlers []event.Handler) {
	for _, name := range names {
		for _, n := range s.Task.Play().Handlers.Matching(name) {
			handlers = append(handlers, event.Handler{Name: n.Qualify(n.Title()), Pos: s.stream().Place(n.Pos)})
		}
	}
	return handlers
}
