package outline

import (
	"maps"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
)

// Reload reads again every file of tasks or variables that has changed. The tasks keep their keys and their rows.
func (p *Outline) Reload() (*playbook.Reloaded, error) {
	fresh, err := p.Loader.Reload(p.loaded())
	if err != nil {
		return nil, err
	}
	p.Store.Renew(fresh.Vars)
	p.mu.Lock()
	if p.reloaded == nil {
		p.reloaded = map[*playbook.Node]*playbook.Node{}
	}
	for old, n := range fresh.Tasks {
		p.reloaded[old] = n
	}
	p.mu.Unlock()

	b := p.Current()
	if b == nil {
		return fresh, nil
	}
	b.Play.Vars.RecheckFiles()
	var rows []event.Row
	var written []ledger.Written
	for _, s := range b.Steps() {
		if n := fresh.Tasks[s.Node()]; n != nil {
			s.written.Store(n)
			rows = append(rows, s.describe())
			written = append(written, p.written(s.Key, n))
		}
	}
	p.Ledger.KeepOutline(written)
	if rows != nil {
		p.Stream.Send(event.Event{Type: event.TypeRows, Rows: rows})
	}
	return fresh, nil
}

// loaded lists the nodes that the run may yet use, each task in its latest form.
func (p *Outline) loaded() []*playbook.Node {
	var tops []*playbook.Node
	var nodes []*playbook.Node
	for _, e := range slices.Concat(p.Plays()...) {
		tops = slices.Concat(tops, e.Play.Nodes(), slices.Concat(e.Play.Handlers...))
		nodes = append(nodes, e.Play.Root)
	}
	if b := p.Current(); b != nil {
		tops = slices.Concat(tops, b.Play.Handlers.All(), b.Play.included())
	}
	seen := map[*playbook.Node]bool{}
	for n := range playbook.Walk(tops) {
		if !seen[n] {
			seen[n] = true
			nodes = append(nodes, p.latest(n))
		}
	}
	return nodes
}

func (p *Play) included() []*playbook.Node {
	p.loading.Lock()
	defer p.loading.Unlock()
	return slices.Collect(maps.Values(p.includes))
}
