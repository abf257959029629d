package tui

import (
	"fmt"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

func steeringKeys() []binding {
	return []binding{
		{steering, "space", "Space", "Pause, or continue.", whileLive(plain((*model).togglePause))},
		{steering, "c", "c", "Continue. After a run that failed or was stopped, resume it.", unlessPasted(plain((*model).continueOrResume))},
		{steering, "n", "n", "Next: run this task on all its hosts.", whileLive(typed("next"))},
		{steering, "s", "s", "Step: run it, or one item, for the selected host.", atStop("step")},
		{steering, "o", "o", "Finish this include, import or role.", atStop("finish")},
		{steering, "u", "u", "Run until the selected row.", whileLive(plain((*model).until))},
		{steering, "backspace ,", "Backspace ,", "Go back to before the selected row, restoring files. It shows what it will do, and takes Enter.", unlessPasted(plain(func(m *model) { m.offerMove(steer.Move{}) }))},
		{steering, ".", ".", "Jump: run from the selected row, undoing nothing. It takes Enter.", unlessPasted(plain(func(m *model) { m.offerMove(steer.Move{Jump: true}) }))},
		{steering, "b", "b", "Set or clear a breakpoint on the selected row, or source line.", whileLive(plain((*model).toggleBreak))},
		{steering, "F", "F", "Stop on every failure, before any rescue section runs, or no longer.", whileLive(plain((*model).toggleFailures))},
		{steering, "V", "V", "Review: stop before each task that would change a host, or no longer.", whileLive(plain((*model).toggleReview))},
		{steering, "B", "B", "Stop once this batch has ended, or take that back.", whileLive(plain((*model).toggleLastBatch))},
		{steering, "+", "+", "Change how many hosts are worked on at once.", whileLive(plain(func(m *model) { m.openPrompt(commanding, "forks ") }))},
		{steering, "w", "w", "End a timed pause task now, as ok.", whileLive(typed("wake"))},
		{steering, "a", "a", "Go back to the run's question, or to the review.", plain(func(m *model) { m.question.setAside, m.review.setAside = false, false })},
		{steering, "A", "A", "Once the run has ended, run it again: for all hosts, or the failed and unreached; after a check, for real.", unlessPasted(plain((*model).offerAgain))},

		{steering, "U", "U", "Once the run has ended, see what undoing it would restore, and approve that.", unlessPasted(plain((*model).offerUndo))},
		{fixing, "r R", "r R", "Try the task again and stay on its result: for this cell, or all that are stopped in its row.", whileLive((*model).try)},
		{fixing, "x X", "x X", "Skip the task, likewise. It takes Enter.", confirmedVerdict(steer.Skip, "Skip %s for %s, and go on?")},
		{fixing, "i I", "i I", "Ignore the failure, likewise. It takes Enter.", confirmedVerdict(steer.Ignore, "Ignore the failure of %s for %s, and go on?")},
		{fixing, "C", "C", "Cancel the cell's running task, and stop on it as failed. It takes Enter.", whileLive(plain((*model).cancel))},
		{fixing, "D", "D", "Drop the host from the run, as failed. It takes Enter.", whileLive(plain((*model).drop))},
		{fixing, "!", "!", "Run a command where the cell's task runs; on the fleet's column or with Tab, for all stopped hosts, or after the run on all hosts.", plain((*model).askCommand)},
		{fixing, "S", "S", "Open a shell where the cell's task runs.", unlessPasted(plain((*model).shell))},
		{fixing, "p", "p", "Preview what the task would change.", atStop("preview")},
		{fixing, "e", "e", "Edit the task or the template that failed in $VISUAL or $EDITOR, and reload. Inside a pane, edit where its line comes from, such as a variable.", unlessPasted(plain((*model).edit))},
	}
}

func typed(line string) func(*model, string) { return func(m *model, _ string) { m.command(line) } }

// whileLive is for a key that needs a run that is still going.
func whileLive(do func(*model, string)) func(*model, string) {
	return unlessPasted(func(m *model, key string) {
		if m.run.Over {
			m.say(paint.Dim, "The run has ended.")
		} else {
			do(m, key)
		}
	})
}

const nothingStopped = "Nothing is stopped under the cursor."

// atStop is for a command about the one host that is stopped under the cursor.
func atStop(line string) func(*model, string) {
	return whileLive(func(m *model, _ string) {
		if m.grid.HostCursor().Cell().Hold == nil {
			m.say(paint.Red, nothingStopped)
		} else {
			m.command(line)
		}
	})
}

// stopped lists the hosts that a key is about: the cursor's, if it is stopped at the cursor's row. A capital or the
// fleet's column takes all that are, or if any has failed, only those.
func (m *model) stopped(key string) (row *state.Row, hosts []*state.Host) {
	at := m.grid.Cursor()
	all := at.Host == nil || key != strings.ToLower(key)
	hosts = hostsAt(at.Row, func(h *state.Host) bool { return at.Row.Cell(h).Hold != nil && (all || h == at.Host) })
	hasFailed := func(h *state.Host) bool {
		return at.Row.Cell(h).Shown().WentWrong() || at.Row.Cell(h).Hold.Problem != nil
	}
	if failed := lists.Filter(hosts, hasFailed); failed != nil {
		hosts = failed
	}
	if len(hosts) == 0 {
		m.say(paint.Red, nothingStopped)
	}
	return at.Row, hosts
}

// hostsAt picks among the hosts of a row, which may be nil.
func hostsAt(row *state.Row, keep func(*state.Host) bool) []*state.Host {
	if row == nil {
		return nil
	}
	return lists.Filter(row.Play.Members, keep)
}

// targetOf names the hosts and the row, so that the run refuses if they have moved on since they were drawn.
func targetOf(row *state.Row, hosts []*state.Host) steer.Target {
	return steer.Target{Hosts: state.NamesOf(hosts), Row: row.IDFor(hosts[0])}
}

func (m *model) act(command string, r steer.Request) {
	m.prepare(command)
	m.request(command, r)
}

// about fills in a question that has a place for the task, and one for the hosts.
func about(question string, row *state.Row, hosts []*state.Host) string {
	return fmt.Sprintf(question, "'"+pane.Task(row)+"'", event.Names(state.NamesOf(hosts)))
}

func (m *model) confirmVerdict(question string, verdict steer.Verdict, row *state.Row, hosts []*state.Host) {
	r := steer.Release{Target: targetOf(row, hosts), Verdict: verdict}
	m.confirm(about(question, row, hosts), func() { m.act(string(verdict), r) })
}

func confirmedVerdict(verdict steer.Verdict, question string) func(*model, string) {
	return whileLive(func(m *model, key string) {
		if row, hosts := m.stopped(key); len(hosts) > 0 {
			m.confirmVerdict(question, verdict, row, hosts)
		}
	})
}

func (m *model) try(key string) {
	switch row, hosts := m.stopped(key); {
	case len(hosts) == 0:
	case row.Cell(hosts[0]).Hold.Cause == event.InFlight:
		m.confirmVerdict("%s may have run already for %s. Send it again?", steer.Retry, row, hosts)
	default:
		m.act("try", steer.Release{Target: targetOf(row, hosts), Verdict: steer.Try})
	}
}

func (m *model) cancel() {
	at := m.grid.Cursor()
	hosts := hostsAt(at.Row, func(h *state.Host) bool { return at.Row.Cell(h).Shown().Busy() && (at.Host == nil || h == at.Host) })
	if len(hosts) == 0 {
		m.say(paint.Red, "Nothing is running under the cursor.")
		return
	}
	r := steer.Cancel{Target: targetOf(at.Row, hosts)}
	m.confirm(about("Cancel %s for %s, and stop on it as failed?", at.Row, hosts), func() { m.act("cancel", r) })
}

func (m *model) drop() {
	at := m.grid.Cursor()
	hosts := []*state.Host{at.Host}
	if at.Host == nil {
		hosts = hostsAt(at.Row, func(h *state.Host) bool { return at.Row.Cell(h).Shown().Fatal() && !h.Out })
	}
	if len(hosts) == 0 || !hosts[0].Member() || hosts[0].Out {
		m.say(paint.Red, "Select a host that is still in the run.")
		return
	}
	names := state.NamesOf(hosts)
	m.confirm("Take "+event.Names(names)+" out of the run, as failed?", func() {
		m.follow = true
		m.request("drop", steer.Drop{Target: steer.Target{Hosts: names}})
	})
}

func (m *model) askCommand() {
	if at := m.grid.Cursor(); at.Host == nil && at.Row != nil && (at.Row.Holds > 0 || m.run.Over) {
		m.openPrompt(commanding, "all !")
	} else {
		m.openPrompt(commanding, "!")
	}
}

func (m *model) isInTimedPause() bool {
	p := m.run.Current()
	return p != nil && p.At != nil && p.At.Module == "pause" && p.At.Count[state.Running] > 0 && len(m.run.Questions) == 0
}

func (m *model) togglePause() {
	if m.run.Holding() > 0 && m.run.Stop != nil || m.pausing {
		m.command("continue")
	} else {
		m.command("pause")
	}
}

func (m *model) toggleReview() {
	if m.run.Controls.Review {
		m.confirm("Make all further changes without asking?", func() { m.command("review off") })
	} else {
		m.command("review on")
	}
}

func (m *model) toggleLastBatch() {
	if m.run.Controls.QuitAfterBatch {
		m.command("stay")
	} else {
		m.command("quit after batch")
	}
}
