package turn

import (
	"fmt"
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// joins is what the earlier items of an add_host or a group_by have asked for. The inventory changes only when the
// whole task has gone well, so it cannot tell.
type joins struct {
	asked   map[string]bool
	changed bool
}

// completeJoin settles whether a change to the inventory is news, and whether it notifies.
func (s *HostTask) completeJoin(o *Outcome) {
	join := o.Control.Join
	if join == nil || s.Node.Get(playbook.ChangedWhen) != nil {
		return
	}
	key := fmt.Sprint(join.Host, "\x00", join.Group, join.Groups, templating.Repr(Overlaid(join.Vars)))
	if s.joins.asked[key] || o.Verdict.Failed || o.Verdict.Changed && s.onlyRepeatsParents(o) {
		o.Verdict.Changed = false
		o.Result.Set("changed", false)
	}
	// Ansible looks for handlers before it makes an item's change, so only the change of an earlier item counts.
	if !s.joins.changed {
		o.Notify = nil
	}
	if s.joins.asked == nil {
		s.joins.asked = map[string]bool{}
	}
	s.joins.asked[key] = true
	s.joins.changed = s.joins.changed || o.Verdict.Changed
}

// onlyRepeatsParents reports whether a group_by's host is in the group already, and an earlier host asks for its parents.
func (s *HostTask) onlyRepeatsParents(o *Outcome) bool {
	if !slices.Contains(s.preparer().store.Inventory().GroupNames(s.Host.Name), o.Control.Join.Group) {
		return false
	}
	asksTheSame := func(item Item) bool {
		return item.Ready == nil && templating.Equal(item.Args, o.Turn.Args) && !item.failsWhateverItDoes()
	}
	for _, h := range s.Task.Workers() {
		if h == s.Host {
			break
		}
		if slices.ContainsFunc(s.Task.Quiet().Items(h), asksTheSame) {
			return true
		}
	}
	return false
}

// failsWhateverItDoes reports whether a previewed turn's failed_when holds without its result.
func (item Item) failsWhateverItDoes() bool {
	conditions := item.Task.Node.Values(playbook.FailedWhen)
	holds, _, err := item.Task.Holds(conditions, item.Scope)
	return len(conditions) > 0 && holds && err == nil
}
