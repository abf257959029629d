package job

import (
	"playhead/runner/internal/execute"
	"playhead/runner/internal/turn"
)

// This file notes what a turn is given, so that a resumed run can tell whether it would be given the same.

// givenHostless stands for the digest of a turn that needs no host: a resumed run simply does such a turn again, and compares.
const givenHostless = "hostless"

// open is turn.HostTask.Open. A cell that is done in place of an outdated one gets that one's answers.
func (j *job) open() *turn.Prepared {
	if !j.runner.Journalled {
		return j.task.Open()
	}
	outdated := j.runner.Ledger.Replaces(j.cell)
	j.task.Remember(outdated.LoopAnswers(), false)
	t := j.task.Open()
	if answers := j.task.TakeAnswers(); answers != nil {
		j.loopAnswers = answers
	}
	j.task.Remember(nil, false)
	if earlier := outdated.Turn(j.task.ItemID()); earlier != nil {
		j.task.Remember(earlier.Answers, false)
	}
	return t
}

// prepareAgain renders the current turn from what is known now.
func (j *job) prepareAgain() {
	j.turn = j.open()
	j.task.Render(j.turn)
}

// noteInputs is for a turn that is about to be sent for the first time, or is over without running.
func (j *job) noteInputs() {
	if !j.runner.Journalled {
		return
	}
	j.inputs = inputs{fixCount: j.runner.Ledger.FixCount()}
	switch {
	case !j.cell.Slow:
		j.inputs.given = givenHostless
		return // its module may render more
	case j.turn.Ready != nil:
		j.inputs.given = execute.DigestOfReady(j.turn)
	default:
		j.inputs.given = j.build().Digest()
	}
	j.inputs.answers = j.task.TakeAnswers()
}

// withInputs gives a result the turn's inputs.
func (j *job) withInputs(r *result) *result {
	r.inputs = j.inputs
	if !j.cell.Slow && j.runner.Journalled {
		r.inputs.answers = j.task.TakeAnswers()
	}
	return r
}
