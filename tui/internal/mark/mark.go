// Package mark gives each state its glyph and colour, and writes times, so that the grid and the
// panes speak alike.
package mark

import (
	"fmt"
	"strconv"
	"time"

	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

var glyphs = [state.States]paint.Span{
	state.None:        paint.Faint.Text(" "),
	state.Possible:    paint.Faint.Text("◌"),
	state.Coming:      paint.Faint.Text("○"),
	state.Covered:     paint.Dim.Strong("·"),
	state.Skipped:     paint.Dim.Text("⊘"),
	state.OK:          paint.Green.Text("✓"),
	state.Changed:     paint.Yellow.Text("✱"),
	state.Ignored:     paint.Orange.Text("≈"),
	state.Rescued:     paint.Violet.Text("✚"),
	state.Queued:      paint.Dim.Text("○"),
	state.Running:     paint.Cyan.Strong("⠹"),
	state.Retrying:    paint.Orange.Strong("↻"),
	state.Held:        paint.Blue.Strong("◉"),
	state.Dropped:     paint.Red.Text("†"),
	state.Unknown:     paint.Orange.Strong("?"),
	state.Unreachable: paint.Red.Strong("↯"),
	state.Failed:      paint.Red.Strong("✗"),
}

// Beat is the time between two frames of whatever moves.
const Beat = 100 * time.Millisecond

// Glyph is a state's sign.
func Glyph(s state.State) paint.Span { return glyphs[s] }

// Moving is Glyph at a moment of the run's clock, so that a running cell spins.
func Moving(s state.State, clock time.Duration) paint.Span {
	glyph := glyphs[s]
	if s == state.Running {
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		glyph.Text = string(frames[int(clock/Beat)%len(frames)])
	}
	return glyph
}

// Word is a state's name in its colour.
func Word(s state.State) paint.Span { return max(glyphs[s].Fg, paint.Dim).Text(s.String()) }

// Counts writes how many are in each state, the one that matters most last.
func Counts(counts *state.Counts) (line paint.Line) {
	for s := state.Possible; s < state.States; s++ {
		if counts[s] > 0 {
			line = append(line, glyphs[s], Word(s).Fg.Text(" "+strconv.Itoa(counts[s])), paint.Gap(2))
		}
	}
	return line[:max(0, len(line)-1)]
}

// Took writes a duration to about three figures.
func Took(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return Clock(d)
}

// Age writes a duration in at most four characters, for a running cell.
func Age(d time.Duration) string {
	switch {
	case d < 100*time.Second:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 100*time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%dh", d/time.Hour)
}

// Clock writes M:SS or H:MM:SS.
func Clock(d time.Duration) string {
	s := int(d / time.Second)
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}
