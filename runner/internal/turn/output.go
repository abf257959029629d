package turn

import (
	"fmt"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/playbook"
)

// CheckOutput deals with a command whose output was cut. That fails the task only if later tasks could be misled by it.
func (s *HostTask) CheckOutput(o *Outcome) {
	if o.Result.Value(host.OutputCutKey) == nil {
		return
	}
	o.Result.Delete(host.OutputCutKey)
	if s.Node.Get(playbook.Register) != nil {
		o.Fail(fmt.Errorf("%w, and the task registers it: send the output to a file", host.ErrOutputCut))
		return
	}
	s.stream().Notice(s.Node.Pos, host.ErrOutputCut.Error()+", so only its start is kept")
}
