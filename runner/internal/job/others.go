package job

import (
	"context"
	"time"

	"playhead/runner/internal/execute"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/others"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/wait"
)

// runAmongOthers runs a call that the journal has been told of, unless another run is at work on its host. It then fails the
// task, waits, or goes on, as the run's policy and the operator say.
func (j *job) runAmongOthers(ctx context.Context, call *execute.Call, r *result) *turn.Outcome {
	const longestPause = 5 * time.Second
	runner, host := j.runner, j.cell.Host.Name
	report := func(message string) bool { return runner.Inspector.OtherRun(j.task, message) }
	said := ""
	for pause := time.Second / 4; ; pause = min(2*pause, longestPause) {
		var o *turn.Outcome
		found := j.askOwnHost(ctx)
		if len(found) == 0 {
			o, found = j.runClaimed(ctx, call)
		}
		if len(found) == 0 {
			return o
		}

		runner.Ledger.Answered(j.cell, j.task.ItemID())
		waitFor, err := runner.Others.Meet(j.waiting(), others.Meeting{Host: host, Others: found, Report: report})
		if err == nil && waitFor != "" {
			if waitFor != said {
				said = waitFor
				runner.Executor.Progress(j.task, j.turn, host+" waits for "+waitFor+" to end")
			}
			err = wait.Sleep(j.waiting(), pause)
		}
		runner.Executor.TimePassed()
		if err != nil {
			r.sent = false
			r.heldBack = true
			refused := j.turn.Failure(err)
			refused.Started = o != nil && o.Started
			return refused
		}
		runner.Ledger.Sending(j.cell, j.task.ItemID())
	}
}

// runClaimed runs a call that announces the run. If the host names other runs, nothing has run.
func (j *job) runClaimed(ctx context.Context, call *execute.Call) (*turn.Outcome, []wire.Announcement) {
	claim := j.runner.Others.Claim(j.turn)
	call.Carry(claim)
	firstEnded := j.queueLaterItems(ctx, call)
	defer firstEnded()
	o := j.runner.Executor.Run(ctx, call)
	if claim == nil {
		return o, nil
	}
	if claim.Passed {
		j.runner.Others.Passed(j.cell.Host.Name)
	}
	return o, claim.Others
}

// askOwnHost gives the other runs on the host that a delegated task is for, so that a host is not drained and then refused.
func (j *job) askOwnHost(ctx context.Context) []wire.Announcement {
	endpoint, claim := j.runner.Others.ClaimOwnHost(j.turn, func() bool {
		return lookahead.LogsIn(j.runner.Preparer.Previewer(), j.task.Task.Step, j.cell.Host)
	})
	if claim == nil {
		return nil
	}
	j.runner.Executor.AskAboutOthers(ctx, endpoint, claim)
	switch {
	case claim.Passed:
		j.runner.Others.Passed(j.cell.Host.Name)
	case len(claim.Others) == 0:
		j.runner.Others.Silent(j.cell.Host.Name)
	}
	return claim.Others
}
