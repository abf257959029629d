package tui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/runner/steer"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

// totals counts the cells of a small run, and the hosts of a large one, whose cells are too many to mean much.
func (m *model) totals() (line paint.Line) {
	const fewHosts = 8
	counts := m.run.Count
	if len(m.run.Totals) > fewHosts {
		counts = m.run.HostCounts()
		line = paint.Line{paint.Dim.Text(event.Count(len(m.run.Totals), "host") + "  ")}
	}
	for _, s := range []state.State{state.OK, state.Changed, state.Ignored, state.Rescued, state.Dropped, state.Unreachable, state.Failed} {
		if counts[s] > 0 {
			line = append(line, mark.Glyph(s), mark.Glyph(s).Fg.Text(" "+strconv.Itoa(counts[s])+"  "))
		}
	}
	return line
}

func (m *model) drawHeader(c paint.Canvas, clock time.Duration) {
	switch {
	case m.plan != nil:
		m.drawPlanHeader(c)
	case m.isChoosingUndo():
		m.drawUndoHeader(c)
	case m.isReviewing():
		c.Put(0, 0, append(paint.Line{paint.Yellow.Badge("REVIEW"), paint.Gap(1)}, m.reviewTitle()...)...)
		m.drawProgress(c)
	default:
		m.drawRunHeader(c, clock)
	}
}

func (m *model) drawRunHeader(c paint.Canvas, clock time.Duration) {
	right := c.PutRight(c.W-1, 0, append(m.totals(), m.times(clock)...))

	badge, detail := m.status(clock)
	x := c.Put(0, 0, badge)
	for _, mode := range m.modes() {
		x = c.Put(x+1, 0, paint.Cyan.Strong(mode))
	}
	room := right - x - 3
	detail = detail.Cut(max(room*3/5, room-m.breadcrumbs().Width()-3))
	if detail != nil {
		x = c.Put(x+1, 0, append(detail, paint.Gap(2))...)
	}
	breadcrumbs := m.breadcrumbs()
	for len(breadcrumbs) > 2 && breadcrumbs.Width() > right-x-3 {
		breadcrumbs = breadcrumbs[2:]
	}
	c.Put(x+1, 0, breadcrumbs.Cut(right-x-3)...)
	m.drawProgress(c)
	if others := m.others(); others != nil && !m.run.Over { // after the end, nobody is heard to leave
		c.PutRight(c.W-1, 1, paint.Line{paint.Violet.Text(" also attached: " + strings.Join(others, ", ") + " ")}.Cut(c.W*2/3))
	}
}

// times is how long the run has worked, and how long it will probably still take.
func (m *model) times(clock time.Duration) paint.Line {
	line := paint.Line{paint.Dim.Text(" " + mark.Clock(clock))}
	if left := m.lastTimes.timeLeft(m.run, clock); left >= time.Second {
		line = append(line, paint.Faint.Text("  ~"+mark.Clock(left)+" left"))
	}
	return line
}

// modes names what is unusual about how the run goes on.
func (m *model) modes() (modes []string) {
	if m.run.Info.Check {
		modes = append(modes, "check mode")
	}
	if m.run.Controls.Review && !m.run.Over {
		modes = append(modes, "review")
	}
	if m.run.Controls.QuitAfterBatch && !m.run.Over {
		modes = append(modes, "last batch")
	}
	if m.client != nil && m.client.Role == steer.Watches {
		modes = append(modes, "watching")
	}
	return modes
}

// breadcrumbs says which batch the cursor is in. Its parts come in pairs, so that the first can be dropped.
func (m *model) breadcrumbs() paint.Line {
	b := m.grid.Play()
	if b == nil {
		return nil
	}
	step := paint.Faint.Text(" › ")
	breadcrumbs := paint.Line{paint.Dim.Text(filepath.Base(b.Playbook)), step, paint.Plain.Strong(b.Name)}
	if b.Batches > 1 {
		breadcrumbs = append(breadcrumbs, step, paint.Plain.Text(fmt.Sprintf("batch %d of %d", b.Batch, b.Batches)))
	}
	return breadcrumbs
}

func (m *model) selectedHold() *event.Hold {
	if m.run.Stop == nil {
		return nil
	}
	if p := m.grid.Cursor(); p.Cell().Hold != nil {
		return p.Cell().Hold
	}
	if p, ok := m.run.HeldAt(m.run.Stop.Selected); ok {
		return p.Cell().Hold
	}
	return nil
}

// status says in a word how the run stands, and in a few more what it waits for.
func (m *model) status(clock time.Duration) (badge paint.Span, detail paint.Line) {
	run, t := m.run, m.playback
	switch hold := m.selectedHold(); {
	case m.plan != nil:
		return paint.Blue.Badge("PLAN"), nil
	case t != nil && t.playing:
		return paint.Violet.Badge("PLAYING"), paint.Line{paint.Violet.Text(fmt.Sprintf("%g×", t.speed))}
	case t != nil && (t.at < len(t.events) || t.held):
		return paint.Violet.Badge("REPLAY"), paint.Line{paint.Violet.Text(fmt.Sprintf("%g×", t.speed))}
	case m.comparison != nil:
		return paint.Orange.Badge("DIFF"), paint.Line{paint.Orange.Text(m.comparison.title())}
	case run.Over:
		badge, detail = m.outcome()
		if t != nil && m.width >= 90 {
			detail = append(detail, paint.Violet.Text(" recorded "+run.FirstBegan().Local().Format("2 Jan 15:04")))
		}
		return badge, detail
	case m.leaving:
		return paint.Red.Badge("STOPPING"), m.waitingFor(clock)
	case len(run.Questions) > 0 && t == nil:
		return paint.Yellow.Badge("ASKING"), nil
	case hold != nil:
		row := run.Row(hold.Row)
		row.Play.Outline()
		side := "before "
		if hold.After {
			side = "after "
		}
		detail = paint.Line{paint.Yellow.Text(side + strconv.Itoa(row.Number))}
		if !slices.Contains([]event.Cause{event.Stepped, event.Paused, event.Review, event.Guess}, hold.Cause) {
			reason := strings.Replace(hold.Reason, ": "+run.Info.Dir+"/", ": ", 1) // an editor's breakpoints have whole paths
			detail = append(detail, paint.Dim.Text(", "+reason))
		}
		return paint.Yellow.Badge("PAUSED"), detail
	case m.pausing || run.Holding() > 0:
		return paint.Yellow.Badge("PAUSING"), m.waitingFor(clock)
	case t != nil:
		return paint.Cyan.Badge("WATCHING"), m.waitingFor(clock)
	}
	return paint.Cyan.Badge("RUNNING"), m.waitingFor(clock)
}

func (m *model) outcome() (paint.Span, paint.Line) {
	switch exit := m.run.Exit; {
	case exit == nil:
		return paint.Orange.Badge("CUT OFF"), paint.Line{paint.Orange.Text(strconv.Itoa(m.run.Count[state.Unknown]) + " in flight")}
	case *exit == 0:
		return paint.Green.Badge("DONE"), nil
	case *exit == event.ExitStopped:
		return paint.Orange.Badge("STOPPED"), nil
	default:
		return paint.Red.Badge("FAILED"), paint.Line{paint.Red.Text("exit " + strconv.Itoa(*exit))}
	}
}

func (m *model) waitingFor(clock time.Duration) paint.Line {
	b := m.run.Current()
	if b == nil || b.At == nil {
		return nil
	}
	var line paint.Line
	if done, all := b.At.Progress(); all > 8 {
		line = append(line, paint.Cyan.Text(fmt.Sprintf("%d/%d ", done, all)))
	}
	if p := b.Straggler(clock); p.Host != nil {
		line = append(line, paint.Dim.Text("waiting for "), paint.Cyan.Text(b.Names(state.Distinct).Of(p.Host)+" "+mark.Age(clock-p.Row.Cell(p.Host).Began)))
	}
	return line
}
