package schedule

import (
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/playbook"
)

// attempts runs the turn until its `until` is met. A verdict other than Proceed is the operator's, given between two.
func (j *job) attempts() (*outcome, debug.Verdict) {
	t := j.turn
	if t.ready != nil {
		return t.ready, debug.Proceed
	}
	until, patient := j.node.Values(playbook.Until), j.node.Get(playbook.Retries) != nil
	retries, err := j.number(playbook.Retries, t.scope, 3)
	delay, delayErr := j.number(playbook.Delay, t.scope, 5)
	if err = first(err, delayErr); err != nil {
		return failure(err), debug.Proceed
	}
	began := time.Now()
	for attempt := 1; ; attempt++ {
		t = j.turn
		if t.ready != nil {
			return t.ready, debug.Proceed
		}
		o := j.execute(t)
		o.duration = time.Since(began)
		repeats := (until != nil || patient) && retries >= 1
		if o.err != nil {
			return o, debug.Proceed
		}
		if repeats {
			o.result.Set("attempts", attempt)
		}
		if j.judge(o); !repeats || o.err != nil {
			return o, debug.Proceed
		}
		met, _, err := j.holds(until, j.seeing(o))
		switch {
		case err != nil:
			o.fail(err)
			return o, debug.Proceed
		case met && (until != nil || !o.failed):
			return o, debug.Proceed
		case attempt > int(retries):
			o.result.Set("attempts", int(retries))
			o.result.Set("failed", true)
			o.failed = true
			return o, debug.Proceed
		}
		o.turn = t
		o.result.Set("retries", int(retries)+1)
		j.tellRetry(o, int(retries)+1-attempt)
		if verdict := j.passAs(o, event.Retrying); verdict != debug.Proceed {
			o.failed = true
			return o, verdict
		}
		if err := control.Sleep(j.patience(), time.Duration(max(delay, 0)*float64(time.Second))); err != nil {
			o.fail(err)
			return o, debug.Proceed
		}
	}
}

// noTraceback is what a failed result has where Ansible may put one.
const noTraceback = "(traceback unavailable)"

// judge applies changed_when and failed_when.
func (j *job) judge(o *outcome) {
	if o.skipped {
		return
	}
	for _, rule := range []struct {
		key     playbook.Key
		name    string
		verdict *bool
	}{{playbook.ChangedWhen, "changed", &o.changed}, {playbook.FailedWhen, "failed", &o.failed}} {
		conditions := j.node.Values(rule.key)
		if conditions == nil {
			continue
		}
		holds, _, err := j.holds(conditions, j.seeing(o))
		if err != nil {
			o.fail(err)
			o.result.Set(rule.name+"_when_result", err.Error())
			return
		}
		if rule.key == playbook.FailedWhen && o.failed && !holds {
			o.result.Set("failed_when_suppressed_exception", noTraceback)
		}
		*rule.verdict = holds
		if o.result.Set(rule.name, holds); rule.key == playbook.FailedWhen {
			o.result.Set("failed_when_result", holds)
		}
	}
}
