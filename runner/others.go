package runner

import "playhead/runner/internal/others"

// watchOthers gives what announces the run on its hosts. Only the grid stops for another run unasked.
func (r *Run) watchOthers() *others.Watch {
	o := r.options
	policy := others.GoOn
	switch {
	case o.Exclusive:
		policy = others.Fail
	case o.Forecast && o.Interactive:
		policy = others.Ask
	}
	return others.New(others.Options{
		Policy: policy, Number: o.Number, Began: r.began, Playbooks: o.Playbooks, Stream: r.stream,
		Attended: r.attendance.Attended, Need: r.attendance.Need, Breaks: func() bool { return r.session.BreaksOnHazards() },
	})
}
