package report

import "playhead/runner/event"

// printing decides how much of an outcome plain output prints. A recording keeps just that much in clear.
type printing struct {
	run  event.Run
	rows map[int]event.Row
}

// shown is the parts of an outcome that are printed.
type shown struct{ line, result, problem, diff bool }

func newPrinting() printing { return printing{rows: map[int]event.Row{}} }

func (p *printing) note(e *event.Event) {
	if e.Run != nil {
		p.run = *e.Run
	}
	for _, row := range e.Rows {
		p.rows[row.ID] = row
	}
}

// showsAll reports whether every result has a line, so that a task's header need not wait for one.
func (p *printing) showsAll() bool { return !p.run.HideSkipped && !p.run.HideOK }

// shows takes a result, a retry or the end of a loop.
func (p *printing) shows(e *event.Event) shown {
	d, verbose := detail(e), p.run.Verbosity > 0
	switch {
	case e.Type == event.TypeRetry:
		return shown{line: true, result: p.run.Verbosity >= 2}
	case e.Status == event.Skipped:
		return shown{line: !p.run.HideSkipped, result: !p.run.HideSkipped && verbose}
	case e.Type == event.TypeLoop && !d.Unreachable && (!e.Status.Failure() || p.rows[e.Row].Module != "debug"):
		return shown{}
	case e.Status.Failure():
		return shown{line: true, result: true, problem: e.Status != event.Ignored}
	case p.run.AdHoc && !d.Silent:
		return shown{line: true, result: true, diff: true}
	case d.Silent, e.Status == event.OK && p.run.HideOK:
		return shown{}
	}
	return shown{line: true, result: d.Show && !d.Hidden || verbose, diff: true}
}

func detail(e *event.Event) event.Detail {
	if e.Detail == nil {
		return event.Detail{}
	}
	return *e.Detail
}
