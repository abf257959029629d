package outline

import (
	"maps"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
)

// ReadEdits reads again every file of tasks or variables that has changed.
func (o *Outline) ReadEdits() (*playbook.Reloaded, error) { return o.loader.Reload(o.loaded()) }

// TakeEdits puts edited tasks and variables in the place of the old ones. The tasks keep their keys and their rows.
func (o *Outline) TakeEdits(fresh *playbook.Reloaded) {
	o.store.Renew(fresh.Vars)
	o.mu.Lock()
	if o.reloaded == nil {
		o.reloaded = map[*playbook.Node]*playbook.Node{}
	}
	for old, n := range fresh.Tasks {
		o.reloaded[old] = n
	}
	o.mu.Unlock()

	b := o.Current()
	if b == nil {
		return
	}
	b.Play.Vars.RecheckFiles()
	var rows []event.Row
	var written []ledger.Written
	for _, s := range b.Steps() {
		if n := fresh.Tasks[s.Node()]; n != nil {
			s.written.Store(n)
			rows = append(rows, s.describe())
			written = append(written, o.written(s.Key, n))
		}
	}
	o.ledger.KeepOutline(written)
	if rows != nil {
		o.stream.Send(event.Event{Type: event.TypeRows, Rows: rows})
	}
}

// loaded lists the nodes that the run may yet use, each task in its latest form.
func (o *Outline) loaded() []*playbook.Node {
	var tops []*playbook.Node
	var nodes []*playbook.Node
	for _, e := range slices.Concat(o.Plays()...) {
		tops = slices.Concat(tops, e.Play.Nodes(), slices.Concat(e.Play.Handlers...))
		nodes = append(nodes, e.Play.Root)
	}
	if b := o.Current(); b != nil {
		tops = slices.Concat(tops, b.Play.Handlers.All(), b.Play.included())
	}
	seen := map[*playbook.Node]bool{}
	for n := range playbook.Walk(tops) {
		if !seen[n] {
			seen[n] = true
			nodes = append(nodes, o.latest(n))
		}
	}
	return nodes
}

func (p *Play) included() []*playbook.Node {
	p.loading.Lock()
	defer p.loading.Unlock()
	return slices.Collect(maps.Values(p.includes))
}
