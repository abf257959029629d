package schedule

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// metaAction is one thing that `meta` can do. Its functions get the hosts that did not skip the task.
type metaAction struct {
	playbook.MetaTraits
	do func(w *walker, t *turn.Task, hosts []*ledger.Host)
	// possibly is what a plan does instead, where only the run can tell whether the action is done. It may be nil.
	possibly func(w *walker, t *turn.Task, hosts []*ledger.Host)
}

// metaActions is the one list of them: the loader, runs and plans all go by it.
func metaActions() map[string]metaAction {
	eachHost := playbook.MetaTraits{EachHost: true}
	ends := playbook.MetaTraits{Ends: true}
	endsEachHost := playbook.MetaTraits{EachHost: true, Ends: true}
	unconditional := playbook.MetaTraits{Unconditional: true}
	unconditionalForEach := playbook.MetaTraits{EachHost: true, Unconditional: true}
	nothing := func(*walker, *turn.Task, []*ledger.Host) {}
	return map[string]metaAction{
		"noop":              {MetaTraits: unconditionalForEach, do: nothing},
		"reset_connection":  {MetaTraits: unconditionalForEach, do: nothing}, // package execute has done it
		"flush_handlers":    {MetaTraits: eachHost, do: flushHandlers, possibly: mayFlushHandlers},
		"end_host":          {MetaTraits: endsEachHost, do: endHost, possibly: mayEndHost},
		"end_role":          {MetaTraits: endsEachHost, do: endRole, possibly: mayEndRole},
		"end_batch":         {MetaTraits: ends, do: endBatch, possibly: mayEndBatch},
		"end_play":          {MetaTraits: ends, do: endPlay, possibly: mayEndPlay},
		"clear_facts":       {do: clearFacts, possibly: mayClearFacts},
		"clear_host_errors": {do: clearHostErrors},
		"refresh_inventory": {MetaTraits: unconditional, do: refreshInventory},
	}
}

// MetaTraits tells the loader what `meta` can do.
func MetaTraits() map[string]playbook.MetaTraits {
	traits := map[string]playbook.MetaTraits{}
	for name, action := range metaActions() {
		traits[name] = action.MetaTraits
	}
	return traits
}

func (w *walker) meta(t *turn.Task, cells []*ledger.Cell) {
	var sure, unsure []*ledger.Host
	for _, c := range cells {
		switch total := c.Total(); {
		case total.Failed && !total.Ignored && !c.Dropped && !c.Unfinished && !w.Predicts:
			const why = "the run ends, because it cannot tell whether to do this meta task"
			w.Life.Abort(&templating.Error{Pos: t.Node.Pos, Msg: why}, t.Node, event.ExitError)
			return
		case total.Skipped || total.Trouble():
		case c.Unsure != "":
			unsure = append(unsure, c.Host)
		default:
			sure = append(sure, c.Host)
		}
	}
	action := metaActions()[t.Node.MetaAction()]
	if unsure != nil && action.possibly != nil {
		action.possibly(w, t, unsure)
	}
	if sure != nil {
		action.do(w, t, sure)
	}
}

// flushHandlers runs the handlers now. In a top-level block that has a rescue, Ansible's recap calls a failed handler rescued,
// even where the flush is in the rescue or the always section.
func flushHandlers(w *walker, t *turn.Task, hosts []*ledger.Host) {
	countsAsRescued := false
	for outer := t.Step.Parent; outer != nil; outer = outer.Parent {
		countsAsRescued = countsAsRescued || outer.Rescue != nil && isTopLevel(outer)
	}
	for _, h := range hosts {
		h.Position.CountsAsRescued = countsAsRescued
	}
	w.flush(t.Step.Flush, hosts)
	for _, h := range hosts {
		h.Position.CountsAsRescued = false
	}
}

func mayFlushHandlers(w *walker, t *turn.Task, hosts []*ledger.Host) {
	for _, h := range hosts {
		restore := w.Ledger.SavePending(h)
		defer restore()
	}
	flushHandlers(w, t, hosts)
}

func endHost(w *walker, t *turn.Task, hosts []*ledger.Host) {
	for _, h := range hosts {
		w.Ledger.EndHost(h)
	}
	w.failIfRescueIsCut(t, hosts)
}

// failIfRescueIsCut fails the hosts that a task ends in the rescue of a top-level block. Ansible takes them for rescued only if
// their last task is directly in a rescue, and not in a block, a file or a role inside one.
func (w *walker) failIfRescueIsCut(t *turn.Task, hosts []*ledger.Host) {
	cut := ledger.Only(hosts, func(h *ledger.Host) bool {
		last := w.batch.Step(h.Row())
		return h.Position.InRescue != nil && last != nil && !isInRescue(last) && isInTopLevelRescue(last)
	})
	for _, h := range cut {
		w.Ledger.CutRescue(h)
	}
	if len(cut) > 0 {
		w.Stream.Notice(t.Node.Pos, t.Node.MetaAction()+" is nested inside a rescue, so its hosts stay failed; put it directly in the rescue")
	}
}

func isInRescue(s *outline.Step) bool { return s.Parent != nil && slices.Contains(s.Parent.Rescue, s) }

func isInTopLevelRescue(s *outline.Step) bool {
	for ; s.Parent != nil; s = s.Parent {
		if isInRescue(s) && isTopLevel(s.Parent) {
			return true
		}
	}
	return false
}

// endsHostsInTurn reports whether a task is an end_host whose condition reads a list that each ended host leaves.
func (w *walker) endsHostsInTurn(n *playbook.Node, hosts []*ledger.Host) bool {
	if w.Predicts || len(hosts) < 2 || n.Kind != playbook.Meta || n.MetaAction() != "end_host" {
		return false
	}
	renderer := turn.RendererOf(w.batch.Play, n).Quiet()
	readsList := false
	trace := func(_ *vars.Host, name string, _ bool) { readsList = readsList || outline.IsHostList(name) }
	for _, h := range hosts {
		if scope, err := renderer.Frame.Scope(h.Vars); err == nil {
			_, _, _ = renderer.When(scope.Traced(trace)) // only what it reads matters
		}
	}
	return readsList
}

func mayEndHost(_ *walker, t *turn.Task, hosts []*ledger.Host) {
	t.Play().UnsureHosts = "an earlier end_host"
	mayMiss(hosts, nil, "an earlier end_host may end the host")
}

// endRole skips to the next end of any role, as Ansible does. If that is an imported one's, the host goes on in its own role.
func endRole(w *walker, t *turn.Task, hosts []*ledger.Host) {
	imported := roleImportedAfter(t.Step)
	for _, h := range hosts {
		if imported != nil && w.inAlways == 0 {
			w.Ledger.Hold(h, imported.Row)
		} else {
			w.Ledger.EndRole(h, t.Node.Role)
		}
	}
}

// roleImportedAfter gives the first role to end among those that a step's own role imports after it, or nil.
func roleImportedAfter(s *outline.Step) *outline.Step {
	for ; s.Parent != nil && s.Node().Kind != playbook.RoleUse; s = s.Parent {
		siblings := s.Siblings()
		later := siblings[slices.Index(siblings, s)+1:]
		if role := firstRoleToEnd(slices.Concat(later, s.Parent.Always)); role != nil {
			return role
		}
	}
	return nil
}

func firstRoleToEnd(steps []*outline.Step) *outline.Step {
	for _, s := range steps {
		if inner := firstRoleToEnd(slices.Concat(s.Tasks, s.Always)); inner != nil {
			return inner
		}
		if s.Node().Kind == playbook.RoleUse {
			return s
		}
	}
	return nil
}

func mayEndRole(_ *walker, t *turn.Task, hosts []*ledger.Host) {
	for n := range t.Node.Lineage() {
		if n.Kind == playbook.RoleUse {
			mayMiss(hosts, n, "an earlier end_role may end the role")
			return
		}
	}
}

func endBatch(w *walker, t *turn.Task, _ []*ledger.Host) {
	w.shared.endsBatch.Store(true)
	hosts := t.Hosts
	if !t.Play().Strategy.Independent() { // where the other hosts belong to other walkers
		hosts = active(w.batch.Hosts)
	}
	w.failIfRescueIsCut(t, hosts)
}

func mayEndBatch(w *walker, _ *turn.Task, _ []*ledger.Host) {
	mayMiss(w.batch.Hosts, nil, "an earlier end_batch may end the batch")
}

func endPlay(w *walker, t *turn.Task, hosts []*ledger.Host) {
	w.shared.endsPlay.Store(true)
	endBatch(w, t, hosts)
}

func mayEndPlay(w *walker, _ *turn.Task, _ []*ledger.Host) {
	w.shared.mayEnd = "an earlier end_play may end the play"
	mayMiss(w.batch.Hosts, nil, w.shared.mayEnd)
}

func clearFacts(w *walker, _ *turn.Task, _ []*ledger.Host) {
	for _, h := range w.batch.Hosts {
		h.Vars.ClearFacts()
	}
}

func mayClearFacts(w *walker, _ *turn.Task, _ []*ledger.Host) {
	for _, h := range w.batch.Hosts {
		if h.Vars.Facts().Len() > 0 {
			h.Vars.Unknown.Facts = "facts that clear_facts may clear"
		}
	}
}

func refreshInventory(w *walker, t *turn.Task, _ []*ledger.Host) {
	if err := w.RefreshInventory(t.Play()); err != nil {
		w.Life.Abort(err, t.Node, event.ExitError)
	}
	t.Play().RefreshMembers()
}
