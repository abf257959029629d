package runner

import (
	"slices"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
)

// findModules tells the loader and the scheduler which modules there are.
func (r *Run) findModules() {
	r.engine.Loader = &playbook.Loader{Resolve: resolve, ModuleNames: moduleNames}
	r.engine.Secret = isSecret
}

func resolve(name string, _ *playbook.Node) (playbook.Module, error) {
	spec, native := module.Lookup(name)
	if !native {
		return playbook.Module{}, playbook.ErrNoModule
	}
	return playbook.Module{Name: spec.Name, Hostless: control.Has(spec.Name)}, nil
}

func moduleNames() []string {
	var names []string
	for _, spec := range module.All() {
		names = append(names, spec.Name)
	}
	return names
}

func isSecret(m playbook.Module, argument string) bool {
	spec, native := module.Lookup(m.Name)
	return native && slices.ContainsFunc(spec.Options, func(o module.Option) bool {
		return o.Secret && (o.Name == argument || slices.Contains(o.Aliases, argument))
	})
}
