package turn

import (
	"slices"

	"playhead/runner/internal/action"
	"playhead/runner/internal/playbook"
)

// noTraceback is what a failed result has where Ansible may put one.
const noTraceback = "(traceback unavailable)"

// ApplyConditions applies changed_when and failed_when.
func (s *HostTask) ApplyConditions(o *Outcome) {
	if o.Verdict.Skipped {
		return
	}
	if changed, asked := s.evaluateRule(playbook.ChangedWhen, o); asked {
		o.Verdict.Changed = changed
		o.Result.Set("changed", changed)
	}
	failed, asked := s.evaluateRule(playbook.FailedWhen, o)
	if !asked {
		return
	}
	if o.Verdict.Failed && !failed {
		o.Result.Set("failed_when_suppressed_exception", noTraceback)
	}
	o.Verdict.Failed = failed
	o.Result.Set("failed", failed)
	o.Result.Set("failed_when_result", failed)
}

// evaluateRule evaluates a rule, if the task has it. One that cannot be evaluated fails the outcome.
func (s *HostTask) evaluateRule(rule playbook.Key, o *Outcome) (holds, asked bool) {
	conditions := s.Node.Values(rule)
	if conditions == nil || o.Err != nil {
		return false, false
	}
	holds, _, err := s.Holds(conditions, s.ScopeAfter(o))
	if err != nil {
		o.Fail(err)
		o.Result.Set(rule.String()+"_result", err.Error())
	}
	return holds, err == nil
}

// Exhausted fails an outcome whose `until` was never met. As in Ansible, a failed_when that said no has the last word.
func (o *Outcome) Exhausted(attempts int) {
	o.Result.Set("attempts", attempts)
	o.Result.Set("failed", true)
	o.Verdict.Failed = o.Result.Value("failed_when_result") != false
}

// Complete adds to an outcome what the task says of it: whether its trouble is ignored, and whom it notifies.
func (s *HostTask) Complete(o *Outcome) {
	t := o.Turn
	for name, value := range t.Locals.All() {
		o.Result.Set(name, value)
	}
	if !s.Loops() {
		o.Result.Delete(action.InvocationKey) // Ansible registers only that of a loop's item
	}
	if t.lacksLabel {
		s.labelAgain(o)
	}
	var err error
	switch {
	case o.Verdict.Unreachable:
		o.Verdict.Ignored, err = s.Flag(playbook.IgnoreUnreachable, t.Scope, false)
	case o.Verdict.Failed:
		o.Notify = nil
		o.Result.Set("exception", noTraceback)
		o.Verdict.Ignored, err = s.Flag(playbook.IgnoreErrors, t.Scope, false)
		o.Verdict.Ignored = o.Verdict.Ignored || IsUndefined(err) // Ansible takes the unrendered text for true
		o.Verdict.Ignored = o.Verdict.Ignored && s.Node.Kind != playbook.Meta
	case !o.Verdict.Skipped:
		o.Notify, err = s.Notifications(t.Scope)
	}
	if err != nil {
		o.Fail(err)
	}
	s.completeJoin(o)
}

// KeepChange makes an outcome count as a change, because an earlier attempt at its turn had made one, or may have. It
// notifies even if it is skipped now: a restart too many does less harm than one that is lost.
func (s *HostTask) KeepChange(o *Outcome, notified []string) {
	switch {
	case o.Verdict.Trouble() || slices.Contains(s.Node.Values(playbook.ChangedWhen), any(false)):
	case o.Verdict.Skipped && notified != nil:
		o.Notify = notified
	case o.Verdict.Skipped:
		o.Notify, _ = s.Notifications(o.Turn.Scope) // the earlier attempt would have failed by a bad name
	default:
		o.Verdict.Changed = true
		o.Result.Set("changed", true)
	}
}
