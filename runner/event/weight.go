package event

import (
	"context"
	"time"
)

// IsHeavy reports whether an event is too large to queue behind others.
func (e *Event) IsHeavy() bool { return e.Weight() > 256<<10 }

// Weight counts the bytes of the fields that can be large.
func (e *Event) Weight() int {
	weight := len(e.Result) + len(e.Text)
	if e.Detail != nil {
		weight += len(e.Detail.Diff) + len(e.Detail.Kept)
	}
	if e.Inputs != nil {
		weight += len(e.Inputs.Args)
	}
	if e.Unmasked != nil {
		weight += e.Unmasked.Weight()
	}
	return weight
}

// Send puts an event into a channel, and reports false if ctx ends first. A heavy event goes alone, and is waited for until it
// is taken, so that a slow reader does not make such events pile up.
func Send(ctx context.Context, out chan<- Event, e *Event) bool {
	if e.IsHeavy() {
		if !awaitEmpty(ctx, out) {
			return false
		}
		defer awaitEmpty(ctx, out)
	}
	select {
	case out <- *e: // much quicker than the select below
		return true
	default:
	}
	select {
	case out <- *e:
		return true
	case <-ctx.Done():
		return false
	}
}

func awaitEmpty(ctx context.Context, out chan<- Event) bool {
	for len(out) > 0 {
		if ctx.Err() != nil {
			return false
		}
		time.Sleep(5 * time.Millisecond)
	}
	return true
}
