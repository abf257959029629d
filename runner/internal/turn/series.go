package turn

import (
	"context"
	"strconv"
	"time"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// Series is one host's turns at one task: a single one, or one for each item. It is for one goroutine at a time.
type Series struct {
	Task  *Task
	Host  *ledger.Host
	Form  Form // the task's, unless the debugger has reloaded it
	Index int  // of the current item

	env     templating.Env // its own, which its routes share
	mend    ledger.Mend
	loop    *loop
	carried *templating.Dict // what earlier items have set, for the later ones
	skips   int              // how many have been explained
}

// For starts a host's turns.
func (t *Task) For(h *ledger.Host) *Series {
	s := &Series{Task: t, Host: h, Form: t.Form, env: *t.Form.Env}
	s.Form.Env = &s.env
	return s
}

func (s *Series) stream() *emit.Stream { return s.Task.preparer.project.Stream }

// Within makes the series' templates end with ctx from now on.
func (s *Series) Within(ctx context.Context) { s.env.Context = ctx }

// Mend changes the turns that are prepared from now on, and gives all that has been changed so far.
func (s *Series) Mend(m ledger.Mend) ledger.Mend {
	if m.Delegate != "" {
		s.mend.Delegate = m.Delegate
	}
	if m.Args == nil {
		return s.mend
	}
	// `arg cmd=…` replaces a command that was written without that name.
	if command := m.Args.Value("cmd"); command != nil && s.Form.Node.Args.Value(playbook.RawParams) != nil {
		m.Args = templating.DictOf(playbook.RawParams, command)
	}
	s.mend.Args = Overlaid(s.mend.Args, m.Args)
	return s.mend
}

// Reload takes up the step's node and variables as they are now.
func (s *Series) Reload() {
	s.Form.Node = s.Task.Step.Node()
	s.Form.Frame = s.Task.Play().Vars.Frame(s.Form.Node)
}

// Loops reports whether the task's loop has been worked out, and has items.
func (s *Series) Loops() bool { return s.loop != nil }

// Last reports whether the current turn is the last.
func (s *Series) Last() bool { return s.loop == nil || s.Index+1 >= len(s.loop.items) }

// Pause is how long to wait between items.
func (s *Series) Pause() time.Duration { return s.loop.pause }

// Item is the current item's value, or nil outside a loop.
func (s *Series) Item() any {
	if s.loop == nil {
		return nil
	}
	return s.loop.items[s.Index]
}

// ItemID names the current item to the journal. It is empty outside a loop.
func (s *Series) ItemID() string {
	switch {
	case s.loop == nil:
		return ""
	case TakesTime(s.Form.Node.Module):
		return s.loop.id(s.Index)
	}
	return strconv.Itoa(s.Index)
}

func (s *Series) gains(e *ledger.Effects, scope *vars.Scope) *templating.Dict {
	gained := templating.NewDict()
	if e.Facts != nil && e.Vars == nil {
		gained = vars.Harmless(e.Facts)
		gained.Set("ansible_facts", vars.WithFacts(s.Host.Vars.Facts(), e.Facts))
	}
	for name, value := range e.Vars.All() {
		if e.Templates {
			if rendered, err := view.Quiet(s.Form.Env).Render(value, scope.Traced(nil)); err == nil {
				value = rendered
			}
		}
		gained.Set(name, value)
	}
	if register := s.Form.Node.Get(playbook.Register); register != nil {
		gained.Set(templating.Str(register.Value), e.Result)
	}
	return gained
}

// Carry lets the loop's later items see what this one has set.
func (s *Series) Carry(e *ledger.Effects, scope *vars.Scope) {
	if !e.Verdict.Skipped || s.Form.Node.Get(playbook.Register) != nil {
		s.carried = Overlaid(s.carried, s.gains(e, scope))
	}
}

// Breaks reports whether break_when ends the loop after an outcome, which fails if that cannot be worked out.
func (s *Series) Breaks(o *Outcome) bool {
	conditions := playbook.List(s.Form.Node.Loop.Control.Value("break_when"))
	if len(conditions) == 0 {
		return false
	}
	holds, _, err := s.Form.Holds(conditions, s.Seeing(o))
	if err != nil {
		o.Fail(err)
	}
	return holds || err != nil
}

// Gained is the variables that an outcome gives the rest of its own task.
func (s *Series) Gained(o *Outcome) *templating.Dict { return s.gains(o.variables(), o.Turn.Scope) }

// Seeing is an outcome's scope, with what the outcome gives.
func (s *Series) Seeing(o *Outcome) *vars.Scope { return o.Turn.Scope.With(s.Gained(o)) }
