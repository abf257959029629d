package ledger

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/templating"
)

// Record is what the journal has of one cell. A nil one has nothing.
type Record struct {
	serial      serial
	only        recordedTurn // of a task that does not loop; most do not, and a map for each would double a resume's memory
	items       map[string]recordedTurn
	order       []string // of the turns, once the cell has ended
	looped      bool
	summary     *event.Event
	loopAnswers *templating.Dict
	forgiven    bool // by clear_host_errors
	recent      bool // this process wrote it
	outdated    bool // see Ledger.Outdate
}

type recordedTurn struct {
	turn  *Turn
	final bool // its host left the run by it
	held  bool // it failed, and was still waiting at a stop
}

func (r *Record) get(item string) recordedTurn {
	if item == "" {
		return r.only
	}
	return r.items[item]
}

// set takes the turn away if t is empty.
func (r *Record) set(item string, t recordedTurn) {
	switch {
	case item == "":
		r.only = t
	case t.turn == nil:
		delete(r.items, item)
	default:
		put(&r.items, item, t)
	}
}

// each yields every turn that the record has, in no order.
func (r *Record) each(yield func(*Turn) bool) {
	if r.only.turn != nil && !yield(r.only.turn) {
		return
	}
	for _, t := range r.items {
		if !yield(t.turn) {
			return
		}
	}
}

// troubled reports whether any of its turns failed, whatever a rescue then made of that.
func (r *Record) troubled() bool {
	for t := range r.each {
		if v := t.Effects.Verdict; v.Trouble() && !v.Ignored {
			return true
		}
	}
	return false
}

// failed reports whether the cell's host left the run by it.
func (r *Record) failed() bool {
	return !r.forgiven && slices.ContainsFunc(r.order, r.isToRedo)
}

// isToRedo also takes a failure that a rescue would have taken, if the operator has moved the run away from its stop.
func (r *Record) isToRedo(item string) bool {
	return r.get(item).final || r.recent && r.get(item).held
}

// Finished reports whether the cell is not to be done again when the run is resumed.
func (r *Record) Finished() bool { return r != nil && r.order != nil && !r.failed() }

// counts is Finished, but for a failure that this process has seen count: only a resume tries that again.
func (r *Record) counts() bool {
	if r == nil || r.order == nil {
		return false
	}
	return !r.failed() || r.recent && !slices.ContainsFunc(r.order, func(item string) bool { return r.get(item).held })
}

// Turn gives an item, or with "" the whole of a task that does not loop, unless it is to be done again.
func (r *Record) Turn(item string) *Turn {
	if r == nil || r.isToRedo(item) && !r.forgiven {
		return nil
	}
	return r.get(item).turn
}

// Turns lists the turns of a cell that has ended.
func (r *Record) Turns() []*Turn {
	return lists.Map(r.order, func(item string) *Turn { return r.get(item).turn })
}

// LoopAnswers is Turn.LoopAnswers, from the last time that the cell's loop was worked out.
func (r *Record) LoopAnswers() *templating.Dict {
	if r == nil {
		return nil
	}
	return r.loopAnswers
}

// Ran reports whether any of the cell's turns was not skipped.
func (r *Record) Ran() bool {
	if r == nil {
		return false
	}
	for t := range r.each {
		if !t.Effects.Verdict.Skipped {
			return true
		}
	}
	return false
}

// Recent reports whether this process wrote the record.
func (r *Record) Recent() bool { return r.recent }

// Checkable reports whether the journal knows the inputs of all the turns of a cell that has ended.
func (r *Record) Checkable() bool {
	return !slices.ContainsFunc(r.Turns(), func(t *Turn) bool { return t.Given == "" || t.Given == Unchecked && t.Item == "" })
}
