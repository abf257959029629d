package job

import (
	"context"
	"time"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/others"
	"playhead/runner/internal/turn"
)

// runAmongOthers runs a call that the journal has been told of, unless another run is at work on its host. It then fails the
// task, waits, or goes on, as the run's policy and the operator say.
func (j *job) runAmongOthers(ctx context.Context, call *execute.Call, r *result) *turn.Outcome {
	const longestPause = 5 * time.Second
	runner, host := j.runner, j.cell.Host.Name
	report := func(message string) bool { return runner.Inspector.OtherRun(j.task, message) }
	said := ""
	for pause := time.Second / 4; ; pause = min(2*pause, longestPause) {
		claim := runner.Others.Claim(j.turn)
		call.Carry(claim)
		o := runner.Executor.Run(ctx, call)
		if claim != nil && claim.Passed {
			runner.Others.Passed(host)
		}
		if claim == nil || len(claim.Others) == 0 {
			return o
		}

		runner.Ledger.Answered(j.cell, j.task.ItemID())
		waitFor, err := runner.Others.Meet(j.waiting(), others.Meeting{Host: host, Others: claim.Others, Report: report})
		if err == nil && waitFor != "" {
			if waitFor != said {
				said = waitFor
				runner.Executor.Progress(j.task, j.turn, host+" waits for "+waitFor+" to end")
			}
			err = control.Sleep(j.waiting(), pause)
		}
		runner.Executor.TimePassed()
		if err != nil {
			r.sent = false
			refused := j.turn.Failure(err)
			refused.Started = o.Started
			return refused
		}
		runner.Ledger.Sending(j.cell, j.task.ItemID())
	}
}
