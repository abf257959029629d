// Package outline owns the shape of a run: its plays with their hosts and batches, and each batch's steps with their
// keys. It applies tags, and unfolds includes and handlers. It runs no task.
package outline

import (
	"slices"
	"sync"
	"sync/atomic"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// keptBatches bounds how far back a finished cell's task can be looked at again.
const keptBatches = 1000

// Options say which playbooks are run, and which of their hosts and tasks.
type Options struct {
	Playbooks []*playbook.Playbook
	Limit     string
	Tags      Tags
	StartAt   string
}

// Outline is the shape of one run.
type Outline struct {
	Options

	config *config.Config
	stream *emit.Stream
	store  *vars.Store
	loader *playbook.Loader
	ledger *ledger.Ledger
	env    templating.Env

	started atomic.Bool // the task that StartAt names has been found
	finding sync.Once
	known   KnownTasks

	mu       sync.Mutex // guards the rest
	batches  []*Batch
	rows     map[event.StepKey]int // a step keeps its row when the run is rewound
	replay   *replay
	reloaded map[*playbook.Node]*playbook.Node
}

// New takes playbooks that the loader has read.
func New(settings *config.Config, stream *emit.Stream, store *vars.Store, loader *playbook.Loader, book *ledger.Ledger, env templating.Env, options Options) *Outline {
	return &Outline{Options: options, config: settings, stream: stream, store: store, loader: loader, ledger: book, env: env, rows: map[event.StepKey]int{}}
}

// Match gives the hosts of a pattern that --limit lets through.
func (o *Outline) Match(pattern string) ([]string, error) {
	return Match(o.store.Inventory(), pattern, o.Limit)
}

// Match gives the hosts of a pattern that a limit lets through. An empty limit lets all through.
func Match(inv *inventory.Inventory, pattern, limit string) ([]string, error) {
	matched, err := inv.Match(pattern)
	if limit == "" || err != nil {
		return slices.Clone(matched), err
	}
	limited, err := inv.Match(limit)
	allowed := make(map[string]bool, len(limited))
	for _, name := range limited {
		allowed[name] = true
	}
	return slices.DeleteFunc(slices.Clone(matched), func(name string) bool { return !allowed[name] }), err
}

// Seeking reports whether --start-at-task names a task that has not been found yet.
func (o *Outline) Seeking() bool { return o.StartAt != "" && !o.started.Load() }

// Current is the latest batch, or nil.
func (o *Outline) Current() *Batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.batches) == 0 {
		return nil
	}
	return o.batches[len(o.batches)-1]
}

// Step finds the step of a row, or gives nil.
func (o *Outline) Step(row int) *Step {
	o.mu.Lock()
	batches := o.batches
	o.mu.Unlock()
	for _, b := range slices.Backward(batches) {
		if s := b.Step(row); s != nil {
			return s
		}
	}
	return nil
}

func (o *Outline) add(b *Batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.batches = append(o.batches[max(0, len(o.batches)+1-keptBatches):], b)
}

// latest gives the node that was read again in place of n, or n.
func (o *Outline) latest(n *playbook.Node) *playbook.Node {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.reloaded[n] != nil {
		n = o.reloaded[n]
	}
	return n
}
