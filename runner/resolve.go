package runner

import (
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/config"
	"playhead/runner/internal/foreign"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/schedule"
)

// findModules tells the loader which modules and plugins there are.
func (r *Run) findModules() {
	r.foreign = foreign.New(r.env.Stopping(), foreign.Options{
		Config: r.config, Vault: r.env.Vault, Native: native, Playbooks: r.options.Playbooks, Notice: r.stream.Notice,
	})
	r.router.Plugins = r.foreign
	r.env.Duplicate = r.duplicateKey
	r.env.MatchHosts = func(patterns []string) []string { return r.store.Inventory().Hostnames(patterns) }
	r.loader = &playbook.Loader{
		MetaActions: schedule.MetaTraits(), Resolve: r.resolve, ModuleNames: moduleNames, Enter: r.foreign.AddDirectory,
		PythonCollections: r.foreign.PythonCollections,
		Duplicate:         r.duplicateKey, SpareUnknown: !r.config.Flag(config.UnknownKeywordFails),
	}
	r.env.Plugins = r.foreign.Plugins(&r.env)
}

func (r *Run) resolve(name string, at *playbook.Node) (playbook.Module, error) {
	m, err := r.foreign.Resolve(name, at)
	if m.Foreign && r.options.Plan {
		if _, said := r.notNative.LoadOrStore(m.Name, true); !said {
			r.stream.Send(event.Event{Type: event.TypeNotice, Kind: event.NoticeNotNative, Text: m.Name, Message: r.foreign.Describe(m)})
		}
	}
	return m, err
}

func native(name string) (playbook.Module, bool) {
	spec, ok := module.Lookup(name)
	if !ok {
		return playbook.Module{}, false
	}
	return playbook.Module{Name: spec.Name, Hostless: control.Has(spec.Name)}, true
}

func moduleNames() []string {
	var names []string
	for _, spec := range module.All() {
		names = append(names, spec.Name)
	}
	return names
}

// moduleSpecs implements turn.Modules.
type moduleSpecs struct {
	*foreign.Bridge
	loader *playbook.Loader
}

func (s moduleSpecs) Resolve(name string, at *playbook.Node) (playbook.Module, error) {
	return s.loader.Resolve(name, at)
}

func (s moduleSpecs) Secret(m playbook.Module, argument string) bool {
	if m.Foreign {
		return s.Bridge.Secret(m, argument)
	}
	spec, native := module.Lookup(m.Name)
	return native && slices.ContainsFunc(spec.Options, func(o module.Option) bool {
		return o.Secret && (o.Name == argument || slices.Contains(o.Aliases, argument))
	})
}

// listInventory reads an inventory plugin's source. ansible-inventory gets the vault passwords that need no prompt.
func (r *Run) listInventory(sources []string) ([]byte, error) {
	var flags []string
	for _, file := range r.options.VaultPasswordFiles {
		flags = append(flags, "--vault-password-file="+file)
	}
	for _, id := range r.options.VaultIDs {
		if id != prompt && !strings.HasSuffix(id, "@"+prompt) {
			flags = append(flags, "--vault-id="+id)
		}
	}
	return r.foreign.Inventory(sources, flags)
}
