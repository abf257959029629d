package turn

import (
	"cmp"
	"errors"
	"fmt"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Prepared is a task made ready for one host and one item. Nothing has been sent.
type Prepared struct {
	Scope  *vars.Scope
	Locals *templating.Dict // the loop's variables
	Item   *event.Item
	Route  *route.Route // nil if the task ended before it had one
	Module playbook.Module
	Args   *templating.Dict

	BackEndDefaults *templating.Dict // for package and service: the module_defaults of the modules that they choose among

	Hidden, Check, Diff bool
	KeepsDiff           bool // its diff is recorded although it is not printed

	RouteErr error
	Ready    *Outcome // set if the turn is over without running: it is skipped, or cannot be rendered

	Unknown Unknown // in a preview
	Private bool    // of set_fact: it read a lookup, or what another host gave

	reads *vars.Reads // nil unless the result is to be explained

	// lacksLabel says that the label of its item has an undefined variable. As in Ansible, the item runs, and it is tried again.
	lacksLabel bool
}

// Skipped reports whether the task's condition leaves the turn out.
func (t *Prepared) Skipped() bool { return t.Ready != nil && t.Ready.Verdict.Skipped }

// Err says why the turn cannot be rendered.
func (t *Prepared) Err() error {
	if t.Ready == nil {
		return nil
	}
	return t.Ready.Err
}

// Delegated reports whether the turn runs on another host than its own.
func (t *Prepared) Delegated() bool { return t.Route != nil && t.Route.Delegated() }

// MayChange reports whether sending the turn may change a machine.
func (t *Prepared) MayChange() bool { return t.Ready == nil && !t.Check && MayChange(t.Module) }

const censored = "(censored due to no_log)"

// Prepare makes the current turn.
func (s *HostTask) Prepare() *Prepared {
	t := s.Open()
	s.Render(t)
	return t
}

// Open is the first half of Prepare. At the first item it works out the loop, so that ItemID is known.
func (s *HostTask) Open() *Prepared {
	n := s.Node
	scope, err := s.Frame.Scope(s.Host.Vars)
	t := &Prepared{Scope: scope.With(s.carried), Module: n.Module, Hidden: n.MayHide()}
	if s.Tracker != nil {
		t.Scope = t.Scope.Tracked(s.Tracker)
	}
	if s.explains() {
		t.reads = &vars.Reads{}
		t.Scope = t.Scope.Noting(t.reads)
	}
	if err == nil && s.Index == 0 {
		err = s.openLoop(t)
	}
	if err != nil {
		t.Ready = t.Failure(err)
	}
	if s.loop != nil {
		t.Unknown.Loop = s.loop.unknown
		t.Locals = s.loop.variables(s.Index)
		t.Scope = t.Scope.With(t.Locals)
	}
	return t
}

// Render is the second half of Prepare.
func (s *HostTask) Render(t *Prepared) {
	if t.Ready != nil {
		return
	}
	if err := s.render(t); err != nil {
		t.Ready = t.Failure(err)
	}
	if !s.Task.preview {
		s.private = s.private || s.Tracker.Take() != "" // an item may build on the ones before it
		t.Private = s.private
	}
	if t.Hidden && t.Item != nil {
		t.Item.Label = censored
	}
}

func (s *HostTask) openLoop(t *Prepared) error {
	s.loop = nil
	if s.Node.Loop == nil {
		return nil
	}
	l, err := s.expand(t.Scope)
	if reason := s.whyUnknown(err); reason != "" {
		s.loop = s.unknownLoop(reason)
		return nil
	}
	switch {
	case IsUndefined(err):
		// A loop over something undefined is no error if the task's condition leaves it out.
		if ok, condition, whenErr := s.When(t.Scope); !ok && whenErr == nil {
			t.Ready = t.skipping(condition)
			return nil
		}
		t.Route, _ = s.Route(t.Scope) // only to be shown
	case err == nil && len(l.items) == 0:
		t.Ready = t.Outcome(templating.DictOf("skipped", true, "skipped_reason", "No items in the list", "results", []any{}))
		t.Ready.Result.Delete("failed")
	case err == nil:
		s.loop = l
	}
	return err
}

// IsUndefined reports whether a template failed for want of a variable.
func IsUndefined(err error) bool {
	placed, ok := errors.AsType[*templating.Error](err)
	return ok && placed.Missing != nil
}

// Route finds the turn's delegate. With an error it still gives a route.
func (s *HostTask) Route(scope *vars.Scope) (*route.Route, error) {
	return s.preparer().router.Decide(s.Node, scope, s.Env, s.fix.Delegate)
}

// render follows Ansible's order: the delegate, then the condition, then all the rest.
func (s *HostTask) render(t *Prepared) error {
	var labelErr error
	if s.loop != nil {
		t.Item, labelErr = s.item(s.loop, s.Index, t.Scope)
		if s.whyUnknown(labelErr) != "" {
			t.Item.Label, labelErr = "?", nil
		}
	}
	t.Route, t.RouteErr = s.Route(t.Scope)
	if t.Unknown.Route = s.whyUnknown(t.RouteErr); t.Unknown.Route != "" {
		t.RouteErr = nil
	}
	if t.RouteErr != nil {
		return t.RouteErr
	}
	t.Route.RunOnce = s.Task.Once != ledger.ForEach && !s.Task.Play().Strategy.Independent()
	t.Scope = t.Scope.Otherwise(t.Route.Implied)
	hidden, hideErr := s.Flag(playbook.NoLog, t.Scope, s.preparer().config.Flag(config.NoLog))
	t.Hidden = hidden || hideErr != nil

	if s.whyUnknown(hideErr) != "" {
		t.Hidden, hideErr = true, nil
	}
	ok, condition, err := s.condition(t)
	t.lacksLabel = IsUndefined(labelErr) && ok
	if t.lacksLabel {
		labelErr = nil
	}
	if err != nil || labelErr != nil {
		return cmp.Or(err, labelErr)
	}
	if !ok {
		t.Ready = t.skipping(condition)
		return nil
	}
	err = s.renderCall(t, hideErr)
	if t.Unknown.Args = s.whyUnknown(err); t.Unknown.Args != "" {
		t.Args, err = nil, nil
	}
	return err
}

// resolve finds a module whose name is a template.
func (s *HostTask) resolve(t *Prepared) error {
	n := s.Node
	if n.Dynamic == nil {
		return nil
	}
	name, err := s.Env.Render(n.Dynamic, t.Scope)
	if err != nil {
		return err
	}
	t.Module, err = s.preparer().modules.Resolve(templating.Str(name), n)
	if err != nil {
		return fmt.Errorf("the action '%s': %w", templating.Str(name), err)
	}
	return nil
}

// placeFacts decides which host receives the task's facts.
func (s *HostTask) placeFacts(t *Prepared) error {
	f, rt := s.Renderer, t.Route
	there, err := f.Flag(playbook.DelegateFacts, t.Scope, false)
	if f.Node.Loop != nil && rt.Delegate.Value != "" {
		there = there || f.WrittenAsText(playbook.DelegateFacts)
	}
	switch {
	case there && rt.Delegate.Value != "":
		rt.FactsTo = rt.Target
	case Traits(t.Module).Has(spec.GivesFacts | spec.SetsNamedVariables | spec.LoadsVariables):
		rt.FactsTo = s.Host.Name
	}
	return err
}

// renderCall works out the module, the connection and the arguments.
func (s *HostTask) renderCall(t *Prepared, hideErr error) error {
	if err := s.resolve(t); err != nil {
		return err
	}
	if err := cmp.Or(hideErr, s.placeFacts(t)); err != nil {
		return err
	}
	soFar := s.Tracker.Take()
	p, f := s.preparer(), s.Renderer
	switch {
	case !t.Module.Hostless:
		t.RouteErr = t.Route.Connect()
	case t.Route.Delegated():
		_ = t.Route.Connect() // only for the address in the result's line
	}
	if t.Unknown.Connection = cmp.Or(s.whyUnknown(t.RouteErr), t.Unknown.Route); t.Unknown.Connection != "" {
		t.RouteErr = nil
	}
	if t.RouteErr != nil {
		return t.RouteErr
	}
	if soFar != "" {
		s.Tracker.Note(soFar)
	}
	var checkErr, diffErr, argsErr error
	t.Check, checkErr = f.Flag(playbook.CheckMode, t.Scope, p.Check)
	t.Diff, diffErr = f.Flag(playbook.Diff, t.Scope, p.config.Flag(config.Diff))
	// A task that says `diff: false` may have a reason to.
	t.KeepsDiff = p.Explain && !t.Diff && !t.Hidden && f.Node.Get(playbook.Diff) == nil && Traits(t.Module).Has(spec.WritesFile|spec.EditsFile)
	t.Args, argsErr = s.Arguments(t.Module, t.Scope)
	if argsErr == nil {
		t.BackEndDefaults, argsErr = s.backEndDefaults(t)
	}
	if t.Module.Name == "synchronize" {
		t.Route.Flow = event.ToHost
		if templating.Str(t.Args.Value("mode")) == string(event.FromHost) {
			t.Route.Flow = event.FromHost
		}
	}
	return cmp.Or(checkErr, diffErr, argsErr, s.checkUnused(t))
}
