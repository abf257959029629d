// Package inspect shows tasks to the checks of package hazard: before and after they run, and in a plan.
package inspect

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/config"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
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

func (in *Inspector) routes(t *turn.Task, items func(*ledger.Host) []turn.Item) map[string]string {
	var visits []hazard.Visit
	skipped := true
	for _, h := range t.Workers() {
		for _, item := range items(h) {
			skipped = skipped && item.Skipped()
			if item.Route != nil && item.Unknown.Route+item.Unknown.Loop == "" {
				visits = append(visits, visitOf(item))
			}
		}
	}
	described := in.describe(t)
	found := in.Watcher.Foresee(described, visits)
	if !skipped || !described.Once || picksOneHost(t.Node) {
		return found
	}
	first := t.Hosts[0].Name
	sureToRun := func(item turn.Item) bool { return item.Ready == nil && item.Unknown.Whether() == "" }
	for _, other := range t.Hosts[1:] {
		if slices.ContainsFunc(t.Items(other), sureToRun) {
			found[first] = in.Watcher.OnceSkipped(described, first, other.Name)
			break
		}
	}
	return found
}

func visitOf(item turn.Item) hazard.Visit {
	v := hazard.Visit{
		Host: item.Task.Host.Name, Scope: item.Scope.Traced(nil), Route: item.Route, RouteErr: item.RouteErr, Args: item.Args, Known: item.Args,
		Skipped: item.Skipped(), Unsure: item.Unknown.When != "" || item.Err() != nil,
	}
	if item.Unknown.Args != "" && turn.Traits(item.Module).Has(hazard.Crowds|spec.SetsNamedVariables) {
		v.Known = item.Task.KnownArguments(item.Prepared)
	}
	if v.RouteErr != nil {
		var holds bool
		var err error
		unknown := item.Task.Try(func() error {
			holds, _, err = item.Task.When(item.Scope)
			return err
		})
		v.Skipped = !holds && err == nil && unknown == ""
	}
	if item.Module.Name == "template" && item.Args != nil {
		v.Content = func() (string, error) { return renderTemplate(item) }
	}
	return v
}

// renderTemplate gives the file that a template task would write. What only the run can tell is templating.ErrEffect.
func renderTemplate(item turn.Item) (text string, err error) {
	path, err := item.Task.Env.FindFile("templates", templating.Str(item.Args.Value("src")))
	if err != nil {
		return "", err
	}
	unknown := item.Task.Try(func() error {
		text, err = item.Task.Env.RenderFile(path, item.Scope, templating.FileOptions{TrimBlocks: true})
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
	if err == nil && item.Module.Name == "template" && item.Args != nil {
		_, err = renderTemplate(item)
	}
	if turn.IsUndefined(err) {
		in.Watcher.Undefined(in.describe(item.Task.Task), item.Task.Host.Name, err, (*vars.Host).Gathered)
	}
}

func (in *Inspector) routesMatter(t *turn.Task) bool {
	n := t.Node
	switch {
	case n.Kind != playbook.Task:
		return false
	case n.Get(playbook.DelegateTo) != nil || t.Once != ledger.ForEach:
		return true
	}
	return (n.IsHandler || turn.Traits(n.Module).Has(hazard.Crowds)) && len(t.Play().Hosts) > 1 && in.sharesMachines(t.Play())
}

// sharesMachines reports whether two of a play's hosts are one machine.
func (in *Inspector) sharesMachines(p *outline.Play) bool {
	answer, _ := in.shared.LoadOrStore(p, sync.OnceValue(func() bool {
		seen := map[string]bool{}
		for _, h := range p.Hosts {
			rt, err := in.Previewer.Route(p, p.Written.Gather, h.Vars)
			if err != nil || rt.Connect() != nil {
				continue
			}
			if seen[rt.Identity()] {
				return true
			}
			seen[rt.Identity()] = true
		}
		return false
	}))
	return answer.(func() bool)()
}

// picksOneHost reports whether a task's condition is the usual way to run it in one batch only.
func picksOneHost(n *playbook.Node) bool {
	return slices.ContainsFunc(n.Values(playbook.When), func(condition any) bool {
		text, ok := condition.(*templating.Text)
		isBatch := func(path string) bool { return strings.HasPrefix(path, "ansible_play_batch") }
		return ok && slices.ContainsFunc(templating.Names(text), isBatch)
	})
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

// EndBatch reports the handlers that are still pending for its hosts. A host that was stopped may yet be resumed.
func (in *Inspector) EndBatch(b *outline.Batch) {
	handlers := b.Play.Handlers
	waiting := ledger.Only(b.Hosts, func(h *ledger.Host) bool {
		return in.Ledger.Unfinished(h).StoppedAt == nil && in.Ledger.HasPendingHandlers(h, handlers.Matching)
	})
	if len(waiting) == 0 || in.Watcher.Store.Magic.Value("ansible_check_mode") == true {
		return
	}
	for _, handler := range handlers.All() {
		pending := ledger.Only(in.Ledger.Pending(waiting, handler), func(h *ledger.Host) bool { return !turn.AlwaysNotifies(b, h, handler) })
		if len(pending) == 0 {
			continue
		}
		renderer := turn.RendererOf(b.Play, handler).Quiet()
		scope, _ := renderer.Frame.Scope(pending[0].Vars) // only for playhead_silence
		t := &hazard.Task{Node: handler, Pos: handler.Pos, Title: handler.Qualify(handler.Title()), Scope: scope, Env: renderer.Env}
		failure := in.Ledger.Unfinished(pending[0]).Failure
		if failure != nil {
			t.Row = failure.Row
		}
		in.Watcher.Lost(t, ledger.Names(pending), failure != nil && pending[0].Out())
	}
}

// meansToHalt reports whether the task is a gate, whose very purpose is to stop every host.
func meansToHalt(hostTask *turn.HostTask, o *turn.Outcome) bool {
	fatal, _ := hostTask.Renderer.Quiet().Flag(playbook.AnyErrorsFatal, o.Turn.Scope.Traced(nil), false)
	return fatal || turn.Traits(hostTask.Node.Module).Has(spec.Guards)
}

// handlersOf says where the handlers of some names would run for a host.
func (in *Inspector) handlersOf(p *outline.Play, h *ledger.Host, notified []string) []hazard.Handler {
	var handlers []hazard.Handler
	for _, name := range notified {
		for _, n := range p.Handlers.Matching(name) {
			rt, err := in.Previewer.Route(p, n, h.Vars)
			if rt != nil && !n.Module.Hostless && (err != nil || rt.Connect() == nil) {
				handlers = append(handlers, hazard.Handler{Title: n.Title(), Placed: n.Get(playbook.DelegateTo) != nil && n.Get(playbook.DelegateTo).From == n, Route: rt})
			}
		}
	}
	return handlers
}

// OtherRun reports that another run is at work on a task's host, and whether the playbook wants to hear of that.
func (in *Inspector) OtherRun(hostTask *turn.HostTask, message string) bool {
	return in.Watcher.OtherRun(in.describe(hostTask.Task), hostTask.Host.Name, message)
}
