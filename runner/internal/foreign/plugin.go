package foreign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

// Has asks Python only about a name that is more likely a slip than a plugin's.
func (p plugins) Has(ctx context.Context, kind, name string) bool {
	p.mu.Lock()
	exists, asked := p.known[[2]string{kind, name}]
	p.mu.Unlock()
	if !asked {
		exists = p.mayHave(kind, name)
	}
	if !asked && !exists {
		err := p.ask(ctx, request{Op: "exists", Kind: kind, Name: name}, &exists, nil)
		exists = exists || err != nil && !errors.Is(err, errNoAnsible) // calling it shows what is wrong
	}
	if exists {
		p.mu.Lock()
		p.known[[2]string{kind, name}] = true
		p.mu.Unlock()
	}
	if exists && p.env.NoEffects {
		p.announce(kind, name)
	}
	return exists
}

func (p plugins) Call(ctx context.Context, call templating.PluginCall) (any, error) {
	env, kind, name := *p.env, call.Kind, call.Name
	env.Context, env.SearchPath = ctx, call.SearchPath
	var result *string
	err := p.ask(ctx, request{Op: kind, Name: name, SearchPath: call.SearchPath, Arguments: encode([]any{call.Args, call.Named})}, &result,
		func(q question) answer { return variable(&env, call.Vars, q) })
	switch {
	case err == nil && result == nil:
		return nil, templating.ErrNoPlugin
	case errors.Is(err, errNoAnsible):
		return nil, fmt.Errorf("the %s '%s' is not built in, and %w", kind, name, err)
	case err != nil:
		return nil, fmt.Errorf("the %s '%s' failed: %w", kind, name, err)
	}
	v, err := templating.ParseJSON([]byte(*result))
	return decode(v), err
}

func (b *Bridge) announce(kind, name string) {
	b.notice(templating.Pos{}, "the "+kind+" '"+name+"' is not built in: it needs Ansible here")
}

// pluginUses lists the plugins that a task's loop and arguments call.
func (b *Bridge) pluginUses(n *playbook.Node) []templating.PluginUse {
	uses := templating.PluginUses(n.Args)
	if loop := n.Loop; loop != nil {
		for i := range uses {
			uses[i].Sure = false // there may be no items
		}
		if uses = append(uses, templating.PluginUses(loop.Items)...); loop.Lookup != "" {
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

// CheckPlugins fails if a task is sure to call a plugin, and there is no Ansible to run it.
func (b *Bridge) CheckPlugins(n *playbook.Node) error {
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

// mayHave reports whether an unknown name is more likely a plugin's than a slip.
func (b *Bridge) mayHave(kind, name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Contains(name, ".") && !strings.HasPrefix(name, "ansible.builtin.") || slices.ContainsFunc(b.folders, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, kind+"_plugins"))
		return err == nil
	})
}

// question is a plugin's wish for a variable, which is rendered only then. A path leads through hostvars.
type question struct {
	Path  []string
	Names bool // list what is at the path
}

// answer has none of its fields if there is no such variable.
type answer struct {
	Value string `json:"value,omitempty"`
	Scope bool   `json:"scope,omitempty"`
	Fault string `json:"fault,omitempty"`
}

func variable(env *templating.Env, scope templating.Scope, q question) answer {
	for _, name := range q.Path {
		v, ok := scope.Lookup(name)
		if !ok {
			return answer{}
		}
		inner, isScope := v.(templating.Scope)
		if !isScope {
			v, err := env.Render(v, scope)
			if err != nil {
				return answer{Fault: err.Error()}
			}
			return answer{Value: encode(v)}
		}
		scope = inner
	}
	if !q.Names {
		return answer{Scope: true}
	}
	var names []any
	for _, name := range scope.Names() {
		names = append(names, name)
	}
	return answer{Value: encode(names)}
}

// encode writes JSON in which a dictionary is {"pairs": [key, value, ...]}, since its keys need not be text.
func encode(v any) string { return string(templating.JSON(paired(v), templating.JSONStyle{})) }

func paired(v any) any {
	items := []any{}
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			items = append(items, paired(item))
		}
		return items
	case *templating.Dict:
		for key, item := range v.All() {
			items = append(items, key, paired(item))
		}
		return templating.DictOf("pairs", items)
	}
	return v
}

func decode(v any) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = decode(item)
		}
	case *templating.Dict:
		pairs, _ := decode(member(v, "pairs")).([]any)
		return templating.DictOf(pairs...)
	}
	return v
}

func (p plugins) Replaces(context.Context, string, string) bool { return false }
