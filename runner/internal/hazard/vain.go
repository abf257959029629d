package hazard

import (
	"playhead/templating"
)

// SetInVain is a set_fact or a register that something outranks.
const SetInVain = "set-in-vain"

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
