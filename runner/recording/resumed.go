package recording

import (
	"context"

	"playhead/runner/event"
)

// RecordResumed starts a resumed run's recording, which replaces the earlier one, only once the run has really gone on.
func RecordResumed(events <-chan event.Event, o Options) <-chan event.Event {
	out := make(chan event.Event, max(cap(events), 1))
	go func() {
		defer close(out)
		var early []event.Event
		for e := range events {
			early = append(early, e)
			if e.Type != event.TypePlay {
				event.Send(context.Background(), out, &e)
				continue
			}
			r := &recorder{options: o, path: o.File}
			for _, kept := range early {
				r.write(kept)
			}
			r.flush()
			r.send(out, e)
			r.pass(events, out)
			return
		}
	}()
	return out
}
