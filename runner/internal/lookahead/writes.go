package lookahead

import (
	"cmp"
	"maps"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Writes is what some tasks that have not run yet may set. Each text names a task. The zero value has nothing.
type Writes struct {
	Names     map[string]string
	AnyName   string // it may define variables whose names cannot be known
	Facts     string
	Inventory string
}

// Any reports whether anything may be set.
func (w *Writes) Any() bool { return len(w.Names) > 0 || w.AnyName+w.Facts+w.Inventory != "" }

// Add takes in what a task may set.
func (w *Writes) Add(n *playbook.Node) {
	source := "the task '" + n.Title() + "'"
	for _, name := range n.Registers() {
		w.addName(name, source)
	}
	switch traits := turn.Traits(n.Module); {
	case traits.Has(spec.SetsNamedVariables):
		for key := range n.Args.All() {
			name := templating.Str(key)
			w.addName(name, source)
			if !playbook.IsVariableName(name) || name == playbook.RawParams {
				w.AnyName = source
			}
		}
	case traits.Has(spec.ChangesInventory) || n.Kind == playbook.Meta && n.MetaAction() == "refresh_inventory":
		w.Inventory = source
	case traits.Has(spec.LoadsVariables):
		w.AnyName = source
	case n.IsInclude() || n.Dynamic != nil || n.Module.Foreign && traits.Has(spec.GivesFacts):
		w.AnyName, w.Facts = source, source
	case traits.Has(spec.GivesFacts):
		w.Facts = source
	}
}

func (w *Writes) addName(name, source string) {
	if w.Names == nil {
		w.Names = map[string]string{}
	}
	w.Names[name] = source
}

// Source is a vars.Tracker's: it names the task that may yet change a variable, or gives "".
func (w *Writes) Source(read vars.Read, found bool) string {
	switch name := read.Name; {
	case read.Level == vars.Local:
		return ""
	case w.Names[name] != "":
		return w.Names[name]
	case name == "groups" || name == "group_names" || name == "hostvars":
		return w.Inventory
	case name == "ansible_facts" || vars.IsFact(name):
		return w.Facts
	case !found:
		return cmp.Or(w.AnyName, w.Inventory)
	}
	return ""
}

// Clone gives a copy that later additions leave as it is.
func (w *Writes) Clone() *Writes {
	clone := *w
	clone.Names = maps.Clone(w.Names)
	return &clone
}
