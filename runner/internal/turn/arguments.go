package turn

import (
	"errors"
	"strings"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Arguments lays the task's arguments over its defaults, and renders them.
func (s *HostTask) Arguments(module playbook.Module, scope *vars.Scope) (*templating.Dict, error) {
	n := s.Node
	written, err := s.layered(module, scope)
	if err != nil {
		return nil, err
	}
	var kept *templating.Dict
	key := control.Unrendered(module.Name)
	if v, ok := written.Get(key); ok {
		kept = templating.DictOf(key, v)
		written = written.Clone()
		written.Delete(key)
	}
	if Traits(module).Has(spec.SetsNamedVariables) {
		written, err = s.renderNames(written, n.Args, scope)
	} else if data, ok := n.Args.Value("data").(*templating.Dict); ok && module.Name == "set_stats" && written.Value("data") == data {
		data, err = s.renderNames(data, data, scope)
		written = Overlaid(written, templating.DictOf("data", data))
	}
	if err != nil {
		return nil, err
	}
	rendered, err := s.Env.Render(written, scope)
	if err != nil {
		return nil, err
	}
	args := rendered.(*templating.Dict)
	if content, given := args.Get("content"); given && content == nil && module.Name == "copy" && args.Value("src") == nil {
		s.Env.NoteNone(written.Value("content"), scope)
	}
	if subset, ok := templating.AsString(args.Value("gather_subset")); ok && n.OpensPlay() && n.Args.Value("gather_subset") != nil {
		args = Overlaid(args, templating.DictOf("gather_subset", []any{subset})) // Ansible does not split a play's keyword at commas
	}
	// One template in place of all the arguments, as in `file: "{{ item }}"`.
	if whole, ok := args.Value(playbook.RawParams).(*templating.Dict); ok && !n.TakesCommand() {
		whole = whole.Clone()
		for key := range n.Args.All() { // which has those of `args:`, and they win
			whole.Delete(key)
		}
		args = Overlaid(args, whole)
		args.Delete(playbook.RawParams)
	}
	args = Overlaid(args, kept, n.Literal)
	if !module.Hostless {
		s.hidePasswords(module, args)
	}
	return args, nil
}

// Typed renders the arguments that the operator has given a module.
func (s *HostTask) Typed(module playbook.Module, written *templating.Dict, scope *vars.Scope) (*templating.Dict, error) {
	written = Overlaid(written).Clone()
	kept := templating.NewDict()
	if key := control.Unrendered(module.Name); written.Value(key) != nil {
		kept.Set(key, written.Value(key))
		written.Delete(key)
	}
	rendered, err := s.Env.Render(written, scope)
	if err != nil {
		return nil, err
	}
	args := Overlaid(rendered.(*templating.Dict), kept)
	s.hidePasswords(module, args)
	return args, nil
}

// hidePasswords also looks into the sub-options of a foreign module.
func (s *HostTask) hidePasswords(module playbook.Module, args *templating.Dict) {
	for key, value := range args.All() {
		if text, ok := templating.AsString(value); ok && s.preparer().modules.Secret(module, templating.Str(key)) {
			s.Task.secrets.AddArgument(text)
		} else if module.Foreign {
			for _, item := range playbook.List(value) {
				inner, _ := item.(*templating.Dict)
				s.hidePasswords(module, inner)
			}
		}
	}
}

func (s *HostTask) layered(module playbook.Module, scope *vars.Scope) (*templating.Dict, error) {
	defaults, err := s.defaults(module, s.Node.Action, scope)
	if err != nil || s.Node.MoreArgs == nil {
		return Overlaid(defaults, s.Node.Args, s.fix.Args), err
	}
	v, err := s.Env.Render(s.Node.MoreArgs, scope)
	more, ok := v.(*templating.Dict)
	if err == nil && !ok && v != templating.Omit {
		err = errors.New("args must give a dictionary, not a " + templating.TypeName(v))
	}
	return Overlaid(defaults, more, s.Node.Args, s.fix.Args), err
}

// renderNames renders the names that set_fact or set_stats is given. It takes only those in own, which the playbook's author wrote.
func (s *HostTask) renderNames(args, own *templating.Dict, scope *vars.Scope) (*templating.Dict, error) {
	for key, value := range own.All() {
		if name := templating.Str(key); strings.Contains(name, "{") {
			rendered, err := s.Env.Render(templating.Trust(name, args.KeyPos(key)), scope)
			if err != nil {
				return nil, err
			}
			args = args.Clone()
			args.Delete(key)
			args.SetAt(templating.Str(rendered), value, own.KeyPos(key))
		}
	}
	return args, nil
}

// Overlaid lays dictionaries over each other, the last winning. It copies only if two have something in them.
func Overlaid(dicts ...*templating.Dict) *templating.Dict {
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
