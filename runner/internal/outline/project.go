// Package outline owns the shape of a run: its plays with their hosts and batches, and each batch's steps with their
// keys. It applies tags, and unfolds includes and handlers. It runs no task.
package outline

import (
	"slices"
	"sync"
	"sync/atomic"

	"playhead/inventory"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// keptBatches bounds how far back a finished cell's task can be looked at again.
const keptBatches = 1000

// Outline is all that a run was given. The exported fields are filled in as it loads, and then never change.
type Outline struct {
	Config *config.Config
	Stream *emit.Stream
	Store  *vars.Store
	Loader *playbook.Loader
	Ledger *ledger.Ledger
	Env    templating.Env
	// LoadInventory reads the inventory. The group_vars and host_vars that replaces has used stay as they were; it may be nil.
	LoadInventory func(replaces *inventory.Inventory) (*inventory.Inventory, error)

	Playbooks []*playbook.Playbook
	Limit     string
	Tags      Tags
	StartAt   string

	started atomic.Bool // the task that StartAt names has been found
	lastRow atomic.Int64
	survey  sync.Once
	known   KnownTasks

	mu       sync.Mutex // guards the rest
	batches  []*Batch
	reloaded map[*playbook.Node]*playbook.Node
}

// Match gives the hosts of a pattern that --limit lets through.
func (p *Outline) Match(pattern string) ([]string, error) {
	inv := p.Store.Inventory()
	matched, err := inv.Match(pattern)
	if p.Limit == "" || err != nil {
		return slices.Clone(matched), err
	}
	limited, err := inv.Match(p.Limit)
	allowed := make(map[string]bool, len(limited))
	for _, name := range limited {
		allowed[name] = true
	}
	return slices.DeleteFunc(slices.Clone(matched), func(name string) bool { return !allowed[name] }), err
}

// EnvOf is what the templates of a node may use.
func (p *Outline) EnvOf(n *playbook.Node) *templating.Env {
	env := p.Env
	env.SearchPath = n.SearchPath()
	return &env
}

// Seeking reports whether --start-at-task names a task that has not been found yet.
func (p *Outline) Seeking() bool { return p.StartAt != "" && !p.started.Load() }

// Current is the latest batch, or nil.
func (p *Outline) Current() *Batch {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.batches) == 0 {
		return nil
	}
	return p.batches[len(p.batches)-1]
}

// Step finds the step of a row, or gives nil.
func (p *Outline) Step(row int) *Step {
	p.mu.Lock()
	batches := p.batches
	p.mu.Unlock()
	for _, b := range slices.Backward(batches) {
		if s := b.Step(row); s != nil {
			return s
		}
	}
	return nil
}

func (p *Outline) add(b *Batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.batches = append(p.batches[max(0, len(p.batches)+1-keptBatches):], b)
}

// latest gives the node that was read again in place of n, or n.
func (p *Outline) latest(n *playbook.Node) *playbook.Node {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.reloaded[n] != nil {
		n = p.reloaded[n]
	}
	return n
}
