package turn

import (
	"slices"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

var (
	// conditions are shown as they are written, and lists rendered. Both add up, and are empty unless they are set.
	conditions = []playbook.Key{playbook.When, playbook.ChangedWhen, playbook.FailedWhen, playbook.Until}
	lists      = []playbook.Key{playbook.Environment, playbook.ModuleDefaults}

	// unsetKeywords has what Ansible shows for a keyword that is not set, where that is not null.
	unsetKeywords = map[playbook.Key]any{
		playbook.AnyErrorsFatal: false, playbook.Async: 0, playbook.Become: false, playbook.BecomeMethod: "sudo", playbook.Delay: DefaultDelay,
		playbook.Poll: 15, playbook.Throttle: 0, playbook.Timeout: 0,
	}
)

// DefaultDelay is the seconds between the attempts of a task that sets no delay.
const DefaultDelay = 5

// failedTask is the task as ansible_failed_task shows it. What cannot be rendered is null.
func (s *HostTask) failedTask(t *Prepared) *templating.Dict {
	f, scope := s.Quiet(), t.Scope.Traced(nil)
	render := func(v any) any {
		rendered, _ := f.Env.Render(v, scope)
		return rendered
	}
	d := templating.DictOf("name", "", "action", f.Node.Action, "args", Overlaid(t.Args))
	d.Set("vars", emit.HideByName(render(Overlaid(f.Node.Vars)))) // the journal is to hold no login's password
	if f.Node.Name != nil {
		d.Set("name", outline.Title(f.Node.Name, f.Env, s.Task.Scope.Traced(nil)))
	}
	for key := range playbook.Keys() {
		var value any
		switch {
		case slices.Contains(conditions, key):
			value = append([]any{}, f.Node.Values(key)...)
		case slices.Contains(lists, key):
			value = render(append([]any{}, f.Node.Values(key)...))
		default:
			value, _ = f.Keyword(key, scope)
			if value == nil {
				value = unsetKeywords[key]
			}
		}
		d.Set(key.String(), value)
	}
	d.Set("collections", vars.Strings(f.Node.Collections()))
	d.Set("tags", vars.Strings(s.Task.Step.Tags))
	d.Set("check_mode", t.Check)
	d.Set("diff", t.Diff)
	d.Set("no_log", t.Hidden)
	d.Set("loop", nil)
	if s.loop != nil {
		d.Set("loop", s.loop.items)
	}
	return d
}
