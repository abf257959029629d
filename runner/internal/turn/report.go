package turn

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// This file words turns as events.

// Event starts an event about a turn's cell.
func (s *HostTask) Event(kind event.Type, t *Prepared) event.Event {
	e := event.Event{Type: kind, Row: s.Task.Step.Row, Task: s.Task.Title, Host: s.Host.Name, Item: t.Item}
	if t.Route != nil {
		e.Delegate = t.Route.Shown()
	}
	return e
}

// ResultEvent tells how a turn ended.
func (s *HostTask) ResultEvent(o *Outcome, status event.Status) event.Event {
	s.concealCopies(o)
	e := s.Event(event.TypeResult, o.Turn)
	e.Status, e.Duration = status, o.Duration
	e.Result, e.Detail, e.Problem, e.Inputs = s.Shown(o), s.Detail(o), s.Problem(o), s.Inputs(o)
	e.ForCallbacks = s.forCallbacks(o)
	if o.Turn.Route != nil && !o.Started {
		e.Route = o.Turn.Route.Record()
	}
	if status == event.Changed {
		e.Notified = o.Notify
		e.Handlers = s.handlersFor(e.Notified)
	}
	return e
}

// LoopEvent tells how a whole loop ended, but for its duration.
func (s *HostTask) LoopEvent(c *ledger.Cell) event.Event {
	total := c.Total()
	e := event.Event{Type: event.TypeLoop, Row: c.Row, Task: c.Title, Host: s.Host.Name, Status: c.Status(), Notified: c.Notified()}
	e.Handlers = s.handlersFor(e.Notified)
	e.Result = emit.JSON(templating.DictOf("changed", total.Changed, "msg", ledger.LoopMessage(total)))
	if total.Unreachable {
		e.Detail = &event.Detail{Unreachable: true}
	}
	// Items may have gone to different delegates, so a failed loop names its own as it is written.
	if written := s.Unrendered(playbook.DelegateTo); written != nil && total.Trouble() && templating.Str(written) != s.Host.Name {
		e.Text = templating.Str(written)
	}
	return e
}

const hiddenResult = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"

// The keys that a shown result leaves out.
var (
	unshown        = []string{"failed", "skipped", "warnings", "deprecations", "invocation", "diff", "exception"}
	unshownInDebug = slices.Concat(unshown, []string{"changed", "skip_reason", "ansible_loop_var", "ansible_index_var", "ansible_loop"})
	unshownOfFacts = slices.Concat(unshown, []string{"ansible_facts"}) // which are large, and there for the asking
)

// Shown is a result as Ansible would print it.
func (s *HostTask) Shown(o *Outcome) json.RawMessage {
	if o.Turn.Hidden {
		return emit.JSON(templating.DictOf("censored", hiddenResult, "changed", o.Verdict.Changed))
	}
	traits, verbosity := Traits(o.Turn.Module), s.preparer().verbosity
	left := unshown
	switch {
	case traits.Has(spec.Prints):
		if msg, ok := o.Result.Get("msg"); ok {
			return emit.JSON(templating.DictOf("msg", msg))
		}
		left = unshownInDebug
	case traits.Has(spec.GathersFacts) && verbosity < 3, traits.Has(spec.LoadsVariables) && verbosity < 1:
		left = unshownOfFacts
	}
	result := templating.NewDict()
	for key, value := range o.Result.All() {
		if name, _ := key.(string); !slices.Contains(left, name) && !strings.HasPrefix(name, "_ansible_") {
			result.Set(key, value)
		}
	}
	if o.Control.Vars != nil && result.Value("ansible_facts") != nil {
		result.Set("ansible_facts", s.shownVariables(o))
	}
	if added := result.Value("add_host"); added != nil {
		result.Set("add_host", emit.HideByName(added))
	}
	return emit.JSON(result)
}

// shownVariables is what a set_fact has set. Unless it is printed, each stage of a fact that a loop builds is cut short.
func (s *HostTask) shownVariables(o *Outcome) any {
	if s.Last() || s.preparer().verbosity > 0 || o.Verdict.Trouble() {
		return emit.HideByName(o.Control.Vars)
	}
	budget := 1000
	return view.Clip(&s.stream().Secrets, o.Control.Vars, &budget)
}

// Detail is what a result carries beside the module's own fields, or nil if there is nothing.
func (s *HostTask) Detail(o *Outcome) *event.Detail {
	t, v := o.Turn, o.Verdict
	d := event.Detail{
		Silent: s.Node.Kind != playbook.Task && !v.Skipped && !v.Trouble() || s.endsRun(o),
		Show:   o.Control.Show, Hidden: t.Hidden, Unreachable: v.Unreachable,
	}
	if t.Route != nil && o.Err == nil {
		d.Via = t.Route.Via
	}
	if s.Task.Once != ledger.ForEach && len(s.Task.Hosts) > 1 && s.Index == 0 {
		d.Covers = s.Task.others()
	}
	if t.Diff && !t.Hidden && v.Changed {
		d.Diff = s.Diff(o.Result.Value("diff"))
	}
	if v.Changed {
		d.Kept = s.Diff(o.RecordedDiff)
	}
	if o.condition != nil {
		d.Skip = s.explainSkip(o.condition, t)
	}
	if !d.Show && !d.Silent && !d.Hidden && !d.Unreachable && d.Via == "" && d.Covers == nil && d.Diff+d.Kept == "" && d.Skip == nil {
		return nil
	}
	return new(d)
}

// Diff lays out a result's diff.
func (s *HostTask) Diff(v any) string { return emit.Diff(v, s.preparer().diffContext) }

// endsRun reports whether a result notifies a missing handler. Ansible stops before it prints such a result.
func (s *HostTask) endsRun(o *Outcome) bool {
	if !o.Verdict.Changed || o.Verdict.Trouble() || s.loop != nil || !s.preparer().config.Flag(config.MissingHandler) {
		return false
	}
	return slices.ContainsFunc(o.Notify, func(name string) bool { return s.Task.Play().Handlers.Matching(name) == nil })
}

// explainedSkips is how many items of one cell have the values of their false condition worked out again.
const explainedSkips = 10

// explainSkip gives a false condition with the values that it read.
func (s *HostTask) explainSkip(condition any, t *Prepared) *event.Skip {
	skip := &event.Skip{Condition: templating.Str(condition)}
	text, ok := condition.(*templating.Text)
	if !ok {
		return skip
	}
	skip.Pos = s.stream().Place(text.Pos())
	s.skips++
	if t.Hidden || s.skips > explainedSkips {
		return skip
	}
	at := view.View{Scope: t.Scope, Env: s.Env}
	for _, path := range s.preparer().inputs.readBy(text) {
		v := event.Variable{Name: path.String(), Value: "undefined"}
		value, err := at.GuardedText(path)
		if err == nil {
			v.Value = view.Brief(&s.stream().Secrets, value, view.OneLine)
		} else if errors.Is(err, templating.ErrEffect) {
			v.Value = "(from a lookup that is not run twice)"
		}
		skip.Values = append(skip.Values, v)
	}
	return skip
}
