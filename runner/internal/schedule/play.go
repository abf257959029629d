package schedule

import (
	"slices"
	"sync"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
)

// play is one play of a run, across its batches.
type play struct {
	*Run
	book    *playbook.Playbook
	written *playbook.Play
	vars    *vars.Play

	name     string
	patterns []string
	strategy string
	hosts    []*host

	gathering     string // "" if facts are not gathered
	forceHandlers bool
	maxFail       float64 // a percentage; negative if there is no limit

	mu       sync.Mutex
	batch    *batch
	lists    map[string]any // of hosts, for the magic variables; dropped when one leaves
	handlers [][]*playbook.Node
	answers  map[string][]*playbook.Node // the handlers of each name that was notified

	loading  sync.Mutex
	includes map[includeKey]*playbook.Node
}

func (r *Run) newPlay(book *playbook.Playbook, written *playbook.Play) (*play, error) {
	p := &play{
		Run: r, book: book, written: written, vars: r.Store.Play(written, r.Loader, r.Env),
		handlers: slices.Clip(written.Handlers), includes: map[includeKey]*playbook.Node{},
	}
	p.vars.Magic = p.magic
	return p, r.Store.Inventory().AddVarsDir(written.Dir)
}

// scopeAt is the variables at a node that belong to no host.
func (p *play) scopeAt(n *playbook.Node) (*vars.Scope, error) { return p.vars.Frame(n).Scope(nil) }

// eachBatch settles the play and visits its batches, until visit returns false.
func (p *play) eachBatch(visit func(*batch) bool) {
	err := p.decide()
	var batches [][]*host
	if err == nil {
		batches, err = p.cut()
	}
	for i := 0; err == nil && i < len(batches) && !p.Stopped(); i++ {
		var b *batch
		if b, err = p.newBatch(batches[i], i+1, len(batches)); err == nil && !visit(b) {
			return
		}
	}
	if err != nil {
		p.abort(err, p.written.Root, exitFor(err))
	}
}

// run reports whether the play ends the playbook, and an exit status if that is not for the hosts to decide.
func (p *play) run() (over bool, exit int) {
	p.eachBatch(func(b *batch) bool {
		lost := b.run()
		if over = b.halted || lost > 0 && lost == len(b.hosts); b.halted {
			exit = ExitFailed
		}
		return !over && !b.endsPlay.Load()
	})
	return over, exit
}

func (p *play) magic(name string) (any, bool) {
	if name == "ansible_play_name" {
		return p.name, true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.batch == nil {
		return nil, false
	}
	if list, ok := p.lists[name]; ok {
		return list, true
	}
	hosts, present := p.hosts, func(h *host) bool { return !h.removed.Load() }
	switch name {
	case "ansible_play_hosts":
		hosts = only(hosts, present)
	case "ansible_play_batch", "play_hosts":
		hosts = only(p.batch.hosts, present)
	case "ansible_current_hosts":
		hosts = only(p.batch.hosts, func(h *host) bool { return !h.lost && !h.unreachable })
	case "ansible_failed_hosts":
		hosts = only(p.batch.hosts, func(h *host) bool { return h.lost })
	}
	if p.lists == nil {
		p.lists = map[string]any{}
	}
	p.lists[name] = vars.Strings(names(hosts))
	return p.lists[name], true
}

// amend changes what the play's lists of hosts are made from.
func (p *play) amend(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.lists = nil
}

// remove takes a host out of the play's lists, or puts it back.
func (p *play) remove(h *host, removed bool) { p.amend(func() { h.removed.Store(removed) }) }
