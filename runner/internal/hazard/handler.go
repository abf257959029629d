package hazard

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Lost reports a handler, which is t, that some hosts notified and will now never run.
func (w *Watcher) Lost(t *Task, hosts []string, failed, flushSkipped bool) string {
	fix := "# before the host leaves the play:\n- meta: flush_handlers"
	switch {
	case failed:
		fix = "# on the play:\nforce_handlers: true"
	case flushSkipped:
		fix = "# --skip-tags always or tagged also skips the handlers at the end of a play; end its tasks with:\n- meta: flush_handlers"
	}
	return w.report(t, HandlerLost, hosts, fix,
		"%s notified the handler, but it never ran there, and a new run will find nothing changed and not notify it.", event.Names(hosts))
}

func (w *Watcher) handlerUnknown(t *Task, turn Turn) string {
	for _, name := range turn.Notifies {
		if !turn.HandlersFinal || len(turn.Handlers.Matching(name)) > 0 {
			continue
		}
		if imported := turn.Handlers.ImportNamed(name); imported != nil {
			return w.report(t, HandlerUnknown, []string{turn.Host}, "# an include can be notified by its name; in the place of "+imported.Action+":\ninclude_tasks: FILE",
				"'%s' is the name of the import at %s, and an import cannot be notified: only the tasks in it can. The run ends when this task changes.",
				name, w.line(imported.Pos))
		}
		var known []string
		for _, handler := range turn.Handlers.All() {
			known = append(known, handler.Title())
		}
		fix := "# add a handler with:\nname: " + name
		if near := templating.Suggest(name, known); near != "" {
			fix = "notify: " + near
		}
		return w.report(t, HandlerUnknown, []string{turn.Host}, fix,
			"No handler is named '%s', or listens to it. Nothing shows while the task is unchanged, and the run ends when it changes.", name)
	}
	return ""
}

func (w *Watcher) handlerShadowed(t *Task, turn Turn) string {
	role := t.Node.Role
	if role == nil {
		return ""
	}
	for _, name := range turn.Notifies {
		named := func(handler *playbook.Node) bool { return handler.Name != nil && handler.Title() == name }
		answering := turn.Handlers.Matching(name)
		at := slices.IndexFunc(answering, named)
		// A play's own handler replaces a role's on purpose.
		if at < 0 || answering[at].Role == nil || answering[at].Role.Path == role.Path {
			continue
		}
		winner := answering[at]
		for _, own := range turn.Handlers.Matching(role.Name + " : " + name) {
			if named(own) && own.Role != nil && own.Role.Path == role.Path && !doTheSame(own, winner) {
				return w.report(t, HandlerShadowed, []string{turn.Host}, "notify: \""+role.Name+" : "+name+"\"",
					"The roles %s and %s both have a handler '%s', and only that of %[2]s runs, though it is %[1]s that notifies it.",
					role.Name, winner.Role.Name, name)
			}
		}
	}
	return ""
}

// doTheSame compares arguments as text, since `key=true` gives text where YAML gives a boolean.
func doTheSame(a, b *playbook.Node) bool {
	if a.Module != b.Module || a.Args.Len() != b.Args.Len() || !templating.Equal(a.Values(playbook.When), b.Values(playbook.When)) {
		return false
	}
	for key, value := range a.Args.All() {
		if spelling(value) != spelling(b.Args.Value(templating.Str(key))) {
			return false
		}
	}
	return true
}

func spelling(v any) string {
	if on, isFlag := templating.Bool(v); isFlag {
		return templating.Str(on)
	}
	return templating.Str(v)
}
