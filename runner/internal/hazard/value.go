package hazard

import (
	"cmp"
	"fmt"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Pitfall reports what a host's template has done with a value.
func (w *Watcher) Pitfall(t *Task, host string, scope *vars.Scope, p templating.Pitfall) string {
	what := "the value"
	if p.Variable != "" {
		what = "'" + p.Variable + "'"
	}
	root, _, _ := strings.Cut(p.Variable, ".")
	if winner, found := scope.Winner(root); found && p.Defined.File == "" {
		p.Defined = winner.Pos()
	}
	if p.Defined.File != "" {
		what += " (" + w.line(p.Defined) + ")"
	}
	if p.Kind == templating.NoOutput {
		return w.report(t, EmptyIsNone, []string{host}, "# end the template with an else branch:\n{% else %}{{ '' }}{% endif %}",
			"The template of %s printed nothing for %s, which gives None and not an empty text: ~ writes the word None, and an argument counts as missing.",
			what, host)
	}
	return w.report(t, TextIsNoList, []string{host}, "# write a real list, or make one of the text:\n\"{{ "+cmp.Or(p.Variable, "VALUE")+" | from_yaml }}\"",
		"For %s, %s is text that looks like a list: join and for go through its letters, with_items runs once, and loop fails.", host, what)
}

func (w *Watcher) line(pos templating.Pos) string {
	at := w.Stream.Place(pos)
	return fmt.Sprintf("%s:%d", at.File, at.Line)
}

// HiddenItem reports a loop that changes a variable which an include around it has made of its own item.
func (w *Watcher) HiddenItem(t *Task, host, loopVar, variable string, include *playbook.Node) string {
	return w.report(t, LoopHidesItem, []string{host}, "# on the include, with its vars changed to match:\nloop_control:\n  loop_var: outer_"+loopVar,
		"This loop hides the '%s' of the include at %s. The include's variable '%s' is rendered only here, so it gets the inner %[1]s.",
		loopVar, w.line(include.Pos), variable)
}

// setInVain finds a set_fact or a register that something outranks.
func (w *Watcher) setInVain(t *Task, turn Turn) string {
	for key, v := range turn.Sets.All() {
		name := templating.Str(key)
		above, outranked := turn.Scope.Outranking(name)
		if !outranked {
			continue
		}
		// A task that only passes the value on, or supplies a default, loses nothing.
		if winning, err := t.Env.Render(above.Value, turn.Scope); err == nil && templating.Str(winning) != templating.Str(v) {
			return w.inVain(t, turn, "set_fact", name, above.Origin)
		}
	}
	for _, name := range t.Node.Registers() {
		if above, outranked := turn.Scope.Outranking(name); outranked {
			return w.inVain(t, turn, "register", name, above.Origin)
		}
	}
	return ""
}

func (w *Watcher) inVain(t *Task, turn Turn, how, name, origin string) string {
	return w.report(t, SetInVain, []string{turn.Host}, "# use another name than "+name,
		"%s does not change '%s' for %s, because the value from %s outranks it.", how, name, turn.Host, origin)
}
