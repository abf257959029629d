package turn

import (
	"encoding/json"
	"strings"

	"playhead/runner/internal/action"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file describes tasks and results as helper/standins.py builds them for callback plugins.

// ForCallbacks is the task as it is written, or nil in a run without callbacks.
func (t *Task) ForCallbacks() json.RawMessage {
	if !t.preparer.Callbacks {
		return nil
	}
	n := t.Node
	name := ""
	if n.Name != nil {
		name = strings.TrimPrefix(t.Title, n.Qualify(""))
	}
	keywords := templating.DictOf(
		"name", name, "action", n.Action, "args", templating.NewDict(), "tags", vars.Strings(t.Step.Tags), "no_log", n.MayHide(),
		"run_once", t.Once == ledger.RunOnce, "when", append([]any{}, n.Values(playbook.When)...), "check_mode", t.preparer.Check,
	)
	if !n.MayHide() {
		keywords.Set("args", t.withoutPasswords(n.Args))
	}
	for _, key := range []playbook.Key{playbook.Register, playbook.DelegateTo, playbook.Become, playbook.BecomeUser, playbook.IgnoreErrors, playbook.CheckMode} {
		if written := t.Unrendered(key); written != nil {
			keywords.Set(key.String(), written)
		}
	}
	if n.Loop != nil {
		keywords.Set("loop", emit.Mask)
		if !n.MayHide() {
			keywords.Set("loop", n.Loop.Items)
		}
		if n.Loop.Lookup != "" {
			keywords.Set("loop_with", n.Loop.Lookup)
		}
	}
	at := t.preparer.stream.Place(n.Pos)
	told := templating.DictOf(
		"keywords", keywords, "handler", n.IsHandler, "resolved_action", fullName(n.Module), "pos", templating.DictOf("file", at.File, "line", at.Line),
	)
	if role := n.Role; role != nil {
		told.Set("role", templating.DictOf("name", role.ShortName, "path", role.Path, "collection", role.Collection))
	}
	return emit.Written(told)
}

func fullName(m playbook.Module) string {
	if declared, isNative := module.Lookup(m.Name); isNative {
		return declared.FullName
	} else if m.Foreign {
		return m.Name
	}
	return "ansible.builtin." + m.Name
}

// withoutPasswords masks the arguments that a module declares secret, which no turn has made known yet.
func (t *Task) withoutPasswords(args *templating.Dict) *templating.Dict {
	masked := Overlaid(args).Clone()
	for key := range args.All() {
		if !t.Node.Module.Hostless && t.Node.Dynamic == nil && t.preparer.modules.Secret(t.Node.Module, templating.Str(key)) {
			masked.Set(key, emit.Mask)
		}
	}
	return masked
}

// forCallbacks is a turn's whole result and its arguments, or nil in a run without callbacks.
func (s *HostTask) forCallbacks(o *Outcome) json.RawMessage {
	t := o.Turn
	switch {
	case !s.preparer().Callbacks:
		return nil
	case t.Hidden:
		return emit.JSON(templating.DictOf("result", templating.DictOf("censored", hiddenResult, "changed", o.Verdict.Changed, "_ansible_no_log", true)))
	}
	result := o.Result.Clone()
	result.Set("_ansible_no_log", false)
	if o.Started && o.Err == nil && !t.Module.Hostless && !t.Module.Foreign {
		action.AddInvocation(result, t.Module.Name, t.Args)
	}
	if Traits(t.Module).Has(spec.GathersFacts) {
		result.Set("_ansible_verbose_override", true)
	}
	return emit.Written(templating.DictOf("result", result, "args", Overlaid(t.Args), "diff", t.Diff))
}
