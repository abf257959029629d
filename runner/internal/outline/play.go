package outline

import (
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// Play is one play of a run, across its batches.
type Play struct {
	Outline  *Outline
	Book     *playbook.Playbook
	Written  *playbook.Play
	Key      event.Key
	Vars     *vars.Play
	Handlers *Handlers

	// Decide fills these in.
	Name          string
	Patterns      []string
	Strategy      Strategy
	Gathering     Gathering
	ForceHandlers bool
	MaxFail       float64 // a percentage; negative if there is no limit
	Hosts         []*ledger.Host
	Batches       [][]*ledger.Host

	// These two are for plans. UnsureHosts names what may change the play's lists of hosts. UnsureGroup reports whether
	// only the run knows a group's members, so that a pattern which excludes the group must not leave them out.
	UnsureHosts string
	UnsureGroup func(name string) bool

	env templating.Env

	mu        sync.Mutex // guards these four
	batch     *Batch
	members   members
	lists     map[string]any // of hosts, for the magic variables
	standings int64          // of the ledger, when lists was made

	loading  sync.Mutex // guards these three
	includes map[included]*playbook.Node
	asked    map[included]*ledger.Include
	adopted  map[*playbook.Node]bool // those whose handlers the current batch has
}

type included struct {
	include  *playbook.Node
	question string
}

// Gathering says when a play gathers facts.
type Gathering int

// The ways to gather.
const (
	Never    Gathering = iota
	Always             // for every host
	IfNeeded           // for the hosts that have none yet
)

// Open begins a play. Its keywords are not worked out yet, since they may read what vars_prompt is told.
func (o *Outline) Open(e Entry) (*Play, error) {
	play := o.newPlay(e, o.loader, o.env)
	play.Vars.Enter()
	return play, o.store.Inventory().AddVarsDir(e.Play.Dir)
}

// Peek is Open for looking at a play that has not begun. It leaves the run as it was, and says nothing.
func (o *Outline) Peek(e Entry) *Play { return o.newPlay(e, o.loader.Quiet(), *view.Quiet(&o.env)) }

func (o *Outline) newPlay(e Entry, loader *playbook.Loader, env templating.Env) *Play {
	play := &Play{Outline: o, Book: e.Book, Written: e.Play, Key: e.Key, env: env, includes: map[included]*playbook.Node{}, asked: map[included]*ledger.Include{}}
	play.Vars = o.store.Play(e.Play, loader, env, play.magic)
	play.Handlers = newHandlers(play)
	return play
}

// ScopeAt is the variables at a node that belong to no host.
func (p *Play) ScopeAt(n *playbook.Node) (*vars.Scope, error) { return p.Vars.Frame(n).Scope(nil) }

// EnvOf is what the templates of one of the play's nodes may use.
func (p *Play) EnvOf(n *playbook.Node) *templating.Env {
	env := p.env
	env.SearchPath = n.SearchPath()
	env.Action = n.Action
	return &env
}

// render fills in a template at a node, with no host's variables.
func (p *Play) render(v any, at *playbook.Node) (any, error) {
	scope, err := p.ScopeAt(at)
	if err != nil {
		return nil, err
	}
	return p.EnvOf(at).Render(v, scope)
}

func (p *Play) magic(name string) (any, bool) {
	if name == "ansible_play_name" {
		return p.Name, true
	}
	if p.UnsureHosts != "" {
		return vars.Unknown{From: p.UnsureHosts}, true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.batch == nil {
		return nil, false
	}
	if now := p.Outline.ledger.Listings(); p.lists == nil || now != p.standings {
		p.lists, p.standings = map[string]any{}, now
	}
	if p.lists[name] == nil {
		p.lists[name] = vars.Strings(ledger.Names(p.list(name)))
	}
	return p.lists[name], true
}

func (p *Play) list(name string) []*ledger.Host {
	switch name {
	case "ansible_play_hosts":
		return ledger.Only(p.members.hosts, (*ledger.Host).Listed)
	case "ansible_play_batch", "play_hosts":
		return ledger.Only(p.batch.Hosts, (*ledger.Host).Listed)
	case "ansible_current_hosts":
		return ledger.Only(p.batch.Hosts, func(h *ledger.Host) bool { return h.Listing() != ledger.Lost && h.State() != ledger.Unreachable })
	case "ansible_failed_hosts":
		return ledger.Only(p.batch.Hosts, func(h *ledger.Host) bool { return h.Listing() == ledger.Lost })
	}
	return p.members.hosts
}

// Load reads what an include brings in, once for the play, so that every host and batch gets the same nodes.
func (p *Play) Load(include *playbook.Node, in *ledger.Include) (*playbook.Node, error) {
	key := included{include, questionOf(in)}
	p.loading.Lock()
	defer p.loading.Unlock()
	if n := p.includes[key]; n != nil {
		return n, nil
	}
	n, err := p.Outline.loader.Include(include, in.Args, in.Params)
	if err != nil {
		return nil, err
	}
	p.includes[key] = n
	p.asked[key] = in
	return n, nil
}

// adopt makes the roles and handlers that an include has brought in part of the current batch.
func (p *Play) adopt(included *playbook.Node) {
	roles, handlers := playbook.Brings([]*playbook.Node{included})
	if roles == nil {
		return
	}
	p.loading.Lock()
	defer p.loading.Unlock()
	p.Vars.AddRoles(roles)
	if !p.adopted[included] {
		p.adopted[included] = true
		p.Handlers.adopt(handlers)
	}
}

// forgetAdopted takes out of the play what the includes of its last batch brought in.
func (p *Play) forgetAdopted() {
	p.loading.Lock()
	defer p.loading.Unlock()
	p.adopted = map[*playbook.Node]bool{}
	p.Vars.ForgetAddedRoles()
	p.Handlers.forgetAdopted()
}

// WithoutFinishedRole leaves out of some hosts those that are sure to have been through a node's role already.
func (p *Play) WithoutFinishedRole(n *playbook.Node, hosts []*ledger.Host) []*ledger.Host {
	if n.Role == nil {
		return hosts
	}
	return ledger.Only(hosts, func(h *ledger.Host) bool {
		_, sure := p.Outline.ledger.HasDone(h, n)
		return !sure
	})
}
