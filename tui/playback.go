package tui

import (
	"math"
	"slices"
	"time"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

// playback is a replay's events, and the playhead among them.
type playback struct {
	events              []*packed
	at                  int // how many are folded
	closed              bool
	playing             bool
	held                bool // at the end of a recording that may grow
	resumable, undoable bool // its run is
	speed               float64
	now                 time.Time // while playing
}

// watching reports whether the playhead rides the end of a recording that is still growing.
func (t *playback) watching() bool {
	return !t.closed && !t.playing && !t.held && t.at == len(t.events)
}

// seek moves the playhead. The state is a fold, so going back is folding again from the start.
func (m *model) seek(to int) {
	t := m.playback
	if to < t.at {
		m.run, t.at = state.New(), 0
		m.grid.Show(m.run)
		m.progress = 0
	}
	events := t.events[t.at:to]
	t.at = to
	m.advance(events, t.closed && to == len(t.events))
	m.markDifferences()
}

func (m *model) stepPlayback(by int) {
	t := m.playback
	t.playing, m.follow = false, true
	for i := t.at + by; i >= 0 && i < len(t.events); i += by {
		if t.events[i].Type == event.TypeTask {
			m.seek(i)
			return
		}
	}
	if by > 0 {
		m.seek(len(t.events))
	}
}

func (m *model) rewind() {
	m.playback.playing = false
	m.follow = true
	m.seek(max(0, slices.IndexFunc(m.playback.events, func(e *packed) bool { return e.Type == event.TypeTask })))
}

func (m *model) seekEnd() {
	m.playback.playing = false
	m.playback.held = false
	m.follow = true
	m.seek(len(m.playback.events))
}

func (m *model) seekFailure() {
	t := m.playback
	i := slices.IndexFunc(t.events, func(e *packed) bool {
		ends := e.Type == event.TypeLoop || e.Type == event.TypeResult && e.Item == nil
		return ends && (e.Status == event.Failed || e.Status == event.Unreachable)
	})
	if i < 0 {
		m.say(paint.Dim, "Nothing failed.")
		return
	}
	t.playing = false
	m.seek(i + 1)
	if row := m.run.Row(t.events[i].Row); row != nil {
		m.grid.Select(state.Place{Row: row, Host: row.Play.Host(t.events[i].Host)})
		m.offer(nil)
	}
}

func (m *model) togglePlay() {
	t := m.playback
	if t.playing {
		t.playing = false
		return
	}
	switch {
	case t.held:
		m.seekEnd()
		return
	case t.watching():
		t.held = true
		return
	case t.at == len(t.events):
		m.rewind()
	}
	t.playing = true
	t.now = m.run.Latest
	m.follow = true
}

func (m *model) changeSpeed(by int) {
	m.playback.speed = min(max(math.Ldexp(m.playback.speed, by), 1.0/16), 256)
}

// play moves a playback on by one beat. The time that the run spent waiting for its operator is left out.
func (m *model) play() {
	t := m.playback
	if t == nil || !t.playing {
		return
	}
	t.now = t.now.Add(time.Duration(float64(mark.Beat) * t.speed))
	if t.at < len(t.events) && (m.run.Stop != nil || t.at > 0 && t.events[t.at-1].Type == event.TypeQuestion) {
		t.now = t.events[t.at].Time
	}
	to := t.at
	for to < len(t.events) && !t.events[to].Time.After(t.now) {
		to++
	}
	m.seek(to)
	t.playing = to < len(t.events)
}
