package ledger

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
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
	Route   *event.Route // masked; only if a start event had it in Told's place
	Broke   bool         // break_when ended the loop here

	// Unknown says that no answer came, so that the journal must not call the turn finished.
	Unknown bool
	Sent    bool // it may have changed a machine

	// Given is a digest of the turn's inputs, or Unchecked. It is empty in a journal of format 1.
	Given string
	// Answers is what a templating.Memory noted while the turn was rendered, and LoopAnswers while its loop was.
	Answers, LoopAnswers *templating.Dict

	serial   serial
	recalled *toldEntry // in place of Told, if an earlier run did the turn
}

// Unchecked is the Given of a turn that the operator had a hand in, so that its inputs cannot be worked out again.
const Unchecked = "unchecked"

// Earlier says where a turn of the journal ran, and with what. Either may be nil.
func (t *Turn) Earlier() (*event.Route, *event.Inputs) {
	return t.recalled.Route, t.recalled.Inputs
}

// CellID names a cell in the journal.
type CellID struct {
	Step event.StepKey
	Host string
}

// Cell is one host's work on one task.
type Cell struct {
	Host  *Host
	Step  event.StepKey
	Row   int
	Title string
	Node  *playbook.Node

	// Slow says that a turn takes time, so each is written to the journal as it ends.
	Slow bool
	// Buffered keeps the cell's events back until Finish, so that quick cells are reported in the order of the play.
	Buffered bool

	// Unsure says, in a plan, why the cell's effects on the rest of the run may not come about.
	Unsure string

	Turns      []*Turn
	Looped     bool
	Unfinished bool // a stop cut it short
	Dropped    bool // the operator took its host out of the run

	serial   serial
	posted   int // how many of Turns have been told
	recalled *Record
	replaces serial // of the record that it is done again in place of
}

// ID names the cell in the journal.
func (c *Cell) ID() CellID { return CellID{c.Step, c.Host.Name} }

// Earlier reports whether the whole cell was done before the run was resumed.
func (c *Cell) Earlier() bool { return c.recalled != nil }

// Total is the verdict on the whole cell.
func (c *Cell) Total() Verdict {
	if !c.Looped {
		return c.Turns[0].Effects.Verdict
	}
	total := Verdict{Skipped: true, Ignored: true}
	for _, t := range c.Turns {
		v := t.Effects.Verdict
		total.Changed = total.Changed || v.Changed
		total.Failed = total.Failed || v.Failed
		total.Unreachable = total.Unreachable || v.Unreachable
		total.Skipped = total.Skipped && v.Skipped
		total.Ignored = total.Ignored && (v.Ignored || !v.Trouble())
	}
	return total
}

// Status names the whole cell.
func (c *Cell) Status() event.Status { return c.Total().Status(c.rescuable()) }

func (c *Cell) rescuable() bool { return c.Host.Position.Rescuable() && !c.Dropped }

// Fails reports whether the cell has trouble that is not ignored.
func (c *Cell) Fails() bool {
	total := c.Total()
	return total.Trouble() && !total.Ignored
}

// Result is the cell as register keeps it.
func (c *Cell) Result() *templating.Dict {
	if !c.Looped {
		return c.Turns[0].Effects.Result
	}
	results := make([]any, len(c.Turns))
	for i, t := range c.Turns {
		results[i] = t.Effects.Result
	}
	total := c.Total()
	result := templating.DictOf("results", results, "skipped", total.Skipped, "msg", LoopMessage(total), "changed", total.Changed)
	switch {
	case total.Unreachable:
		result.Set("unreachable", true)
	case total.Failed:
		result.Set("failed", true)
	}
	liftMessages(result, results, "warnings")
	liftMessages(result, results, "deprecations")
	return result
}

// liftMessages moves a list from the results of a loop's items to that of the whole loop.
func liftMessages(whole *templating.Dict, items []any, key string) {
	var all []any
	for i, item := range items {
		result, _ := item.(*templating.Dict)
		if messages := playbook.List(result.Value(key)); len(messages) > 0 {
			all = append(all, messages...)
			result = result.Clone()
			result.Delete(key)
			items[i] = result
		}
	}
	if all != nil {
		whole.Set(key, all)
	}
}

// LoopMessage is the msg of a whole loop's result.
func LoopMessage(total Verdict) string {
	switch {
	case total.Failed && !total.Unreachable:
		return "One or more items failed"
	case total.Skipped:
		return "All items skipped"
	}
	return "All items completed"
}

// Notified lists the names that the cell notifies. One changed item notifies for the whole loop. A skipped
// turn has names only if it may have run after all.
func (c *Cell) Notified() []string {
	total := c.Total()
	presumed := slices.ContainsFunc(c.Turns, func(t *Turn) bool { return t.Effects.Verdict.Skipped && t.Effects.Notify != nil })
	if total.Trouble() || (!total.Changed || total.Skipped) && !presumed {
		return nil
	}
	var names []string
	seen := map[string]bool{}
	for _, t := range c.Turns {
		for _, name := range t.Effects.Notify {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// Includes lists what an include's cell asks for.
func (c *Cell) Includes() []*Include {
	if c.Fails() || c.Unfinished {
		return nil
	}
	var wanted []*Include
	for _, t := range c.Turns {
		if t.Effects.Include != nil {
			wanted = append(wanted, t.Effects.Include)
		}
	}
	return wanted
}

func (c *Cell) lastTurn() *Effects { return c.Turns[len(c.Turns)-1].Effects }

func (c *Cell) failedTask() *templating.Dict {
	var described *templating.Dict
	for _, t := range c.Turns {
		if t.Effects.FailedTask != nil {
			described = t.Effects.FailedTask
		}
	}
	return described
}

// Place is the cell's task.
func (c *Cell) Place() *Place {
	sent := func(t *Turn) bool { return t.Unknown && t.Sent }
	return &Place{Row: c.Row, Title: c.Title, Unknown: slices.ContainsFunc(c.Turns, sent)}
}

func (c *Cell) source(what string, e *Effects) *vars.Source {
	if e.Machine != "" {
		what += ", run on " + e.Machine
	}
	source := &vars.Source{Origin: what, Pos: c.Node.Pos, Hidden: e.Hidden, Private: e.Private, Row: c.Row}
	if c.Unsure != "" {
		source.Unsure = "the task '" + c.Title + "'"
	}
	return source
}

// Registered gives the result that a register is to keep, unless it is unknown.
func (e *Effects) Registered(result func() *templating.Dict) any {
	if e.Unknown.From != "" {
		return e.Unknown
	}
	return result()
}

// RegisteredKey is where the result of a cell's last turn has the variables of a register that is a mapping.
const RegisteredKey = "_ansible_registered"

// registered is the value of one of the variables that the cell registers.
func (c *Cell) registered(name string) any {
	last := c.lastTurn()
	if last.Unknown.From != "" || c.Node.RegisteredExpressions() == nil {
		return last.Registered(c.Result)
	}
	values, _ := last.Result.Value(RegisteredKey).(*templating.Dict)
	return values.Value(name)
}
