package foreign

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/transport"
	"playhead/templating"
)

// machineRoot begins the path of a variable by which a delegate is reached, as in helper/whole.py.
const machineRoot = "\x00machine"

// HasAnsible reports whether there is an Ansible to hand tasks to.
func (b *Bridge) HasAnsible() bool { return b.Installation().err == nil }

// CheckBecome fails for a become method that the operator's Ansible lacks.
func (b *Bridge) CheckBecome(method string) error {
	_, err := cached(&b.known, "become "+method, func() (exists bool, err error) {
		if err = b.ask(b.run, request{Op: "become", Name: method}, &exists, listener{}); err == nil && !exists {
			err = errNoSuchPlugin
		}
		return exists, err
	})
	return err
}

var errNoSuchPlugin = errors.New("there is none of that name; if it is a collection's, install that")

// HasBecome reports whether the playbook has a become plugin of its own under a name.
func (b *Bridge) HasBecome(name string) bool { return b.own().file("become", name) != "" }

// RunWhole has Ansible's own action and connection plugins run a task. Every string of its result is data.
func (b *Bridge) RunWhole(ctx context.Context, n *playbook.Node, rt *route.Route, t *action.Task) (*templating.Dict, error) {
	login, err := rt.AnsibleVariables()
	if err != nil {
		return nil, err
	}
	about := actionCall{b, n, rt, t}.describe()
	task := about.Value("task").(*templating.Dict)
	task.Set("action", ansiblesName(t.Module))
	if python, known := b.pythons.Load(rt.Identity()); known {
		login.Set("ansible_python_interpreter", python)
	}
	l := listenerOf(t, func(q question) (any, error) {
		if q.Op == "socket" {
			b.sockets.Store(q.Text, true)
			return nil, nil
		}
		if len(q.Path) > 0 && q.Path[0] == machineRoot {
			q.Path = q.Path[1:]
			return variables{t.Templar, rt.Vars}.answer(q)
		}
		return variables{t.Templar, rt.Own()}.answer(q)
	})
	var defaults any
	if slices.Contains(choosesAModule, t.Module) {
		if defaults, err = (actionCall{b, n, rt, t}).defaults(); err != nil {
			return nil, err
		}
	}
	arguments := encode([]any{templating.Data{Value: t.Args}, templating.Data{Value: about}, defaults, templating.Data{Value: login}})
	r := request{Op: "whole", Kind: "whole", SearchPath: t.Templar.SearchPath, Arguments: arguments}
	var text string
	if err := b.askFor(ctx, t.Templar.PluginState, r, &text, l); err != nil {
		return nil, fmt.Errorf("Ansible could not run the task: %w", err) //nolint:staticcheck // it begins with a name
	}
	result, err := decoder{}.dict(text)
	if err != nil {
		return nil, err
	}
	if templating.Truth(result.Value("unreachable")) {
		reason := templating.Str(result.Value("msg"))
		return nil, &transport.UnreachableError{Reason: reason, OutcomeUnknown: !neverConnected.MatchString(reason)}
	}
	b.rememberPython(rt, result)
	result.Delete("add_host")
	result.Delete("add_group")
	return result, nil
}

// choosesAModule are the actions that give the module which they choose its own defaults. A task's are in its arguments already.
var choosesAModule = []string{"gather_facts", "package", "service"}

// neverConnected is how Ansible's connections say that they could send nothing.
var neverConnected = regexp.MustCompile(`(?i)connection refused|connect to host \S+ port|could not resolve|permission denied \(|host key verification|` +
	`kex_exchange|name or service not known|credentials were rejected|failed to create temporary directory`)

// discoverable is the form of the paths among which Ansible's discovery chooses. A host cannot add words to one.
var discoverable = regexp.MustCompile(`^(/[\w.+-]+)+/(platform-)?python[\d.]*$`)

// rememberPython spares later tasks the discovery of a machine's Python.
func (b *Bridge) rememberPython(rt *route.Route, result *templating.Dict) {
	facts, _ := result.Value("ansible_facts").(*templating.Dict)
	python, _ := facts.Value("discovered_interpreter_python").(string)
	chosen := rt.Setting(config.Python, "ansible_python_interpreter")
	if discoverable.MatchString(python) && action.DiscoversPython(chosen) {
		b.pythons.LoadOrStore(rt.Identity(), python)
	}
}

// ansiblesName is the name under which Ansible finds a module, which may be one of playhead's own.
func ansiblesName(name string) string {
	if native, ok := module.Lookup(name); ok && !strings.HasPrefix(native.FullName, "ansible.builtin.") {
		return native.FullName
	}
	return name
}

// disconnect ends the persistent connections that Ansible has opened.
func (b *Bridge) disconnect() {
	const longest = 3 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.run), longest)
	defer cancel()
	for socket := range b.sockets.Range {
		_ = b.ask(ctx, request{Op: "disconnect", Path: socket.(string)}, new(any), listener{}) // it ends by itself in time
	}
}
