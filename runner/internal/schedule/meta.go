package schedule

import (
	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/turn"
)

// meta does a meta task's work for the hosts that did not skip it.
func (w *walker) meta(t *turn.Task, cells []*ledger.Cell) {
	var hosts []*ledger.Host
	for _, c := range cells {
		if total := c.Total(); !total.Skipped && !total.Trouble() {
			hosts = append(hosts, c.Host)
		}
	}
	if hosts == nil {
		return
	}
	book, n := w.run.ledger, t.Node
	switch n.MetaAction() {
	case "end_host":
		for _, h := range hosts {
			book.EndHost(h)
		}
	case "end_role":
		for _, h := range hosts {
			book.EndRole(h, n.Role)
		}
	case "flush_handlers":
		w.flush(t.Step.Flush, hosts)
	case "end_play":
		w.shared.endsPlay.Store(true)
		w.shared.endsBatch.Store(true)
	case "end_batch":
		w.shared.endsBatch.Store(true)
	case "clear_facts":
		book.ClearFacts(w.batch.Hosts)
	case "clear_host_errors":
		book.ClearErrors(w.batch.Hosts)
	case "refresh_inventory":
		w.refreshInventory(t)
	}
}

func (w *walker) refreshInventory(t *turn.Task) {
	project := w.run.project
	inv, err := project.LoadInventory(project.Store.Inventory())
	if err == nil {
		err = inv.AddVarsDir(w.batch.Play.Written.Dir)
	}
	if err != nil {
		w.run.life.Abort(err, t.Node, event.ExitError)
		return
	}
	w.run.ledger.ReplaceInventory(inv)
}
