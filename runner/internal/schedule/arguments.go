package schedule

import (
	"errors"
	"strings"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// arguments lays the task's arguments over its defaults, and renders them.
func (j *job) arguments(t *turn) (*templating.Dict, error) {
	n := j.node
	written, err := j.layered(t)
	if err != nil {
		return nil, err
	}
	var kept *templating.Dict
	for _, key := range []string{control.Unrendered(t.module.Name), "apply"} {
		if v, ok := written.Get(key); ok && (key != "apply" || n.IsInclude()) {
			kept, written = templating.DictOf(key, v), written.Clone()
			written.Delete(key)
		}
	}
	if t.module.Name == "set_fact" {
		if written, err = j.renderNames(written, t.scope); err != nil {
			return nil, err
		}
	}
	rendered, err := j.env.Render(written, t.scope)
	if err != nil {
		return nil, err
	}
	args := rendered.(*templating.Dict)
	// One template in place of all the arguments, as in `file: "{{ item }}"`.
	if whole, ok := field(args, playbook.RawParams).(*templating.Dict); ok && !n.TakesCommand() {
		args = overlaid(args, whole)
		args.Delete(playbook.RawParams)
	}
	args = overlaid(args, kept, n.Literal)
	if !t.module.Hostless {
		j.hidePasswords(t.module, args)
	}
	return args, nil
}

// hidePasswords also looks into the sub-options of a foreign module.
func (j *job) hidePasswords(module playbook.Module, args *templating.Dict) {
	for key, value := range args.All() {
		if text, ok := templating.AsString(value); ok && j.Secret(module, templating.Str(key)) {
			j.Stream.AddArgument(text)
		} else if module.Foreign {
			for _, item := range playbook.List(value) {
				inner, _ := item.(*templating.Dict)
				j.hidePasswords(module, inner)
			}
		}
	}
}

func (j *job) layered(t *turn) (*templating.Dict, error) {
	defaults, err := j.defaults(t.module, t.scope)
	if err != nil || j.node.MoreArgs == nil {
		return overlaid(defaults, j.node.Args, j.mended), err
	}
	v, err := j.env.Render(j.node.MoreArgs, t.scope)
	more, ok := v.(*templating.Dict)
	if err == nil && !ok && v != templating.Omit {
		err = errors.New("args must give a dictionary, not a " + templating.TypeName(v))
	}
	return overlaid(defaults, more, j.node.Args, j.mended), err
}

// renderNames renders the names that set_fact is given, where the playbook's author wrote them.
func (j *job) renderNames(args *templating.Dict, scope *vars.Scope) (*templating.Dict, error) {
	for key, value := range j.node.Args.All() {
		if name := templating.Str(key); strings.Contains(name, "{") {
			rendered, err := j.env.Render(templating.Trust(name, args.KeyPos(key)), scope)
			if err != nil {
				return nil, err
			}
			args = args.Clone()
			args.Delete(key)
			args.SetAt(templating.Str(rendered), value, j.node.Args.KeyPos(key))
		}
	}
	return args, nil
}

// overlaid lays dictionaries over each other, the last winning. It copies only if two have something in them.
func overlaid(dicts ...*templating.Dict) *templating.Dict {
	var all *templating.Dict
	own := false
	for _, d := range dicts {
		switch {
		case d.Len() == 0:
			continue
		case all == nil:
			all = d
			continue
		case !own:
			all, own = all.Clone(), true
		}
		for key, value := range d.All() {
			all.SetAt(key, value, d.KeyPos(key))
		}
	}
	if all == nil {
		return templating.NewDict()
	}
	return all
}
