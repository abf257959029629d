package foreign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/launch"
	"playhead/runner/internal/module"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/shlex"
	"playhead/templating"
)

// actionCall is one run of an action plugin, for one host and item.
type actionCall struct {
	bridge *Bridge
	node   *playbook.Node
	route  *route.Route
	task   *action.Task
}

func (a actionCall) run(ctx context.Context, plugin string) (*templating.Dict, error) {
	var noAgent error
	ranCommand := false
	l := listenerOf(a.task, func(q question) (any, error) {
		ranCommand = ranCommand || q.Op == "command" && !q.Ours
		answer, err := a.answer(ctx, q)
		if errors.Is(err, launch.ErrNoAgent) && !ranCommand {
			noAgent = err
		}
		return answer, err
	})
	defaults, err := a.defaults()
	if err != nil {
		return nil, err
	}
	arguments := encode([]any{templating.Data{Value: a.task.Args}, templating.Data{Value: a.describe()}, defaults})
	var text string
	err = a.bridge.askFor(ctx, a.task.Templar.PluginState, request{Op: "action", Kind: "action", Name: plugin, SearchPath: a.task.Templar.SearchPath, Arguments: arguments}, &text, l)
	if _, lost := errors.AsType[*transport.UnreachableError](err); lost || noAgent != nil {
		return nil, cmp.Or(noAgent, err)
	}
	var result *templating.Dict
	if err == nil {
		result, err = asDict(variables{a.task.Templar, a.task.Vars}.result(text))
	}
	if err == nil && (result.Value("add_host") != nil || result.Value("add_group") != nil) {
		err = errors.New("it changes the inventory, which only add_host and group_by can")
	}
	if err != nil {
		return nil, fmt.Errorf("the action plugin '%s' failed: %w", a.node.Action, err)
	}
	return result, nil
}

func listenerOf(t *action.Task, answer func(question) (any, error)) listener {
	if t.Output == nil { // the task has no_log, so what its plugin prints is dropped
		return listener{answer: answer, warn: func(string) {}}
	}
	return listener{answer: answer, say: func(text string) { t.Output("stdout", []byte(text+"\n")) }}
}

// defaults gives the task's module_defaults as they are written, for the modules that an action runs.
func (a actionCall) defaults() (any, error) {
	return variables{a.task.Templar, a.task.Vars}.opened(append([]any{}, a.node.Values(playbook.ModuleDefaults)...))
}

// describe gives the attributes of Ansible's Task, Role and PlayContext that plugins read.
func (a actionCall) describe() *templating.Dict {
	t, rt := a.task, a.route
	environment := templating.NewDict()
	for name, value := range t.Env {
		environment.Set(name, value)
	}
	shared := templating.DictOf(
		"check_mode", t.Check, "diff", t.Diff, "no_log", t.Output == nil, "remote_user", host.OrNull(rt.User.Value), "connection", rt.Connection.Value,
		"become", rt.Become.Value == "true", "become_user", host.OrNull(rt.BecomeUser.Value), "become_method", host.OrNull(rt.BecomeMethod.Value),
	)
	task := templating.Merge(shared, templating.DictOf(
		"action", a.node.Action, "name", templating.Str(a.node.Title()), "async_val", t.Async, "delegate_to", host.OrNull(rt.Delegate.Value),
		"run_once", a.node.Get(playbook.RunOnce) != nil, "environment", []any{environment}, "collections", vars.Strings(a.node.Collections()),
		"tags", a.node.Values(playbook.Tags), "register", host.OrNull(a.node.RegisteredName()),
	))
	login := templating.Merge(shared, templating.DictOf("remote_addr", rt.Address.Value, "executable", "/bin/sh", "port", nil))
	if rt.Endpoint.Port != 0 {
		login.Set("port", rt.Endpoint.Port)
	}
	about := templating.DictOf(
		"task", task, "context", login, "connection", rt.Connection.Value, "host", t.Host, "file", a.node.Pos.File, "line", a.node.Pos.Line,
		"verbosity", a.bridge.Config.Number(config.Verbosity),
	)
	if role := a.node.Role; role != nil {
		about.Set("role", templating.DictOf("_role_name", role.ShortName, "_role_path", role.Path, "_role_collection", host.OrNull(role.Collection)))
	}
	return about
}

func (a actionCall) answer(ctx context.Context, q question) (any, error) {
	// What a plugin asks for is a task of its own, on the same route.
	t := *a.task
	t.Check, t.Diff = q.Check, q.Diff
	if !q.Detached {
		t.Async = 0
	}
	if q.Op != "module" && q.Op != "copy" && !q.Become {
		login := a.route.Endpoint
		login.Become = transport.Become{}
		t.Link = t.Pool.Link(login)
	}
	switch q.Op {
	case "command":
		return t.Link.Raw(ctx, "/bin/sh -c "+shlex.Quote(q.Text), strings.NewReader(string(q.Input)), transport.Streams{})
	case "put":
		return nil, action.RunStep(ctx, t, "copy", templating.DictOf("src", q.Source, "dest", q.Dest, "decrypt", false))
	case "fetch":
		return nil, action.RunStep(ctx, t, "fetch", templating.DictOf("src", q.Source, "dest", q.Dest, "flat", true))
	case "reset":
		t.Link.Reset()
		return nil, nil
	case "module", "copy":
		var err error
		if t.Args, err = (decoder{}).dict(q.Arguments); err != nil {
			return nil, err
		}
		result, err := a.runModule(ctx, q, t)
		if _, lost := errors.AsType[*transport.UnreachableError](err); lost || errors.Is(err, launch.ErrNoAgent) || result == nil && err == nil {
			return nil, err
		} else if err != nil {
			result = templating.DictOf("failed", true, "msg", err.Error())
		}
		return encode(templating.Data{Value: result}), nil
	}
	return variables{t.Templar, t.Vars}.answer(q)
}

// runModule prefers a native module. For a copy that the native one cannot make it returns nothing, and Ansible's runs.
func (a actionCall) runModule(ctx context.Context, q question, t action.Task) (*templating.Dict, error) {
	b := a.bridge
	name := strings.TrimPrefix(q.Name, "ansible.legacy.")
	if templating.Truth(t.Args.Value("_uses_shell")) && strings.HasSuffix(name, "command") && b.own().file("module", "command") == "" {
		name = "shell"
		t.Args.Delete("_uses_shell")
	}
	own, isNative := b.Native(name)
	isNative = isNative && !b.handedOver(own)
	if isNative && q.Lenient {
		for _, key := range unknownOptions(own.Name, t.Args) {
			t.Args.Delete(key)
		}
	}
	isNative = isNative && len(unknownOptions(own.Name, t.Args)) == 0
	t.Module = own.Name
	if q.Op == "copy" {
		if !isNative || b.replacedWithin("copy") {
			return nil, nil
		}
		return runNative(ctx, &t)
	}
	path := b.own().file("module", name)
	if path == "" && isNative && !own.Hostless && !action.Has(own.Name) {
		if module.TraitsOf(own.Name).Has(spec.TakesPython) {
			t.Python = a.route.Setting(config.Python, "ansible_python_interpreter")
		}
		return runNative(ctx, &t)
	}
	if q.Lenient {
		t.Args.Set("_ansible_ignore_unknown_opts", true)
	}
	var p *program
	var err error
	if path != "" {
		p, err = b.module(&found{Name: name, Path: path})
	} else {
		if name == "shell" {
			name = "command"
			t.Args.Set("_uses_shell", true)
		}
		p, err = b.ansiblesModule(name, a.node.Collections())
	}
	if err != nil {
		return nil, err
	}
	t.Module = name
	return b.runProgram(ctx, p, a.route, &t)
}

func runNative(ctx context.Context, t *action.Task) (*templating.Dict, error) {
	result, err := action.Run(ctx, t)
	if err == nil {
		action.AddInvocation(result, t.Module, t.Args)
	}
	return result, err
}

// unknownOptions lists the options that a native module lacks. Plugins may pass some that only Ansible's has.
func unknownOptions(name string, args *templating.Dict) []any {
	spec, _ := module.Lookup(name)
	return slices.DeleteFunc(slices.Clone(args.Keys()), func(key any) bool {
		return key == playbook.RawParams || slices.ContainsFunc(spec.Options, func(o module.Option) bool {
			return o.Name == key || slices.Contains(o.Aliases, templating.Str(key))
		})
	})
}

// reliesOn gives, for the native modules that are actions in Ansible, the modules and actions that those run.
var reliesOn = map[string]string{
	"copy": "copy file stat", "template": "copy file stat", "assemble": "assemble copy file stat", "unarchive": "unarchive stat",
	"fetch": "slurp stat", "shell": "command", "uri": "uri", "gather_facts": "setup", "package": "apt dnf yum",
	"service": "service systemd sysvinit", "wait_for_connection": "ping",
}

// replacedWithin reports whether the playbook has its own version of something that an action relies on.
func (b *Bridge) replacedWithin(name string) bool {
	s := b.own()
	return slices.ContainsFunc(strings.Fields(reliesOn[name]), func(part string) bool {
		return s.file("module", part) != "" || part != name && (part == "copy" || part == "command") && s.file("action", part) != ""
	})
}
