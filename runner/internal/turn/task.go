// Package turn makes a task ready for one host and one item, and judges and words how it ended. It sends nothing and
// changes nothing: package execute runs a Prepared turn, and the ledger applies its Effects.
package turn

import (
	"context"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Modules answers for what a module's declaration says, native or not.
type Modules interface {
	// Resolve finds the module of a name that a template has given.
	Resolve(name string, at *playbook.Node) (playbook.Module, error)
	// InGroup reports whether a module belongs to an action group.
	InGroup(module playbook.Module, group string) (bool, error)
	// Secret reports whether an argument of a module is a password.
	Secret(module playbook.Module, argument string) bool
}

// Preparer is what every turn of a run is made with.
type Preparer struct {
	Options
	config  *config.Config
	stream  *emit.Stream
	store   *vars.Store
	router  *route.Router
	modules Modules

	verbosity, diffContext int
	inputs                 inputCache
}

// Options are the flags that bear on every turn.
type Options struct {
	Check bool
	// Explain adds to each result what the task read and wrote, and its diff even without --diff.
	Explain bool
	// Callbacks adds to tasks and results what callback plugins need.
	Callbacks bool
}

// NewPreparer takes the router's configuration, variables and stream as its own.
func NewPreparer(router *route.Router, modules Modules, options Options) *Preparer {
	return &Preparer{
		Options: options, config: router.Config, stream: router.Stream, store: router.Store, router: router, modules: modules,
		verbosity: router.Config.Number(config.Verbosity), diffContext: router.Config.Number(config.DiffContext),
	}
}

// Task is one step, as some hosts take it together.
type Task struct {
	Step *outline.Step
	Renderer
	Hosts []*ledger.Host
	Scope *vars.Scope // the first host's
	Title string      // rendered, with its role
	Once  ledger.Once
	// LastWorker is set if run_once is a template that is false for the first host and true for this one, which stands in for the rest.
	LastWorker *ledger.Host
	// Source is, in a preview, the vars.Tracker's. It may be nil.
	Source func(read vars.Read, found bool) string

	preparer *Preparer
	secrets  *emit.Secrets   // the run's, or those of a Previewer that keeps its own
	preview  bool            // it is being looked at ahead of its time
	others   func() []string // the names of the hosts that the first stands in for

	readsOwnResult func() bool // through _task
}

// Task readies a step for some hosts. ctx ends the lookups in its keywords.
func (p *Preparer) Task(ctx context.Context, s *outline.Step, hosts []*ledger.Host) (*Task, error) {
	return p.task(s, RendererOf(s.Batch.Play, s.Node()).Within(ctx), hosts, nil)
}

// Resume is Task for a step that an earlier attempt may have begun. The host that did it for all stays the one that does it.
// If all its hosts have finished it, its name and run_once are as they were rendered then.
func (p *Preparer) Resume(ctx context.Context, s *outline.Step, hosts []*ledger.Host, book *ledger.Ledger) (*Task, error) {
	past := book.Past()
	begun := past.Begun(s.ID)
	if begun == nil {
		return p.Task(ctx, s, hosts)
	}
	// Hosts that come to a step after the others, as cleared ones do, choose again among themselves.
	if doer := past.Doer(s.ID); begun.Once != ledger.ForEach && doer != "" && !s.WasReached() {
		first := book.Host(doer)
		if past.Finished(s.ID, doer) || slices.Contains(hosts, first) {
			hosts = append([]*ledger.Host{first}, ledger.Only(hosts, func(h *ledger.Host) bool { return h != first })...)
		}
	}
	if slices.ContainsFunc(hosts, func(h *ledger.Host) bool { return !past.Counts(s.ID, h.Name) }) {
		return p.Task(ctx, s, hosts)
	}
	return p.task(s, RendererOf(s.Batch.Play, s.Node()).Within(ctx), hosts, begun)
}

// Standalone readies a node that is in no outline, such as the operator's own command, for one host.
func (p *Preparer) Standalone(ctx context.Context, b *outline.Batch, n *playbook.Node, h *ledger.Host) (*Task, error) {
	return p.task(&outline.Step{Batch: b}, RendererOf(b.Play, n).Within(ctx), []*ledger.Host{h}, &ledger.Begun{Title: n.Title()})
}

func (p *Preparer) task(s *outline.Step, f Renderer, hosts []*ledger.Host, begun *ledger.Begun) (*Task, error) {
	scope, err := f.Frame.Scope(hosts[0].Vars)
	if err != nil {
		return nil, err
	}
	t := &Task{Step: s, Renderer: f, Hosts: hosts, Scope: scope, preparer: p, secrets: &p.stream.Secrets}
	t.others = sync.OnceValue(func() []string { return ledger.Names(t.Hosts[1:]) })
	t.readsOwnResult = sync.OnceValue(func() bool { return f.Node.Mentions(ownResult) > 0 })
	if begun != nil {
		t.Title, t.Once = begun.Title, begun.Once
		return t, nil
	}
	t.Title = t.title()
	t.Once, err = t.once()
	if t.Once == ledger.ForEach && f.WrittenAsText(playbook.RunOnce) && f.Node.Kind != playbook.Meta && !f.Node.OpensPlay() {
		t.LastWorker = t.firstToRunOnce()
	}
	return t, err
}

func (t *Task) firstToRunOnce() *ledger.Host {
	for _, h := range t.Hosts[1:] {
		scope, err := t.Frame.Scope(h.Vars)
		if err != nil {
			continue // its own turn says why
		}
		if once, _ := t.Flag(playbook.RunOnce, scope, false); once {
			return h
		}
	}
	return nil
}

func (t *Task) title() string {
	n := t.Node
	title := n.Title()
	if n.Name != nil && title == templating.Str(n.Name) {
		if rendered := outline.Title(n.Name, t.Env, t.Scope); rendered != title {
			title = t.preparer.stream.HideNoLog(rendered)
		}
	}
	return n.Qualify(title)
}

func (t *Task) once() (ledger.Once, error) {
	f, n := t.Renderer, t.Node
	if n.OpensPlay() {
		return ledger.ForEach, nil // a play's run_once does not reach it
	}
	switch { // the keyword does nothing to a meta task
	case n.Kind == playbook.Meta && n.Meta.EachHost:
		return ledger.ForEach, nil
	case n.Kind == playbook.Meta:
		return ledger.ByNature, nil
	}
	asked, err := f.Keyword(playbook.RunOnce, t.Scope)
	if err != nil {
		return ledger.ForEach, err
	}
	runOnce, err := f.asFlag(playbook.RunOnce, asked, false)
	traits := Traits(n.Module)
	switch {
	case runOnce:
		return ledger.RunOnce, nil
	case isText(asked), traits.Has(spec.RunsOnce):
		return ledger.Unshared, err
	}
	return ledger.ForEach, err
}

// HoldsSecret reports whether a text holds any of the secrets that are known once the task has been rendered.
func (t *Task) HoldsSecret(text string) bool { return t.secrets.Hide(text) != text }

// Play is the task's play.
func (t *Task) Play() *outline.Play { return t.Step.Batch.Play }

// Cell starts a host's cell.
func (t *Task) Cell(h *ledger.Host) *ledger.Cell {
	return &ledger.Cell{Host: h, Step: t.Step.ID, Row: t.Step.Row, Title: t.Title, Node: t.Node, Slow: TakesTime(t.Node.Module)}
}

// Workers is the hosts that do the task themselves.
func (t *Task) Workers() []*ledger.Host {
	if t.Once != ledger.ForEach {
		return t.Hosts[:1]
	}
	if t.LastWorker != nil {
		return t.Hosts[:slices.Index(t.Hosts, t.LastWorker)+1]
	}
	return t.Hosts
}

// Represented is a worker and the hosts that it stands in for.
func (t *Task) Represented(worker *ledger.Host) []*ledger.Host {
	if t.Once != ledger.ForEach {
		return t.Hosts
	}
	return []*ledger.Host{worker}
}

// Quiet gives the same task for looking at: nothing prepared from it runs a lookup or a plugin, or warns.
func (t *Task) Quiet() *Task {
	quiet := *t
	quiet.Renderer = t.Renderer.Quiet()
	quiet.Scope = t.Scope.Traced(nil)
	quiet.preview = true
	return &quiet
}

// Traits gives what a module's declaration says of its work. Of one that is not native, only its name says anything.
func Traits(m playbook.Module) spec.Traits {
	if !m.Foreign {
		return module.TraitsOf(m.Name)
	}
	if strings.HasSuffix(m.Name, "_facts") || strings.HasSuffix(m.Name, "_fact") {
		return spec.GivesFacts
	}
	return 0
}

// TakesTime reports whether a module waits on a machine or on the operator.
func TakesTime(m playbook.Module) bool { return !m.Hostless || Traits(m).Has(spec.Waits) }

// MayChange reports whether a module may change a machine.
func MayChange(m playbook.Module) bool { return !m.Hostless && !Traits(m).Has(spec.OnlyReads) }
