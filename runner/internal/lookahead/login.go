package lookahead

import (
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
)

// LogsIn reports whether a task after a step is sure to run on a host itself, by a connection that is known already. It looks
// no further than a guard, or than a wait for the host to come up.
func LogsIn(previewer turn.Previewer, after *outline.Step, h *ledger.Host) bool {
	var writes Writes
	for next := range From(after.Batch, after, []*ledger.Host{h}, &writes) {
		n := next.Step.Node()
		switch {
		case next.Step == after || next.InRescue:
			continue
		case next.Guarded || !next.Certain || n.Module.Name == "wait_for_connection":
			return false
		case n.Kind != playbook.Task || n.Module.Hostless:
			continue
		}
		task, _ := previewer.Apart().Task(next.Step, next.Hosts) // its turn reports the error
		if task == nil {
			return false
		}
		task.Source = writes.Clone().Source
		t := task.For(h).Prepare()
		if t.Route != nil && !t.Skipped() && !t.Delegated() && t.Unknown.Whether() == "" {
			return t.Unknown.Connection == ""
		}
	}
	return false
}
