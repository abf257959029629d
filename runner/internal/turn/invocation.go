package turn

import "playhead/runner/internal/action"

// AddInvocation gives a result that will be read the arguments of its module, unless a Python module has done so.
func (s *HostTask) AddInvocation(o *Outcome) {
	switch {
	case !s.keepsResult():
		o.Result.Delete(action.InvocationKey)
	case o.Err == nil && !o.Turn.Module.Foreign && o.Result.Value("ansible_job_id") == nil:
		action.AddInvocation(o.Result, o.Turn.Module.Name, o.Turn.Args)
	}
}
