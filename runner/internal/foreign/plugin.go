package foreign

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/templating"
)

// Plugins returns what runs Python's filters, tests and lookups. env renders the variables that they read.
func (b *Bridge) Plugins(env *templating.Env) templating.Plugins { return plugins{b, env} }

type plugins struct {
	*Bridge
	env *templating.Env
}

func (p plugins) Call(kind, name string, args []any, kwargs *templating.Dict, vars templating.Scope, searchPath []string) (any, error) {
	env := *p.env
	env.SearchPath = searchPath
	var result *string
	err := p.ask(request{Op: kind, Name: name, SearchPath: searchPath, Arguments: encode([]any{args, kwargs})}, &result,
		func(q question) answer { return variable(&env, vars, q) })
	switch {
	case errors.Is(err, errNoAnsible) && !p.mayHave(kind, name), err == nil && result == nil:
		return nil, templating.ErrNoPlugin
	case errors.Is(err, errNoAnsible):
		return nil, fmt.Errorf("the %s '%s' is not built in, and %w", kind, name, err)
	case err != nil:
		return nil, fmt.Errorf("the %s '%s' failed: %w", kind, name, err)
	}
	if env.NoEffects {
		p.notice(templating.Pos{}, "the "+kind+" '"+name+"' is not built in: it needs Ansible here")
	}
	v, err := templating.ParseJSON([]byte(*result))
	return decode(v), err
}

// mayHave reports whether an unknown name is more likely a plugin's than a slip.
func (p plugins) mayHave(kind, name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Contains(name, ".") && !strings.HasPrefix(name, "ansible.builtin.") || slices.ContainsFunc(p.folders, func(dir string) bool {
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
