package recording

import (
	"context"

	"playhead/runner/event"
)

// RecordResumed starts a resumed run's recording, which replaces the earlier one, only once the run has really gone on.
func RecordResumed(events <-chan event.Event, o Options) <-chan event.Event {
	out := make(chan event.Event, cap(events))
	go func() {
		defer close(out)
		var early []event.Event
		for e := range events {
			early = append(early, e)
			if e.Type == event.TypePlay {
				break
			}
			event.Send(context.Background(), out, &e)
		}
		if len(early) == 0 || early[len(early)-1].Type != event.TypePlay {
			return
		}
		first := early[len(early)-1].Seq
		for e := range Record(joined(early, events), o) {
			if e.Seq == 0 || e.Seq >= first {
				event.Send(context.Background(), out, &e)
			}
		}
	}()
	return out
}

func joined(early []event.Event, rest <-chan event.Event) <-chan event.Event {
	out := make(chan event.Event, cap(rest))
	go func() {
		defer close(out)
		for _, e := range early {
			event.Send(context.Background(), out, &e)
		}
		for e := range rest {
			event.Send(context.Background(), out, &e)
		}
	}()
	return out
}
