package turn

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// defaults gives the module_defaults of a module, unrendered. An inner entry replaces an outer one whole.
func (s *HostTask) defaults(module playbook.Module, scope *vars.Scope) (*templating.Dict, error) {
	if s.Node.Get(playbook.ModuleDefaults) == nil {
		return nil, nil
	}
	var found any
	groups := templating.NewDict()
	for _, level := range s.Node.Values(playbook.ModuleDefaults) {
		byModule, ok := level.(*templating.Dict)
		if !ok {
			return nil, errors.New("module_defaults must be a dictionary of modules, written out")
		}
		for key, value := range byModule.All() {
			name := templating.Str(key)
			if group, isGroup := strings.CutPrefix(name, "group/"); isGroup {
				member, err := s.preparer().modules.InGroup(module, group)
				if err != nil {
					return nil, &templating.Error{Pos: byModule.KeyPos(key), Msg: "module_defaults: " + err.Error()}
				}
				if member {
					groups.Set(group, value)
				}
			} else if slices.Contains(defaultsNames(module.Name), fqcn.Base(name)) || fqcn.Base(name) == fqcn.Base(s.Node.Action) {
				found = value
			}
		}
	}
	groups.Set("", found) // last, so that the module's own entry wins
	var layers []*templating.Dict
	for _, entry := range groups.All() {
		if _, isDict := entry.(*templating.Dict); !isDict {
			var err error
			if entry, err = s.Env.Render(entry, scope); err != nil {
				return nil, err
			}
		}
		layer, _ := entry.(*templating.Dict)
		layers = append(layers, layer)
	}
	return Overlaid(layers...), nil
}

// defaultsNames lists the names whose defaults a module takes.
func defaultsNames(module string) []string {
	switch module {
	case "gather_facts":
		return []string{module, "setup"}
	case "systemd", "systemd_service":
		return []string{"systemd", "systemd_service"}
	}
	return []string{fqcn.Base(module)}
}
