package foreign

import "playhead/runner/internal/playbook"

// Prepare gets ready for tasks that are sure to come, while the first logins are under way. Whatever goes wrong here is met
// again, and reported, at the task's turn.
func (b *Bridge) Prepare(tasks []*playbook.Node) {
	prepared := map[*program]bool{}
	for _, n := range tasks {
		p := b.program(n.Module)
		isAction := n.Module.Foreign && p.action != ""
		if isAction || len(b.pluginUses(n)) > 0 {
			_ = b.helper.ensureStarted()
		}
		if n.Module.Foreign && p.packAhead != nil && !prepared[p] {
			prepared[p] = true
			p.packAhead()
		}
	}
}
