package turn

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/internal/module/packages"
	"playhead/runner/internal/module/system"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// defaults gives the module_defaults of a module, unrendered. action is its name in the task. An inner entry replaces an outer one whole.
func (s *HostTask) defaults(module playbook.Module, action string, scope *vars.Scope) (*templating.Dict, error) {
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
			} else if slices.Contains(defaultsNames(module.Name), fqcn.Base(name)) || fqcn.Base(name) == fqcn.Base(action) {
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
	case "dnf", "yum":
		return []string{"dnf", "yum"}
	}
	return []string{fqcn.Base(module)}
}

// backEnds lists the modules to which package and service may pass a task.
var backEnds = map[string][]string{"package": packages.BackEnds, "service": system.BackEnds}

// backEndDefaults renders the module_defaults of each module to which a task may be passed. The host chooses among those, so an
// undefined variable is no error yet: its message takes the place of that module's defaults.
func (s *HostTask) backEndDefaults(t *Prepared) (*templating.Dict, error) {
	if s.Node.Get(playbook.ModuleDefaults) == nil {
		return nil, nil
	}
	byModule := templating.NewDict()
	for _, name := range backEnds[t.Module.Name] {
		written, err := s.defaults(playbook.Module{Name: name}, name, t.Scope)
		if err != nil {
			return nil, err
		}
		if written.Len() == 0 {
			continue
		}
		written = written.Clone()
		for key := range t.Args.All() {
			written.Delete(key)
		}
		rendered, err := s.Env.Render(written, t.Scope)
		if IsUndefined(err) {
			rendered = err.Error()
		} else if err != nil {
			return nil, err
		}
		byModule.Set(name, rendered)
	}
	return byModule, nil
}
