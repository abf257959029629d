package runner

import (
	"slices"
	"strings"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/config"
	"playhead/runner/internal/foreign"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// findModules tells the loader which modules and plugins there are.
func (r *Run) findModules() {
	p := r.project
	r.foreign = foreign.New(p.Env.Stopping(), foreign.Options{
		Config: p.Config, Vault: p.Env.Vault, Native: native, Playbooks: r.options.Playbooks, Notice: r.stream.Notice,
	})
	r.router.Plugins = r.foreign
	p.Env.Duplicate = r.duplicateKey
	p.Env.MatchHosts = func(pattern string) ([]string, error) { return p.Store.Inventory().Find(pattern) }
	p.Loader = &playbook.Loader{
		Resolve: r.resolve, ModuleNames: moduleNames, Enter: r.foreign.AddFolder,
		PythonCollections: r.foreign.PythonCollections,
		Duplicate:         r.duplicateKey, SpareUnknown: !p.Config.Flag(config.UnknownKeywordFails),
	}
	p.Env.Plugins = r.foreign.Plugins(&p.Env)
}

func (r *Run) resolve(name string, at *playbook.Node) (playbook.Module, error) {
	m, err := r.foreign.Resolve(name, at)
	if m.Foreign && r.options.Plan {
		r.stream.Notice(templating.Pos{}, r.foreign.Describe(m))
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
type moduleSpecs struct{ foreign *foreign.Bridge }

func (s moduleSpecs) InGroup(m playbook.Module, group string) (bool, error) {
	return s.foreign.InGroup(m, group)
}

func (s moduleSpecs) Secret(m playbook.Module, argument string) bool {
	if m.Foreign {
		return s.foreign.Secret(m, argument)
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
