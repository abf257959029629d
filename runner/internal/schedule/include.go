package schedule

import (
	"errors"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// include loads what the cells of an include ask for. It also gives a failure that came of that, if one did.
func (w *walker) include(t *turn.Task, cells []*ledger.Cell) (loaded []*outline.Inclusion, failure *ledger.Cell) {
	if !t.Node.IsInclude() {
		return nil, nil
	}
	var asked outline.Inclusions
	earlier := map[*ledger.Host]bool{}
	for _, c := range cells {
		asked.Add(c.Host, c.Includes())
		earlier[c.Host] = c.Earlier()
	}
	for _, in := range asked.List {
		err := in.Unfold(t.Step)
		if loading, ok := errors.AsType[*playbook.Error](err); ok && loading.NotFound {
			for _, h := range active(in.Hosts) {
				failure = w.failToInclude(t, h, err)
			}
			continue
		}
		if err != nil {
			w.Life.Abort(err, t.Node, event.ExitUnreadable)
			w.interrupt(t.Step, t.Hosts)
			return nil, nil
		}
		for _, h := range in.Hosts {
			w.Ledger.CountInclude(h)
		}
		e := in.Event(t.Step, t.Title)
		e.Earlier = !slices.ContainsFunc(in.Hosts, func(h *ledger.Host) bool { return !earlier[h] })
		w.Stream.Send(e)
		loaded = append(loaded, in)
	}
	return loaded, failure
}

func (w *walker) failToInclude(t *turn.Task, h *ledger.Host, err error) *ledger.Cell {
	hostTask := t.Quiet().For(h)
	opened := hostTask.Prepare()
	o := (&turn.Prepared{Scope: opened.Scope, Args: opened.Args, Hidden: opened.Hidden}).Failure(err)
	c := &ledger.Cell{Host: h, Row: t.Step.Row, Title: t.Title, Node: t.Node, Turns: []*ledger.Turn{{Effects: hostTask.Effects(o)}}}
	w.Stream.Send(hostTask.ResultEvent(o, c.Status()))
	w.Ledger.FailInclude(c)
	return c
}
