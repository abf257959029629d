package turn

import (
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Environment merges the task's environment, the outermost first.
func (f Renderer) Environment(scope *vars.Scope) (map[string]string, error) {
	env := map[string]string{}
	for s := range f.Node.Settings(playbook.Environment) {
		for _, written := range playbook.List(s.Value) {
			v, err := f.renderEnvironment(written, scope)
			if err != nil {
				return nil, err
			}
			values, ok := v.(*templating.Dict)
			if !ok && v != nil && v != templating.Omit {
				f.warn(s.Pos, "each entry of environment must give a dictionary, so this "+templating.TypeName(v)+" is left out")
			}
			for name, value := range values.All() {
				env[templating.Str(name)] = templating.Str(value)
			}
		}
	}
	return env, nil
}

// renderEnvironment leaves out, while facts are being gathered, each entry that needs one of them. As in Ansible, any
// other task does without an entry that needs ansible_env.
func (f Renderer) renderEnvironment(written any, scope *vars.Scope) (any, error) {
	gathers := Traits(f.Node.Module).Has(spec.GathersFacts)
	entries, isDict := written.(*templating.Dict)
	if !isDict {
		v, err := f.Env.Render(written, scope)
		if _, fact := hazard.MissingFact(err); gathers && fact != "" {
			return nil, nil
		}
		return v, err
	}
	rendered := templating.NewDict()
	for name, value := range entries.All() {
		v, err := f.Env.Render(value, scope)
		switch _, fact := hazard.MissingFact(err); {
		case gathers && fact != "" || v == templating.Omit:
		case fact == "ansible_env":
			f.warn(entries.KeyPos(name), templating.Str(name)+" is left out of the environment, since it needs ansible_env; gather facts first")
		case err != nil:
			return nil, err
		default:
			rendered.Set(name, v)
		}
	}
	return rendered, nil
}

func (f Renderer) warn(pos templating.Pos, message string) {
	if f.Env.Warn != nil {
		f.Env.Warn(pos, message)
	}
}
