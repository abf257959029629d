package turn

import (
	"context"
	"slices"
	"strconv"
	"time"

	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// HostTask is one host's turns at one task: a single one, or one for each item. It is for one goroutine at a time.
type HostTask struct {
	Task     *Task
	Host     *ledger.Host
	Renderer     // the task's, unless the debugger has reloaded it
	Index    int // of the current item

	memory  templating.Memory
	env     templating.Env // its own, which its routes share
	fix     ledger.Fix
	loop    *loop
	carried *templating.Dict // what earlier items have set, for the later ones
	// Tracker is set if it matters whether the task reads anything uncertain: in a preview, and in set_fact.
	Tracker *vars.Tracker
	private bool
	joins   joins
	skips   int // how many have been explained

	plugins  templating.PluginState
	pitfalls []templating.Pitfall
	earlier  []*ledger.Turn // the loop's items so far, if the task reads _task
}

// For starts a host's turns.
func (t *Task) For(h *ledger.Host) *HostTask {
	s := &HostTask{Task: t, Host: h, Renderer: t.Renderer, env: *t.Env}
	s.Env = &s.env
	s.env.OnPitfall = s.notePitfall
	s.env.PluginState = &s.plugins
	switch {
	case t.preview:
		s.Tracker = &vars.Tracker{Source: t.Source}
	case Traits(t.Node.Module).Has(spec.SetsNamedVariables):
		s.TrackPrivate()
	}
	return s
}

func (s *HostTask) preparer() *Preparer  { return s.Task.preparer }
func (s *HostTask) stream() *emit.Stream { return s.preparer().stream }

// Within makes its templates end with ctx from now on.
func (s *HostTask) Within(ctx context.Context) { s.env.Context = ctx }

// Fix changes the turns that are prepared from now on, and gives all that has been changed so far.
func (s *HostTask) Fix(m ledger.Fix) ledger.Fix {
	if m.Delegate != "" {
		s.fix.Delegate = m.Delegate
	}
	if m.Args == nil {
		return s.fix
	}
	// `arg cmd=…` replaces a command that was written without that name.
	if command := m.Args.Value("cmd"); command != nil && s.Node.Args.Value(playbook.RawParams) != nil {
		m.Args = templating.DictOf(playbook.RawParams, command)
	}
	s.fix.Args = Overlaid(s.fix.Args, m.Args)
	return s.fix
}

// Reload takes up the step's node and variables as they are now.
func (s *HostTask) Reload() {
	s.Node = s.Task.Step.Node()
	s.Frame = s.Task.Play().Vars.Frame(s.Node)
}

// Loops reports whether the task's loop has been worked out, and has items.
func (s *HostTask) Loops() bool { return s.loop != nil }

// Last reports whether the current turn is the last.
func (s *HostTask) Last() bool { return s.loop == nil || s.Index+1 >= len(s.loop.items) }

// Pause is how long to wait between items.
func (s *HostTask) Pause() time.Duration { return s.loop.pause }

// Item is the current item's value, or nil outside a loop.
func (s *HostTask) Item() any {
	if s.loop == nil {
		return nil
	}
	return s.loop.items[s.Index]
}

// ItemID names the current item to the journal. It is empty outside a loop.
func (s *HostTask) ItemID() string {
	switch {
	case s.loop == nil:
		return ""
	case TakesTime(s.Node.Module):
		return s.loop.id(s.Index)
	}
	return strconv.Itoa(s.Index)
}

func (s *HostTask) gains(e *ledger.Effects, scope *vars.Scope) *templating.Dict {
	gained := templating.NewDict()
	if e.Facts != nil && e.Vars == nil {
		if s.preparer().config.Flag(config.InjectFacts) {
			gained = vars.Harmless(e.Facts)
		}
		gained.Set("ansible_facts", vars.WithFacts(s.Host.Vars.Facts(), e.Facts))
	}
	for name, value := range e.Vars.All() {
		if e.Templates {
			if rendered, err := view.Quiet(s.Env).Render(value, scope.Traced(nil)); err == nil {
				value = rendered
			}
		}
		gained.Set(name, value)
	}
	s.gainResult(gained, e, scope)
	return gained
}

// Carry lets the loop's later items see what this one has set.
func (s *HostTask) Carry(e *ledger.Effects, scope *vars.Scope) {
	if !e.Verdict.Skipped || s.Node.Get(playbook.Register) != nil || s.Task.readsOwnResult() {
		s.carried = Overlaid(s.carried, s.gains(e, scope))
	}
	if s.Task.readsOwnResult() {
		s.earlier = append(s.earlier, &ledger.Turn{Effects: e})
	}
}

func (s *HostTask) notePitfall(p templating.Pitfall) {
	if !slices.Contains(s.pitfalls, p) {
		s.pitfalls = append(s.pitfalls, p)
	}
}

// TakePitfalls gives those that the host's templates have met since it was last called.
func (s *HostTask) TakePitfalls() []templating.Pitfall {
	met := s.pitfalls
	s.pitfalls = nil
	return met
}

// Breaks reports whether break_when ends the loop after an outcome, which fails if that cannot be worked out.
func (s *HostTask) Breaks(o *Outcome) bool {
	conditions := playbook.List(s.Node.Loop.Control.Value("break_when"))
	if len(conditions) == 0 {
		return false
	}
	holds, _, err := s.Holds(conditions, s.ScopeAfter(o))
	if err != nil {
		o.Fail(err)
		o.Verdict.Ignored, _ = s.Flag(playbook.IgnoreErrors, o.Turn.Scope, false) // a bad one ignores nothing
	}
	return holds || err != nil
}

// labelAgain labels an item with what it has set, and fails it if the label is still undefined.
func (s *HostTask) labelAgain(o *Outcome) {
	item, err := s.item(s.loop, s.Index, s.ScopeAfter(o))
	if err != nil {
		o.Fail(err)
	} else if !o.Turn.Hidden {
		o.Turn.Item = item
	}
}

// Gained is the variables that an outcome gives the rest of its own task.
func (s *HostTask) Gained(o *Outcome) *templating.Dict { return s.gains(o.variables(), o.Turn.Scope) }

// ScopeAfter is an outcome's scope, with what the outcome gives.
func (s *HostTask) ScopeAfter(o *Outcome) *vars.Scope { return o.Turn.Scope.With(s.Gained(o)) }

// Remember makes the task's templates answer from earlier where they can, and note the answers that may vary. See
// templating.Memory.
func (s *HostTask) Remember(earlier *templating.Dict, strict bool) {
	s.memory.Replay(earlier, strict)
	s.env.Memory = &s.memory
}

// TakeAnswers gives what was noted since Remember, and notes nothing more.
func (s *HostTask) TakeAnswers() *templating.Dict {
	s.env.Memory = nil
	return s.memory.Take()
}
