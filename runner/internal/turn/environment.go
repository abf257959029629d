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

// renderEnvironment leaves out, while facts are being gathered, each entry that needs one of them.
func (f Renderer) renderEnvironment(written any, scope *vars.Scope) (any, error) {
	if !Traits(f.Node.Module).Has(spec.GathersFacts) {
		return f.Env.Render(written, scope)
	}
	entries, isDict := written.(*templating.Dict)
	if !isDict {
		v, err := f.Env.Render(written, scope)
		if _, fact := hazard.MissingFact(err); fact != "" {
			return nil, nil
		}
		return v, err
	}
	rendered := templating.NewDict()
	for name, value := range entries.All() {
		v, err := f.Env.Render(value, scope)
		if _, fact := hazard.MissingFact(err); fact != "" || v == templating.Omit {
			continue
		}
		if err != nil {
			return nil, err
		}
		rendered.Set(name, v)
	}
	return rendered, nil
}
