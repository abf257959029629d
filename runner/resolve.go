package runner

import (
	"slices"
	"strings"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/config"
	"playhead/runner/internal/foreign"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
)

// findModules tells the loader and the scheduler which modules and plugins there are.
func (r *Run) findModules() {
	e := r.engine
	r.foreign = foreign.New(e.Env.Stopping(), foreign.Options{
		Config: e.Config, Vault: e.Env.Vault, Native: native, Playbooks: r.options.Playbooks, Notice: r.stream.Notice,
	})
	r.closers = append(r.closers, r.foreign.Close)
	e.Router.Plugins = r.foreign
	e.Env.Duplicate = r.duplicateKey
	e.Env.MatchHosts = func(pattern string) ([]string, error) { return e.Store.Inventory().Find(pattern) }
	e.Loader = &playbook.Loader{
		Resolve: r.resolve, ModuleNames: moduleNames, Enter: r.foreign.AddFolder,
		PythonCollections: r.foreign.PythonCollections,
		Duplicate:         r.duplicateKey, SpareUnknown: !e.Config.Flag(config.UnknownKeywordFails),
	}
	e.Secret, e.Foreign, e.InGroup, e.Env.Plugins = r.isSecret, r.foreign.Run, r.foreign.InGroup, r.foreign.Plugins(&e.Env)
	e.CheckPlugins, e.AnnouncePlugins = r.foreign.CheckPlugins, r.foreign.AnnouncePlugins
}

func (r *Run) resolve(name string, at *playbook.Node) (playbook.Module, error) {
	m, err := r.foreign.Resolve(name, at)
	if m.Foreign && r.options.Plan {
		r.stream.Notice(at.Pos, r.foreign.Describe(m))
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

func (r *Run) isSecret(m playbook.Module, argument string) bool {
	if m.Foreign {
		return r.foreign.Secret(m, argument)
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
		if id != "prompt" && !strings.HasSuffix(id, "@prompt") {
			flags = append(flags, "--vault-id="+id)
		}
	}
	return r.foreign.Inventory(sources, flags)
}
