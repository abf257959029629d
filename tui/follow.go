package tui

import (
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/panes"
)

// advance folds events, and moves the cursor as an operator would want.
func (m *model) advance(events []*packed, last bool) {
	stops, over := m.run.Stops, m.run.Over
	wasStopped := m.run.Stop != nil
	for _, e := range events {
		e.foldInto(m.run)
	}
	if last {
		m.run.End()
	}
	if m.run.Stops != stops || m.run.Over != over || wasStopped && m.run.Stop == nil {
		m.clearStatus()
	}
	if m.follow && m.run.Stop == nil && !over {
		m.catchUp()
	}
	if m.run.Stop != nil || m.run.Over {
		m.pausing = false
	}
	if m.run.Stop != nil && m.run.Stops != stops {
		m.showStop()
		if m.client != nil {
			m.showWatches()
		}
	}
	if m.run.Over && !over {
		m.menu = nil
		m.showEnd()
	}
}

// catchUp moves the cursor to where the run is, or if hosts go at their own pace, to where the selected one is.
func (m *model) catchUp() {
	p := m.run.Current()
	if p == nil || p.At == nil {
		return
	}
	h := m.grid.Cursor().Host
	if !p.InStep() && m.grid.Play() == p && h != nil && h.At != nil && !h.Done {
		m.grid.Follow(h.At)
		return
	}
	m.grid.Follow(p.At)
	if h = m.grid.Host(); h.Member() && (h.Done || h.Out && !m.hostChosen) && !p.Over {
		m.grid.Select(state.Place{Host: p.Leader(p.Batch)})
		m.hostChosen = false
	}
	m.followStraggler()
}

// followStraggler keeps the cursor on the host that the others wait for, and on the fleet while there is none.
func (m *model) followStraggler() {
	p := m.run.Current()
	if p == nil || !m.follow || m.hostChosen || m.tabs.focused || m.menu != nil || m.prompt != nil || m.run.Holding() > 0 && m.run.Stop != nil || m.run.Over {
		return
	}
	if straggler := p.Straggler(m.clock()); straggler.Host != nil {
		m.grid.Select(state.Place{Host: straggler.Host})
	} else {
		m.grid.SelectFleet()
	}
}

func (m *model) showStop() {
	place, ok := m.run.HeldAt(m.run.Stop.Selected)
	if !ok {
		return
	}
	m.withdrawMenu()
	if chosen, held := m.run.HeldAt(m.grid.Host().NameOr("")); held && m.hostChosen && sameStop(chosen, place) {
		place = chosen
	}
	m.grid.Select(place)
	hold := place.Cell().Hold
	if !m.hostChosen && place.Row.Tally(false).Counts[place.Cell().Shown()] > 1 {
		m.grid.SelectFleet()
	}
	switch {
	case m.tabs.focused:
	case place.Row.Hazards > 0 && hold.Cause != event.Stepped && hold.Cause != event.Tried:
		m.offer(panes.Hazards)
	case hold.After || hold.Problem != nil:
		m.offer(nil)
	}
}

func sameStop(a, b state.Place) bool {
	return a.Row == b.Row && a.Cell().Shown() == b.Cell().Shown() && a.Cell().Hold.Cause == b.Cell().Hold.Cause
}

func (m *model) showEnd() {
	n := len(m.run.Log)
	if m.run.Exit == nil && n > 0 {
		m.say(paint.Orange, m.run.Log[n-1].Message) // why the events stop short
	}
	if !m.follow || m.tabs.focused {
		return
	}
	if rootFailures := m.rootFailures(); len(rootFailures) > 0 {
		m.visit(rootFailures[0])
		m.offer(nil)
	} else if changes := panes.Changes(m.run); m.run.Info.Check && len(changes) > 0 {
		m.visit(changes[0])
		m.offer(nil)
	}
	if n > 0 && m.run.Log[n-1].Type == event.TypeError {
		m.offer(panes.Console)
	}
}

// rootFailures lists the failures that hosts left the run for. A failure in a rescue section gives way to the one before
// it, and hosts that were only dropped to those that failed.
func (m *model) rootFailures() []state.Place {
	all := m.run.Failures()
	own := lists.Filter(all, func(p state.Place) bool { return p.Cell().Shown() != state.Dropped })
	if len(own) == 0 {
		return all
	}
	for i, p := range own {
		if p.Cell().Hold == nil {
			own[i] = p.Origin()
		}
	}
	slices.SortStableFunc(own, state.Place.Compare)
	return own
}

// visit selects a cell, or the fleet's if other hosts have something to say there too.
func (m *model) visit(p state.Place) {
	m.grid.Select(p)
	if said := p.Row.MessageGroups(); len(said) > 1 || len(said) == 1 && len(said[0].Hosts) > 1 {
		m.grid.SelectFleet()
	}
}

// jumpTargets lists what is worth a jump: failures, hazards, and the messages that not all hosts share.
func (m *model) jumpTargets() []state.Place {
	places := m.rootFailures()
	if m.run.Info.Check {
		places = append(places, panes.Changes(m.run)...)
	}
	for _, e := range m.run.Hazards {
		if p := panes.HazardPlace(m.run, e); p.Row != nil {
			places = append(places, p)
		}
	}
	for _, row := range m.run.Rows() {
		if said := row.MessageGroups(); row.HasMessages && len(said) > 1 && !row.WentWrong() {
			places = append(places, state.Place{Row: row, Host: said[0].Hosts[0]})
		}
		for _, h := range m.grid.Marked[row] {
			places = append(places, state.Place{Row: row, Host: h})
		}
	}
	slices.SortStableFunc(places, state.Place.Compare)
	return slices.Compact(places)
}

// jump goes to the next or previous target, and round the end. From the fleet's column it goes a row at a time.
func (m *model) jump(by int) {
	places, cursor := m.jumpTargets(), m.grid.Cursor()
	if len(places) == 0 || cursor.Row == nil {
		m.say(paint.Dim, "No failure, no hazard, and no message that sets a host apart.")
		return
	}
	order := state.Place.Compare
	if cursor.Host == nil {
		order = func(a, b state.Place) int { return state.Place{Row: a.Row}.Compare(state.Place{Row: b.Row}) }
		places = slices.CompactFunc(places, func(a, b state.Place) bool { return a.Row == b.Row })
	}
	i, here := slices.BinarySearchFunc(places, cursor, order)
	if here || by < 0 {
		i += by
	}
	p := places[(i+len(places))%len(places)]
	m.grid.Select(p)
	if cursor.Host == nil {
		m.grid.SelectFleet()
	}
	m.follow, m.tabs.helping = false, false
	if p.Row.Hazards > 0 && !p.Cell().Shown().WentWrong() {
		m.offer(panes.Hazards)
	} else {
		m.offer(nil)
	}
}

func (m *model) toggleFollow() {
	m.follow, m.hostChosen = !m.follow, false
	switch {
	case !m.follow:
		m.say(paint.Dim, "No longer following the run.")
	case m.run.Stop != nil:
		m.showStop()
	default:
		m.catchUp()
	}
}

// notice tells the operator of an event that the grid does not show.
func (m *model) notice(e *event.Event) {
	switch {
	case e.Type == event.TypeNotice && e.Kind == event.NoticeStale: // the question shows these
	case e.Type == event.TypeNotice:
		m.say(paint.Yellow, e.Message)
	case e.Type == event.TypeUndo && e.Message != "":
		m.say(paint.Cyan, e.Message)
	case e.Type != event.TypeAnswer:
	case m.run.Latest.Sub(e.Time) > time.Second && !e.Time.IsZero(): // it was said before this screen was attached
	case m.tabs.shown.Kind == panes.Console && !m.isReviewing() && !m.tabs.helping:
		m.showConsole()
	case e.Problem != nil && e.Problem.Hint == "" && m.isBrief(e.Problem.Message):
		m.say(paint.Red, e.Problem.Message)
	case e.Problem == nil && !e.Private && !strings.HasPrefix(e.Command, "watch") && m.isBrief(e.Text):
		m.say(paint.Blue, e.Text)
	default:
		m.showConsole()
	}
}

func (m *model) showConsole() {
	m.clearStatus()
	m.review.setAside = true
	m.offer(panes.Console)
	m.tabs.viewer(panes.Console).Reset()
}

func (m *model) isBrief(text string) bool {
	return !strings.Contains(text, "\n") && textwidth.Of(text) < m.width-2
}
