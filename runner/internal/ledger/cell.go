package ledger

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/lists"
	"playhead/templating"
)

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
	posted   int // how many of Turns have been sent as events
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
	results := lists.Map(c.Turns, func(t *Turn) any { return t.Effects.Result })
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
	for _, t := range c.Turns {
		names = append(names, t.Effects.Notify...)
	}
	return lists.Unique(names)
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
