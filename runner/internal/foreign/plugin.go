package foreign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Plugins returns what runs Python's filters, tests and lookups. env renders the variables that they read.
func (b *Bridge) Plugins(env *templating.Env) templating.Plugins { return plugins{b, env} }

type plugins struct {
	*Bridge
	env *templating.Env
}

// Has asks Python only about a name that is more likely a typo than a plugin's.
func (p plugins) Has(ctx context.Context, kind, name string) bool {
	exists := p.mayHave(kind, name)
	if !exists {
		_, exists = p.known.Load(kind + " " + name)
	}
	if !exists {
		err := p.ask(ctx, request{Op: "exists", Kind: kind, Name: name}, &exists, listener{})
		if exists {
			p.known.Store(kind+" "+name, true)
		}
		exists = exists || err != nil && !errors.Is(err, errNoAnsible) // calling it shows what is wrong
	}
	if exists && p.env.NoEffects {
		p.announce(kind, name)
	}
	return exists
}

func (p plugins) Replaces(_ context.Context, kind, name string) bool {
	if kind == "lookup" {
		return p.own().file(kind, name) != ""
	}
	return p.own().functions[kind]()(name)
}

// ownFunctions finds out which filters or tests the files define. Where Python cannot say, any name that they
// quote counts, so that the built-in does not answer in its place.
func (b *Bridge) ownFunctions(kind string, files []string) func(name string) bool {
	if len(files) == 0 {
		return func(string) bool { return false }
	}
	r := request{Op: "own", Kind: kind}
	names, err := remember(b, r, b.warn, func(l listener) ([]string, []string, error) {
		var reply struct{ Names, Sources []string }
		err := b.ask(b.run, r, &reply, l)
		return reply.Names, reply.Sources, err
	})
	if err == nil {
		return func(name string) bool { return slices.Contains(names, name) }
	}
	var sources strings.Builder
	for _, file := range files {
		text, _ := os.ReadFile(file)
		sources.WriteString(strings.ReplaceAll(string(text), "'", `"`))
	}
	return func(name string) bool {
		return strings.Contains(sources.String(), `"`+name+`"`) || strings.Contains(sources.String(), name+"=")
	}
}

func (p plugins) Call(ctx context.Context, call templating.PluginCall) (any, error) {
	env, kind, name := *p.env, call.Kind, call.Name
	env.Context, env.SearchPath, env.PluginState = ctx, call.SearchPath, call.State
	r := request{Op: "function", Kind: kind, Name: name, SearchPath: call.SearchPath, Arguments: encode(templating.Data{Value: []any{call.Args, call.Named}})}
	if kind == "lookup" {
		r.Op = kind
	}
	var result *string
	asked := variables{&env, call.Vars}
	switch err := p.askFor(ctx, call.State, r, &result, listener{answer: asked.answer}); {
	case errors.Is(err, errNoAnsible):
		return nil, fmt.Errorf("the %s '%s' is not built in, and %w: %s", kind, name, templating.ErrAbsent, install)
	case err != nil:
		return nil, fmt.Errorf("the %s '%s' failed: %w", kind, name, err)
	case result == nil:
		return nil, templating.ErrNoPlugin
	}
	return asked.result(*result)
}

func (b *Bridge) announce(kind, name string) {
	b.warn("the " + kind + " '" + name + "' is not built in: it needs Ansible here")
}

// pluginUses lists the plugins that a task's loop and arguments call.
func (b *Bridge) pluginUses(n *playbook.Node) []templating.PluginUse {
	uses := templating.PluginUses(n.Args)
	if loop := n.Loop; loop != nil {
		for i := range uses {
			uses[i].Sure = false // there may be no items
		}
		uses = append(uses, templating.PluginUses(loop.Items)...)
		if loop.Lookup != "" {
			uses = append(uses, templating.PluginUses(templating.Trust("{{ query('"+loop.Lookup+"') }}", loop.Pos))...)
		}
	}
	return slices.DeleteFunc(uses, func(use templating.PluginUse) bool { return !b.mayHave(use.Kind, use.Name) })
}

// AnnouncePlugins names the plugins of a task, for a plan.
func (b *Bridge) AnnouncePlugins(n *playbook.Node) {
	for _, use := range b.pluginUses(n) {
		b.announce(use.Kind, use.Name)
	}
}

// CheckPlugins is for a task that is sure to be reached. It fails if the task's module cannot run, or if the task is
// sure to call a plugin and there is no Ansible to run it.
func (b *Bridge) CheckPlugins(n *playbook.Node) error {
	if n.Module.Foreign && n.Loop == nil {
		if err := b.program(n.Module).unfit; err != nil && !errors.Is(err, errForWindows) {
			return &playbook.Error{At: n, Cause: templating.Error{Pos: n.Pos, Msg: "'" + n.Action + "'" + usedBy(n) + " cannot run: " + err.Error()}}
		}
	}
	for _, use := range b.pluginUses(n) {
		if !use.Sure {
			continue
		}
		if _, err := findTool(configTool); err != nil {
			return &playbook.Error{At: n, Cause: templating.Error{
				Pos: n.Pos, Msg: "the " + use.Kind + " '" + use.Name + "', which the task '" + n.Title() + "' uses, is not built in, and needs Ansible",
				Hint: install,
			}}
		}
	}
	return nil
}

// mayHave reports whether an unknown name is more likely a plugin's than a typo.
func (b *Bridge) mayHave(kind, name string) bool {
	return strings.Contains(name, ".") && !strings.HasPrefix(name, "ansible.builtin.") || len(b.own().files[kind]) > 0
}

// IsForWindows reports whether a module is written in PowerShell.
func (b *Bridge) IsForWindows(m playbook.Module) bool {
	return m.Foreign && errors.Is(b.program(m).unfit, errForWindows)
}
