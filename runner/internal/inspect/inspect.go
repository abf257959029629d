// Package inspect shows tasks to the checks of package hazard: before and after they run, and in a plan.
package inspect

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"playhead/runner/internal/config"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Inspector looks at the tasks of one run or plan. It is safe for concurrent use.
type Inspector struct {
	Watcher   *hazard.Watcher
	Previewer turn.Previewer
	Config    *config.Config
	Ledger    *ledger.Ledger
	Forks     *forks.Limit
	// Planning says that the tasks will not run, so what a run would say later must be said now.
	Planning bool

	tags   sync.Map // one of --tags → tagUse
	shared sync.Map // *outline.Play → func() bool: whether two of its hosts are one machine
}

// Before looks at a task that is about to run, and gives the kind of hazard that concerns each host.
// items gives a host's previewed turns, and may be nil.
func (in *Inspector) Before(t *turn.Task, items func(*ledger.Host) []turn.Item) map[string]string {
	in.noteTags(t.Step)
	found := map[string]string{}
	if in.routesMatter(t) {
		t = t.Quiet()
		if items == nil {
			items = t.Items
		}
		found = in.routes(t, items)
	}
	if kind := cmp.Or(in.Watcher.Written(in.describe(t)), in.firstHostDecides(t), in.hiddenItem(t)); kind != "" {
		found[t.Hosts[0].Name] = kind
	}
	return found
}

// hasTemplate reports whether renderTemplate can be asked about an item.
func hasTemplate(item turn.Item) bool { return item.Module.Name == "template" && item.Args != nil }

// renderTemplate gives the file that a template task would write. What only the run can tell is templating.ErrEffect.
func renderTemplate(item turn.Item) (text string, err error) {
	path, err := item.Task.Env.FindFile("templates", templating.Str(item.Args.Value("src")))
	if err != nil {
		return "", err
	}
	unknown := item.Task.Try(func() error {
		text, err = item.Task.Env.RenderFile(path, item.Scope, item.Args)
		return err
	})
	if unknown != "" {
		return "", templating.ErrEffect
	}
	return text, err
}

// Predicted looks, in a plan, for what a run sees only once a turn has ended. sets is what it is sure to set.
// allHandlers says that no include which the plan could not follow may have brought more.
func (in *Inspector) Predicted(item turn.Item, sets *templating.Dict, notified []string, allHandlers bool) {
	t, host, rt := item.Task.Task, item.Task.Host, item.Route
	if notified != nil && item.Delegated() && item.Unknown.Connection == "" && item.RouteErr == nil && rt.Connect() == nil {
		in.Watcher.Notified(in.describe(t), rt, in.handlersOf(t.Play(), host, notified))
	}
	in.afterTurn(t, host, item.Scope.Traced(nil), sets, notified, allHandlers)
}

// MissingFact looks, in a plan, for a fact that a turn reads although none will have been gathered.
func (in *Inspector) MissingFact(item turn.Item) {
	err := item.Err()
	if err == nil && hasTemplate(item) {
		_, err = renderTemplate(item)
	}
	if turn.IsUndefined(err) {
		in.Watcher.Undefined(in.describe(item.Task.Task), item.Task.Host.Name, err, (*vars.Host).Gathered)
	}
}

func (in *Inspector) describe(t *turn.Task) *hazard.Task {
	t = t.Quiet()
	throttle, _ := t.Number(playbook.Throttle, t.Scope, 0) // the task itself reports a bad one
	once := t.Once != ledger.ForEach
	return &hazard.Task{
		Pos: t.Node.Pos, Traits: turn.Traits(t.Node.Module), Hosts: len(t.Step.Batch.Hosts),
		Node: t.Node, Row: t.Step.Row, Title: t.Title, Scope: t.Scope, Env: t.Env,
		Planned: in.Planning, Batch: t.Step.Batch.Number, Free: t.Play().Strategy.Independent(),
		Once: once && !turn.Traits(t.Node.Module).Has(spec.RunsOnce), AtOnce: !once && in.Forks.Size() > 1 && throttle != 1,
	}
}

// After looks for a hazard in how a turn ended, and gives its kind.
func (in *Inspector) After(hostTask *turn.HostTask, o *turn.Outcome) string {
	t, host, v := hostTask.Task, hostTask.Host, o.Verdict
	kind := ""
	switch {
	case v.Unreachable && !v.Ignored && o.Turn.Delegated():
		kind = in.Watcher.DroppedByDelegate(in.describe(t), host.Name, o.Turn.Route.Machine())
	case turn.IsUndefined(o.Err):
		kind = in.Watcher.Undefined(in.describe(t), host.Name, o.Err, (*vars.Host).Gathered)
	case v.Changed && !v.Trouble() && o.Notify != nil && o.Turn.Delegated():
		kind = in.Watcher.Notified(in.describe(t), o.Turn.Route, in.handlersOf(t.Play(), host, o.Notify))
	}
	if v.Unreachable && !v.Ignored {
		kind = cmp.Or(kind, in.Watcher.Escaped(in.describe(t), host.Name, in.guardsOf(t)))
	}
	kind = cmp.Or(kind, in.pitfalls(hostTask, o.Turn))
	if !v.Skipped && !v.Trouble() && hostTask.Index == 0 {
		kind = cmp.Or(kind, in.afterOutcome(hostTask, o))
	}
	if !v.Failed || v.Ignored || t.Once != ledger.RunOnce || len(t.Hosts) < 2 || errors.Is(o.Err, lifetime.ErrStopped) || meansToHalt(hostTask, o) {
		return kind
	}
	return cmp.Or(kind, in.Watcher.DroppedByOnce(in.describe(t), host.Name, ledger.Names(t.Hosts[1:])))
}

func (in *Inspector) afterOutcome(hostTask *turn.HostTask, o *turn.Outcome) string {
	var sets *templating.Dict
	if turn.Traits(o.Turn.Module).Has(spec.SetsNamedVariables) && (o.Turn.Route == nil || o.Turn.Route.FactsTo == hostTask.Host.Name) {
		sets = o.Control.Vars
	}
	n := hostTask.Node
	if sets == nil && n.Get(playbook.Notify) == nil && n.Get(playbook.Register) == nil {
		return ""
	}
	scope, notified := o.Turn.Scope.Traced(nil), o.Notify
	if notified == nil && n.Get(playbook.Notify) != nil {
		notified, _ = hostTask.Renderer.Quiet().Notifications(scope) // one that cannot be rendered is not judged
	}
	// A change has the run itself name a handler that is missing.
	return in.afterTurn(hostTask.Task, hostTask.Host, scope, sets, notified, !o.Verdict.Changed)
}

func (in *Inspector) afterTurn(t *turn.Task, h *ledger.Host, scope *vars.Scope, sets *templating.Dict, notified []string, handlersFinal bool) string {
	outranked := func(name any) bool {
		_, is := scope.Outranking(templating.Str(name))
		return is
	}
	if notified == nil && !slices.ContainsFunc(append(vars.Strings(t.Node.Registers()), sets.Keys()...), outranked) {
		return ""
	}
	return in.Watcher.After(in.describe(t), hazard.Turn{
		Host: h.Name, Scope: scope, Sets: sets, Notifies: notified, Handlers: t.Play().Handlers,
		HandlersFinal: handlersFinal && in.Config.Flag(config.MissingHandler),
	})
}

// meansToHalt reports whether the task is a gate, whose very purpose is to stop every host.
func meansToHalt(hostTask *turn.HostTask, o *turn.Outcome) bool {
	fatal, _ := hostTask.Renderer.Quiet().Flag(playbook.AnyErrorsFatal, o.Turn.Scope.Traced(nil), false)
	return fatal || turn.Traits(hostTask.Node.Module).Has(spec.Guards)
}

// OtherRun reports that another run is at work on a task's host, and whether the playbook wants to hear of that.
func (in *Inspector) OtherRun(hostTask *turn.HostTask, message string) bool {
	return in.Watcher.OtherRun(in.describe(hostTask.Task), hostTask.Host.Name, message)
}
