package ledger

import (
	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Verdict is how a turn ended, or a whole loop.
type Verdict struct {
	Changed, Failed, Skipped, Unreachable bool
	Ignored                               bool // its trouble does not count
}

// Trouble reports whether it failed or was unreachable, whatever is then done about that.
func (v Verdict) Trouble() bool { return v.Failed || v.Unreachable }

// countsAsChanged reports whether the recap counts it under "changed".
func (v Verdict) countsAsChanged() bool {
	return v.Changed && !v.Skipped && !v.Unreachable && (!v.Failed || v.Ignored)
}

// Status names the verdict. rescuable says that a block around the task has a rescue.
func (v Verdict) Status(rescuable bool) event.Status {
	switch {
	case v.Trouble() && v.Ignored:
		return event.Ignored
	case v.Unreachable:
		return event.Unreachable
	case v.Failed && rescuable:
		return event.Rescued
	case v.Failed:
		return event.Failed
	case v.Skipped:
		return event.Skipped
	case v.Changed:
		return event.Changed
	}
	return event.OK
}

// Effects is all that one turn does to the run. It can be written down, and applied without the task.
type Effects struct {
	Verdict Verdict
	Module  string
	Machine string // the delegate, if the module ran on one
	Hidden  bool   // no_log
	Private bool   // as in vars.Source

	Result     *templating.Dict // only if a register or a rescue can see it
	FailedTask *templating.Dict // ansible_failed_task
	Unknown    vars.Unknown     // set in a plan, in place of a Result that only the run can give

	Facts     *templating.Dict
	Gathered  bool             // the facts are setup's
	Vars      *templating.Dict // of set_fact or include_vars
	Templates bool             // Vars were read from a file, and are rendered when used
	FactsTo   string           // the delegate that receives Facts and Vars, under delegate_facts

	Notify  []string
	Join    *control.Join
	Stats   *control.Stats
	Include *Include
}

func (e *Effects) ranOnDelegate() bool {
	return e.Machine != "" && !e.Verdict.Skipped && !e.Verdict.Trouble()
}

// Include is what an include asks for, for one item.
type Include struct {
	Args   *templating.Dict
	Params *templating.Dict // the loop's variables
	Item   *event.Item
	Unsure string // in a plan, why only the run can tell whether it is included
}

// Turn is one item of a cell, or the whole of a task that does not loop.
type Turn struct {
	Item    string // tells the loop's items apart, even if the list changes; empty outside a loop
	Effects *Effects
	Event   *emit.Masked // its result event; nil in a plan
	Route   *event.Route // masked; only if a start event had it in Event's place
	Broke   bool         // break_when ended the loop here

	// Unknown says that no answer came, so that the journal must not call the turn finished.
	Unknown bool
	Sent    bool // it may have changed a machine

	// Given is a digest of the turn's inputs, or Unchecked. It is empty in a journal of format 1.
	Given string
	// Answers is what a templating.Memory noted while the turn was rendered, and LoopAnswers while its loop was.
	Answers, LoopAnswers *templating.Dict

	serial   serial
	recalled *toldEntry // in place of Event, if an earlier run did the turn
}

// Unchecked is the Given of a turn that the operator had a hand in, so that its inputs cannot be worked out again.
const Unchecked = "unchecked"

// Earlier says where a turn of the journal ran, and with what. Either may be nil.
func (t *Turn) Earlier() (*event.Route, *event.Inputs) {
	return t.recalled.Route, t.recalled.Inputs
}

// Registered gives the result that a register is to keep, unless it is unknown.
func (e *Effects) Registered(result func() *templating.Dict) any {
	if e.Unknown.From != "" {
		return e.Unknown
	}
	return result()
}
