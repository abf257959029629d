package inspect

import (
	"cmp"
	"slices"

	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// pitfalls reports what a turn's templates have met.
func (in *Inspector) pitfalls(hostTask *turn.HostTask, t *turn.Prepared) (kind string) {
	for _, p := range hostTask.TakePitfalls() {
		kind = cmp.Or(in.Watcher.Pitfall(in.describe(hostTask.Task), hostTask.Host.Name, t.Scope.Traced(nil), p), kind)
	}
	return kind
}

// Pitfalls is, in a plan, for all of one host's turns. withFile says that a template's file is worth rendering.
func (in *Inspector) Pitfalls(items []turn.Item, withFile bool) {
	first := items[0]
	if slices.ContainsFunc(items, func(item turn.Item) bool { return item.Unknown.Any() != "" }) {
		return
	}
	in.pitfalls(first.Task, first.Prepared)
	if withFile && hasTemplate(first) {
		if _, err := renderTemplate(first); err == nil {
			in.pitfalls(first.Task, first.Prepared)
		}
	}
}

// hiddenItem looks at a loop inside an include that loops too, and has made variables of its item.
func (in *Inspector) hiddenItem(t *turn.Task) string {
	if t.Node.Loop == nil {
		return ""
	}
	loopVar := templating.Str(cmp.Or(t.Node.Loop.Control.Value("loop_var"), any("item")))
	for outer := range t.Node.Lineage() {
		if _, hasItem := outer.Params.Get(loopVar); !hasItem {
			continue
		}
		if name := readsFrom(t.Quiet(), outer.Parent.Vars, loopVar); name != "" {
			return in.Watcher.HiddenItem(in.describe(t), t.Hosts[0].Name, loopVar, name, outer.Parent)
		}
		break
	}
	return ""
}

// readsFrom names one of some variables that is made of loopVar, and that the task's first item reads. It may give "".
func readsFrom(t *turn.Task, variables *templating.Dict, loopVar string) string {
	if variables.Len() == 0 {
		return ""
	}
	hostTask := t.For(t.Hosts[0])
	item := turn.Item{Prepared: hostTask.Open(), Task: hostTask}
	plain := item.Scope
	read := map[string]bool{}
	item.Scope = plain.Traced(func(_ *vars.Host, name string, _ bool) { read[name] = true })
	hostTask.Render(item.Prepared)
	if hasTemplate(item) {
		_, _ = renderTemplate(item) // only what it reads matters
	}
	for key, written := range variables.All() {
		name := templating.Str(key)
		if winner, _ := plain.Winner(name); !read[name] || !winner.In(variables) {
			continue
		}
		readsItem := false
		_, _ = hostTask.Env.Render(written, plain.Traced(func(_ *vars.Host, name string, _ bool) { readsItem = readsItem || name == loopVar }))
		if readsItem {
			return name
		}
	}
	return ""
}
