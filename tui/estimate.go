package tui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/runner/event"
	"playhead/runner/history"
	"playhead/runner/state"
)

// lastTimes is how long the last run of the same playbook still had to go as each task began.
type lastTimes map[stage]timing

// stage counts batches from the last, so that a run of fewer hosts finds its own.
type stage struct {
	task        event.Key
	batchesLeft int
}

type timing struct{ left, took time.Duration }

func stageOf(row *state.Row) stage { return stage{row.Key, row.Play.Batches - row.Play.Batch} }

// loadLastTimes gives no message if there was no such run.
func loadLastTimes(ctx context.Context, run event.Run) tea.Cmd {
	return func() tea.Msg {
		if run.Number == 0 { // it keeps nothing, and reads nothing
			return nil
		}
		events := history.LastAlike(ctx, run)
		if events == nil {
			return nil
		}
		return readLastTimes(events)
	}
}

func readLastTimes(events <-chan event.Event) lastTimes {
	run := state.New()
	var stages []stage
	began := map[stage]time.Duration{}
	for e := range events {
		if e.Host != "" && e.Stop == nil { // what each host did makes no difference
			continue
		}
		run.Fold(&e)
		if row := run.Row(e.Row); e.Type == event.TypeTask && row != nil {
			if _, met := began[stageOf(row)]; !met {
				began[stageOf(row)] = run.Clock(e.Time)
				stages = append(stages, stageOf(row))
			}
		}
	}
	end := run.Clock(run.Latest)
	known, next := lastTimes{}, end
	for _, s := range slices.Backward(stages) {
		known[s] = timing{left: end - began[s], took: next - began[s]}
		next = began[s]
	}
	return known
}

// timeLeft is 0 if it is not known. A task that is slower than it was holds the estimate still.
func (last lastTimes) timeLeft(run *state.Run, clock time.Duration) time.Duration {
	play := run.Current()
	if len(last) == 0 || run.Over || play == nil || play.At == nil {
		return 0
	}
	for _, row := range slices.Backward(play.Outline()[:play.At.Order+1]) {
		t, known := last[stageOf(row)]
		switch {
		case known && row == play.At:
			return t.left - min(max(clock-row.Began(), 0), t.took)
		case known:
			return t.left - t.took
		}
	}
	return 0
}
