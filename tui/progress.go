package tui

import (
	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

// progressLine is the line of the header that has the bar.
const progressLine = 1

// drawProgress draws a rule with a stretch for each play and batch, or in a replay, the playback.
func (m *model) drawProgress(c paint.Canvas) {
	c.Repeat(0, c.W, progressLine, paint.Rule.Text("─"))
	if t := m.playback; t != nil && t.at < len(t.events) {
		x := (c.W - 1) * t.at / len(t.events)
		c.Repeat(0, x, progressLine, paint.Violet.Text("━"))
		c.Put(x, progressLine, paint.Violet.Strong("●"))
		return
	}
	current := m.run.Current()
	if current == nil {
		return
	}
	column := func(share float64) int { return int(float64(c.W) * share) }
	done, color := float64(current.Batch), paint.Green
	if m.run.Exit == nil || *m.run.Exit == event.ExitStopped {
		done, color = done-1+shareDone(current), paint.Blue
	}
	m.progress = max(m.progress, shareOfRun(current, done)) // an include that unfolds makes the play longer
	if m.run.Exit != nil && *m.run.Exit == event.ExitOK {
		m.progress = 1
	}
	end := column(m.progress)
	c.Repeat(0, end, progressLine, color.Text("━"))
	c.Repeat(0, column(shareOfRun(current, float64(current.Batch-1))), progressLine, paint.Green.Text("━"))
	for _, p := range m.run.Plays {
		for _, h := range p.Members {
			if h.LeftAt != nil {
				from, to := column(shareOfRun(p, float64(h.Batch-1))), column(shareOfRun(p, float64(h.Batch)))
				c.Repeat(from, min(max(to, from+1), end), progressLine, paint.Red.Text("━"))
			}
		}
	}
	const narrowest = 4 // of a stretch that is set apart
	for batch := 1; batch < current.Batches && current.Batches*max(current.Plays, 1)*narrowest <= c.W; batch++ {
		c.Put(column(shareOfRun(current, float64(batch))), progressLine, paint.Gap(1))
	}
}

// shareOfRun is how far the run is, from 0 to 1, once so many batches of a play are done.
func shareOfRun(p *state.Play, batches float64) float64 {
	ofPlay := batches / float64(max(p.Batches, p.Batch))
	return (float64(max(p.Number, 1)-1) + ofPlay) / float64(max(p.Plays, 1))
}

// shareDone is how far a batch is through its play, from 0 to 1.
func shareDone(p *state.Play) float64 {
	if p.At == nil {
		return 0
	}
	rows := len(p.Outline())
	done, all := p.At.Progress()
	return (float64(p.At.Order) + float64(done)/float64(max(all, 1))) / float64(rows)
}
