package debug

import (
	"context"
	"slices"

	"playhead/runner/event"
)

// Undisturbed gives a context that lasts while nothing but a task's failure could stop a host, and reports whether that would.
// Until it ends, a host may be sent a loop's items before their turns.
func (s *Session) Undisturbed() (ctx context.Context, stopsAtFailure bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.undisturbed == nil || s.undisturbed.Err() != nil {
		s.undisturbed, s.disturb = context.WithCancel(s.run.Life.Waiting())
	}
	mayStopOtherwise := slices.ContainsFunc(s.breaks, func(b *breakpoint) bool { return !b.isOutcome() || b.state == "changed" })
	if s.pace != running || len(s.held) > 0 || s.Reviewing() || mayStopOtherwise {
		s.disturb()
	}
	return s.undisturbed, len(s.breaks) > 0
}

// StopsWithoutTrouble reports whether the keyword may stop a host whose task has not failed.
func (k Keyword) StopsWithoutTrouble() bool { return k.stops(event.OK) || k.stops(event.Skipped) }
