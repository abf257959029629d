package schedule

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// keyword renders the innermost setting that is not omitted. It gives nil if there is none.
func (f form) keyword(key playbook.Key, scope *vars.Scope) (any, error) {
	for s := f.node.Get(key); s != nil; s = s.Outer {
		if v, err := f.env.Render(s.Value, scope); v != templating.Omit {
			return v, err
		}
	}
	return nil, nil
}

func (f form) mistyped(key playbook.Key, want string, v any) error {
	return &templating.Error{Pos: f.node.Get(key).Pos, Msg: key.String() + " must be " + want + ", not " + templating.Repr(v)}
}

func (f form) flag(key playbook.Key, scope *vars.Scope, otherwise bool) (bool, error) {
	v, err := f.keyword(key, scope)
	if err != nil {
		return otherwise, err
	}
	return f.asFlag(key, v, otherwise)
}

func (f form) asFlag(key playbook.Key, v any, otherwise bool) (bool, error) {
	if v == nil {
		return otherwise, nil
	}
	on, ok := templating.Bool(v)
	if !ok {
		return otherwise, f.mistyped(key, "true or false", v)
	}
	return on, nil
}

// misread is a flag where Ansible asks Python whether it is true without converting it, so that any text is.
// v is what Ansible has in hand at that point: the setting as written, or rendered.
func (f form) misread(key playbook.Key, v any, meant bool, where string) bool {
	if text, _ := templating.AsString(v); text == "" || meant {
		return meant
	}
	if f.env.Warn != nil {
		f.env.Warn(f.node.Get(key).Pos, key.String()+" says false here, but "+where+" Ansible takes any text for true, and so does playhead")
	}
	return true
}

func (f form) unrendered(key playbook.Key) any {
	if s := f.node.Get(key); s != nil {
		return s.Value
	}
	return nil
}

func (f form) number(key playbook.Key, scope *vars.Scope, otherwise float64) (float64, error) {
	v, err := f.keyword(key, scope)
	if v == nil || err != nil {
		return otherwise, err
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(templating.Str(v)), 64)
	if err != nil {
		return otherwise, f.mistyped(key, "a number", v)
	}
	return n, nil
}

// holds evaluates conditions in order, and gives the first that is false.
func (f form) holds(conditions []any, scope *vars.Scope) (ok bool, failing any, err error) {
	for _, condition := range conditions {
		if condition == nil {
			continue
		}
		if ok, err := f.env.Condition(condition, scope); !ok || err != nil {
			return false, condition, err
		}
	}
	return true, nil, nil
}

// environment merges the task's environment, the outermost first.
func (f form) environment(scope *vars.Scope) (map[string]string, error) {
	env := map[string]string{}
	for s := range f.node.Settings(playbook.Environment) {
		for _, written := range playbook.List(s.Value) {
			v, err := f.env.Render(written, scope)
			if _, fact := hazard.MissingFact(err); fact != "" && hazard.IsSetup(f.node.Module.Name) {
				continue // it is about to be gathered
			}
			if err != nil {
				return nil, err
			}
			for _, part := range playbook.List(v) {
				values, ok := part.(*templating.Dict)
				if !ok && part != templating.Omit {
					return nil, &templating.Error{Pos: s.Pos, Msg: "environment must be a dictionary, not a " + templating.TypeName(part)}
				}
				for name, value := range values.All() {
					env[templating.Str(name)] = templating.Str(value)
				}
			}
		}
	}
	return env, nil
}

// defaults gives the module_defaults of a module, unrendered. An inner entry replaces an outer one whole.
func (j *job) defaults(module playbook.Module, scope *vars.Scope) (*templating.Dict, error) {
	if j.node.Get(playbook.ModuleDefaults) == nil {
		return nil, nil
	}
	var found any
	groups := templating.NewDict()
	for _, level := range j.node.Values(playbook.ModuleDefaults) {
		byModule, ok := level.(*templating.Dict)
		if !ok {
			return nil, errors.New("module_defaults must be a dictionary of modules, written out")
		}
		for key, value := range byModule.All() {
			name := templating.Str(key)
			if group, isGroup := strings.CutPrefix(name, "group/"); isGroup && module.Foreign {
				if member, err := j.InGroup(module, group); err != nil {
					return nil, &templating.Error{Pos: byModule.KeyPos(key), Msg: "module_defaults: " + err.Error()}
				} else if member {
					groups.Set(group, value)
				}
			} else if slices.Contains(kin(module.Name), shortName(name)) || shortName(name) == shortName(j.node.Action) {
				found = value
			}
		}
	}
	groups.Set("", found) // last, so that the module's own entry wins
	var layers []*templating.Dict
	for _, entry := range groups.All() {
		if _, isDict := entry.(*templating.Dict); !isDict {
			var err error
			if entry, err = j.env.Render(entry, scope); err != nil {
				return nil, err
			}
		}
		layer, _ := entry.(*templating.Dict)
		layers = append(layers, layer)
	}
	return overlaid(layers...), nil
}

func shortName(module string) string { return module[strings.LastIndexByte(module, '.')+1:] }

// kin lists the names whose defaults a module takes.
func kin(module string) []string {
	switch module {
	case "gather_facts":
		return []string{module, "setup"}
	case "systemd", "systemd_service":
		return []string{"systemd", "systemd_service"}
	}
	return []string{shortName(module)}
}
