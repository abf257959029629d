package turn

import (
	"context"
	"strconv"
	"strings"

	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// Renderer is a node with what its templates need. Its methods render the node's keywords.
type Renderer struct {
	Node  *playbook.Node
	Frame *vars.Frame
	Env   *templating.Env
}

// RendererOf gathers the layers of variables and the directories that are in force at a node.
func RendererOf(p *outline.Play, n *playbook.Node) Renderer {
	return Renderer{n, p.Vars.Frame(n), p.EnvOf(n)}
}

// Quiet gives the form for looking at.
func (f Renderer) Quiet() Renderer { return Renderer{f.Node, f.Frame.Preview(), view.Quiet(f.Env)} }

// Within gives the form whose templates end with ctx.
func (f Renderer) Within(ctx context.Context) Renderer {
	if f.Env.Context == ctx {
		return f
	}
	env := *f.Env
	env.Context = ctx
	f.Env = &env
	return f
}

// Keyword renders the innermost setting that is not omitted. It gives nil if there is none.
func (f Renderer) Keyword(key playbook.Key, scope *vars.Scope) (any, error) {
	for s := f.Node.Get(key); s != nil; s = s.Outer {
		v, err := f.Env.Render(s.Value, scope)
		if v != templating.Omit {
			return v, err
		}
	}
	return nil, nil
}

// Unrendered gives the innermost setting as it is written, or nil.
func (f Renderer) Unrendered(key playbook.Key) any {
	if s := f.Node.Get(key); s != nil {
		return s.Value
	}
	return nil
}

func (f Renderer) mistyped(key playbook.Key, want string, v any) error {
	return &templating.Error{Pos: f.Node.Get(key).Pos, Msg: key.String() + " must be " + want + ", not " + templating.Repr(v)}
}

// Flag renders a keyword that is true or false.
func (f Renderer) Flag(key playbook.Key, scope *vars.Scope, otherwise bool) (bool, error) {
	v, err := f.Keyword(key, scope)
	if err != nil {
		return otherwise, err
	}
	return f.asFlag(key, v, otherwise)
}

func (f Renderer) asFlag(key playbook.Key, v any, otherwise bool) (bool, error) {
	if v == nil {
		return otherwise, nil
	}
	on, ok := templating.Bool(v)
	if !ok {
		return otherwise, f.mistyped(key, "true or false", v)
	}
	return on, nil
}

// WrittenAsText reports whether a flag is a template or quoted. In a few places Ansible neither renders nor converts
// one, so that it counts as true whatever it says.
func (f Renderer) WrittenAsText(key playbook.Key) bool { return isText(f.Unrendered(key)) }

func isText(v any) bool {
	text, _ := templating.AsString(v)
	return text != ""
}

// Number renders a keyword that is a number.
func (f Renderer) Number(key playbook.Key, scope *vars.Scope, otherwise float64) (float64, error) {
	v, err := f.Keyword(key, scope)
	if v == nil || err != nil {
		return otherwise, err
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(templating.Str(v)), 64)
	if err != nil {
		return otherwise, f.mistyped(key, "a number", v)
	}
	return n, nil
}

// Holds evaluates conditions in order, and gives the first that is false.
func (f Renderer) Holds(conditions []any, scope *vars.Scope) (ok bool, failing any, err error) {
	for _, condition := range conditions {
		if condition == nil {
			continue
		}
		if ok, err := f.Env.Condition(condition, scope); !ok || err != nil {
			return false, condition, err
		}
	}
	return true, nil, nil
}

// When is Holds for the node's own conditions.
func (f Renderer) When(scope *vars.Scope) (ok bool, failing any, err error) {
	return f.Holds(f.Node.Values(playbook.When), scope)
}

// Notifications renders the names that the task notifies.
func (f Renderer) Notifications(scope *vars.Scope) ([]string, error) {
	v, err := f.Keyword(playbook.Notify, scope)
	var names []string
	for _, name := range playbook.List(v) {
		names = append(names, templating.Str(name))
	}
	return names, err
}
