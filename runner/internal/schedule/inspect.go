package schedule

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file is the run as the debugger sees it.

// Known implements debug.Run.
func (r *Run) Known() []*playbook.Node {
	known := slices.Clip(r.known())
	if b := r.current.Load(); b != nil {
		for _, s := range b.allSteps() {
			known = append(known, s.node())
		}
	}
	return known
}

// survey lists the nodes of every play, and of the includes that name the same thing for every host.
func (r *Run) survey() []*playbook.Node {
	var known []*playbook.Node
	loader, seen := r.Loader.Quiet(), map[string]bool{}
	var visit func(nodes []*playbook.Node)
	visit = func(nodes []*playbook.Node) {
		for n := range playbook.Walk(nodes) {
			if known = append(known, n); !n.IsInclude() {
				continue
			}
			args := n.Args.Clone()
			args.Delete("apply")
			rendered, err := loader.Render(args, n)
			if err != nil {
				continue
			}
			args = rendered.(*templating.Dict)
			if key := n.Target(args) + templating.Repr(args); !seen[key] {
				seen[key] = true
				if included, err := loader.Include(n, args, nil); err == nil {
					_, handlers := playbook.Brings(included.Tasks)
					visit(slices.Concat(included.Tasks, slices.Concat(handlers...)))
				}
			}
		}
	}
	for _, book := range r.Playbooks {
		for _, p := range book.Plays {
			visit(slices.Concat([]*playbook.Node{p.Gather}, p.Nodes(), slices.Concat(p.Handlers...)))
		}
	}
	return known
}

func (b *batch) allSteps() []*step {
	b.outline.Lock()
	defer b.outline.Unlock()
	return slices.SortedFunc(maps.Values(b.steps), func(a, b *step) int { return a.row - b.row })
}

// Rows implements debug.Run.
func (r *Run) Rows(match func(*playbook.Node) bool) []int {
	var rows []int
	if b := r.current.Load(); b != nil {
		for _, s := range b.allSteps() {
			if match(s.node()) {
				rows = append(rows, s.row)
			}
		}
	}
	return rows
}

// View implements debug.Run.
func (r *Run) View(name string) (debug.View, error) {
	b := r.current.Load()
	if name == "" && b != nil && len(b.hosts) > 0 {
		name = b.hosts[0].name
	}
	inv := r.Store.Inventory()
	if !inv.Has(name) && !vars.IsLoopback(name) {
		fault := &templating.Error{Msg: "there is no host named '" + name + "'"}
		if all, _ := inv.Match("all"); templating.Suggest(name, all) != "" {
			fault.Hint = "did you mean '" + templating.Suggest(name, all) + "'?"
		}
		return debug.View{}, fault
	}
	h := r.hostNamed(r.Store.Canonical(name))
	if b == nil {
		return debug.View{Scope: r.Store.Scope(h.vars), Env: &r.Env}, nil
	}
	n := b.written.Root
	s := h.at.Load()
	if s != nil && s.node().Play == b.written {
		n = s.node()
	}
	f := b.formOf(n)
	scope, err := f.frame.Scope(h.vars)
	view := debug.View{Node: n, Scope: scope, Env: f.env}
	if n != b.written.Root {
		view.Routes = b.routes(s, h, math.MaxInt)
	}
	return view, err
}

// Route says where a row's task runs for a host, as things stand.
func (r *Run) Route(row int, name string) (*event.Route, error) {
	r.mu.Lock()
	batches := append(slices.Clip(r.batches), r.current.Load())
	r.mu.Unlock()
	for _, b := range slices.Backward(batches) {
		if b == nil {
			continue
		}
		b.outline.Lock()
		s := b.steps[row]
		b.outline.Unlock()
		at := slices.IndexFunc(b.hosts, func(h *host) bool { return h.name == name })
		if s == nil || at < 0 || s.node().Holds() || s.node().Kind == playbook.Flush {
			continue
		}
		if routes := b.routes(s, b.hosts[at], 1); routes != nil {
			r.Stream.HideRoute(routes[0])
			return routes[0], nil
		}
	}
	return nil, errors.New(name + " has no task there")
}

// Gather implements debug.Run.
func (r *Run) Gather(pattern string) (string, error) {
	b := r.current.Load()
	matched, err := r.Store.Inventory().Match(pattern)
	if err == nil && (len(matched) == 0 || b == nil) {
		err = errors.New("no host matches '" + pattern + "'")
	}
	if err != nil {
		return "", err
	}
	r.Pool.ForgetFailures()
	t := &task{walker: &walker{batch: b}, step: &step{}, form: b.formOf(b.written.Gather)}
	faults := make([]error, len(matched))
	places := make(chan struct{}, cap(r.forks))
	var all sync.WaitGroup
	for i, name := range matched {
		places <- struct{}{}
		all.Go(func() {
			defer func() { <-places }()
			defer r.survive(nil)
			j := t.newJob(r.hostNamed(name))
			j.turn = j.prepare()
			o := j.turn.ready
			if o == nil {
				o = j.call(r.ctx, j.turn)
			}
			if o.turn, j.total = j.turn, o; o.trouble() {
				faults[i] = fmt.Errorf("%s: %s", name, templating.Str(field(o.result, "msg")))
			}
			j.giveFacts(j.host.vars, o)
		})
	}
	all.Wait()
	return "gathered the facts of " + strings.TrimSpace(event.Names(matched)), errors.Join(faults...)
}

// Reload implements debug.Run.
func (r *Run) Reload(n *playbook.Node) (*playbook.Node, error) {
	fresh, err := r.Loader.Reload(n)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.reloaded[n] = fresh
	r.mu.Unlock()
	b := r.current.Load()
	b.vars.DoubtFiles()
	e := event.Event{Type: event.TypeRows}
	for _, s := range b.allSteps() {
		if s.written.CompareAndSwap(n, fresh) {
			e.Rows = append(e.Rows, b.describe(s, rowKind(fresh)))
		}
	}
	r.Stream.Send(e)
	return fresh, nil
}

// Refresh implements debug.Run.
func (r *Run) Refresh() {
	if b := r.current.Load(); b != nil {
		b.forecast(false)
	}
}

// Command runs one of the debugger's commands.
func (r *Run) Command(line string) {
	defer r.survive(nil)
	r.Session.Execute(line)
}

// Quit implements debug.Run.
func (r *Run) Quit() { r.Stop(Drain) }
