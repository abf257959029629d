package turn

import (
	"slices"

	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// AlwaysNotifies reports whether a host has passed a task that notifies a handler in every run, whatever it finds.
func AlwaysNotifies(b *outline.Batch, h *ledger.Host, handler *playbook.Node) bool {
	for s := range outline.Tasks(b.Top) {
		n := s.Node()
		if s.Row == h.Row() && h.Position.FailedAt == s.Row {
			break
		}
		if n.Get(playbook.Notify) == nil || !alwaysChanges(n) || s.HostsAmong([]*ledger.Host{h}) == nil {
			continue
		}
		renderer := RendererOf(b.Play, n).Quiet()
		scope, err := renderer.Frame.Scope(h.Vars)
		if err != nil || !renderer.alwaysRuns(scope) {
			continue
		}
		names, _ := renderer.Notifications(scope) // what cannot be rendered is not known to notify
		for _, name := range names {
			if slices.Contains(b.Play.Handlers.Matching(name), handler) {
				return true
			}
		}
	}
	return false
}

func alwaysChanges(n *playbook.Node) bool {
	if rules := n.Values(playbook.ChangedWhen); rules != nil {
		on, isFlag := templating.Bool(rules[0])
		return len(rules) == 1 && isFlag && on
	}
	return Traits(n.Module).Has(spec.RunsCommand) && n.Args.Value("creates") == nil && n.Args.Value("removes") == nil
}

// alwaysRuns reports whether the node's conditions hold without reading what a task has found.
func (f Renderer) alwaysRuns(scope *vars.Scope) bool {
	tracker := &vars.Tracker{Source: func(read vars.Read, _ bool) string {
		if read.Level == vars.Learned && read.Name != "ansible_facts" && !vars.IsFact(read.Name) {
			return "an earlier task"
		}
		return ""
	}}
	holds, _, _ := f.When(scope.Tracked(tracker))
	return holds && tracker.Take() == ""
}
