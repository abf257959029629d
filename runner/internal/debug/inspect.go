package debug

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// View is one host at one task, for looking at.
type View struct {
	Node   *playbook.Node // nil before the first play
	Scope  *vars.Scope
	Env    *templating.Env
	Routes []*event.Route // one, or for a loop that has not begun one for each item
	Hidden bool           // the task has no_log
}

// quiet is the view for evaluation that the operator did not ask for: it runs no lookup with an effect.
func (v View) quiet() View {
	env := *v.Env
	env.NoEffects, env.Warn = true, nil
	v.Env = &env
	return v
}

func (v View) variable(name string) (any, error) {
	if !playbook.IsVariableName(name) {
		return nil, errors.New("not a variable's name")
	}
	return v.evaluate(name)
}

func (v View) evaluate(source string) (any, error) {
	text := templating.Trust(source, templating.Pos{})
	if strings.HasPrefix(source, "{{") || strings.HasPrefix(source, "{%") {
		return v.Env.Render(text, v.Scope)
	}
	return v.Env.Eval(text, v.Scope)
}

// Guarded evaluates an expression for display, without effects. If it reads a password or a no_log result,
// the value is a mask.
func (v View) Guarded(source string) (any, error) {
	secret := false
	plain := v.Scope.Traced(nil)
	v.Scope = v.Scope.Traced(func(host *vars.Host, name string, _ bool) {
		secret = secret || vars.IsPassword(name) || host != nil && host.Hides(name) || v.Hidden && plain.IsLocal(name)
	})
	value, err := v.quiet().evaluate(source)
	if err == nil && (secret || vars.IsPassword(strings.TrimRight(source, `'"]} `))) {
		return emit.Mask, nil
	}
	return emit.HideByName(value), err
}

func (s *Session) view() (View, error) {
	s.mu.Lock()
	host := s.current()
	s.mu.Unlock()
	return s.viewOf(host)
}

func (s *Session) viewOf(host string) (View, error) {
	s.mu.Lock()
	p := s.point(host)
	s.mu.Unlock()
	if p != nil {
		return p.Job.View(), nil
	}
	return s.run.View(host)
}

func (s *Session) selectHost(r request) (string, error) {
	if _, err := s.viewOf(r.argument); err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.selected = r.argument
	return "", nil
}

func (s *Session) where(request) (string, error) {
	view, err := s.view()
	if err != nil {
		return "", err
	}
	if view.Node == nil {
		return "", errors.New("no play has begun")
	}
	var rows [][]string
	for at := range view.Node.Lineage() {
		what := [...]string{
			playbook.Task: "task", playbook.Meta: "task", playbook.IncludeTasks: "include", playbook.IncludeRole: "include",
			playbook.Root: "play", playbook.Block: "block", playbook.Import: "import", playbook.RoleUse: "role", playbook.Included: "",
		}[at.Kind]
		title := at.Title()
		switch {
		case what == "":
			continue
		case at.Kind == playbook.Root && at != at.Play.Root:
			what, title = "import", "import_playbook"
		case at.Kind == playbook.Root && title == "":
			hosts, _ := at.Play.Option("hosts")
			title = templating.Str(hosts)
		case at.IsHandler && !at.Holds():
			what = "handler"
		}
		rows = append(rows, []string{what, title, s.stream.Place(at.Pos).String()})
	}
	return view.Scope.Host().Name + " is at\n" + table(rows), nil
}

func table(rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, "  "+strings.Join(row, "\t"))
	}
	_ = w.Flush()
	lines := strings.Split(strings.TrimRight(b.String(), "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

func (s *Session) print(r request) (string, error) {
	view, err := s.view()
	if err != nil {
		return "", err
	}
	value, err := view.evaluate(r.argument)
	if err != nil {
		return "", err
	}
	if text, ok := templating.AsString(value); ok && text != "" {
		return text, nil
	}
	if short := emit.JSON(value); len(short) <= 100 {
		return string(short), nil
	}
	return string(templating.JSON(value, templating.JSONStyle{Indent: 2})), nil
}

// Brief shows a value on one line, without secrets.
func Brief(stream *emit.Stream, v any) string {
	const longest = 200
	if list, ok := v.([]any); ok {
		v = list[:min(len(list), longest/2)]
	}
	return emit.Cut(string(templating.JSON(stream.HideIn(v), templating.JSONStyle{Spaced: true})), longest)
}

func (s *Session) watch(r request) (string, error) {
	if !slices.Contains(s.watches, r.argument) {
		s.watches = append(s.watches, r.argument)
	}
	return s.watched(r.argument), nil
}

func (s *Session) unwatch(r request) (string, error) {
	if !slices.Contains(s.watches, r.argument) {
		return "", errors.New("that is not being watched")
	}
	s.watches = slices.DeleteFunc(s.watches, func(w string) bool { return w == r.argument })
	return "no longer watching " + r.argument, nil
}

func (s *Session) showWatches() {
	for _, source := range s.watches {
		s.stream.Send(event.Event{Type: event.TypeAnswer, Command: "watch " + source, Text: s.watched(source)})
	}
}

func (s *Session) watched(source string) string {
	view, err := s.view()
	var value any
	if err == nil {
		value, err = view.Guarded(source)
	}
	if err != nil {
		return source + ": " + s.stream.Problem(err, nil, "").Message
	}
	return source + " = " + Brief(s.stream, value)
}

func (s *Session) why(r request) (string, error) {
	view, err := s.view()
	if err != nil {
		return "", err
	}
	name, host := r.argument, view.Scope.Host().Name
	if i := strings.IndexAny(name, ".["); i > 0 {
		if fact, ok := strings.CutPrefix(name, "ansible_facts."); ok {
			name, _, _ = strings.Cut("ansible_"+fact, ".")
		} else {
			name = name[:i]
		}
	}
	definitions := view.Scope.Definitions(name)
	if len(definitions) == 0 {
		fault := &templating.Error{Msg: "nothing defines '" + name + "' for " + host}
		if near := templating.Suggest(name, view.Scope.Names()); near != "" {
			fault.Hint = "did you mean '" + near + "'?"
		}
		return "", fault
	}
	var rows [][]string
	for i, d := range definitions {
		verdict, value := "loses", Brief(s.stream, emit.HideByName(d.Value))
		if i == 0 {
			verdict = "wins"
		}
		if d.Hidden || vars.IsPassword(name) || view.Hidden && view.Scope.IsLocal(name) {
			value = emit.Mask
		}
		rows = append(rows, []string{verdict, d.Origin, s.stream.Place(d.Pos()).String(), value})
	}
	head := name + " on " + host
	if value, err := view.Guarded(name); err == nil {
		head += " is " + Brief(s.stream, value)
	}
	return head + "\n" + table(rows), nil
}

func (s *Session) route(request) (string, error) {
	view, err := s.view()
	if err != nil {
		return "", err
	}
	if len(view.Routes) == 0 {
		return "", errors.New(view.Scope.Host().Name + " is at no task")
	}
	var parts []string
	for _, route := range view.Routes {
		head := route.Host
		if route.Machine() != route.Host {
			head += " → " + route.Machine()
		}
		var rows [][]string
		for _, fact := range route.Explain(nil) {
			rows = append(rows, []string{fact.Label, fact.Value, fact.Why, fact.Pos.String()})
		}
		parts = append(parts, fmt.Sprintf("%s   %s   %s\n%s", head, view.Node.Title(), s.stream.Place(view.Node.Pos), table(rows)))
	}
	return strings.Join(parts, "\n"), nil
}

// Variables lists one level of a host's variables: all their names for an empty path, or else the entries of
// the value that the path leads to.
func (s *Session) Variables(host string, path []string) ([]event.Variable, error) {
	s.commanding.Lock()
	defer s.commanding.Unlock()
	view, err := s.viewOf(host)
	if err != nil {
		return nil, err
	}
	var listed []event.Variable
	if len(path) == 0 {
		for _, name := range view.Scope.Names() {
			winner, _ := view.Scope.Winner(name)
			value, err := view.Guarded(name)
			v := s.variable(name, value)
			if err != nil {
				v.Value = s.stream.Hide("(" + s.stream.Problem(err, nil, "").Message + ")")
			}
			v.Origin, v.Pos = winner.Origin, s.stream.Place(winner.Pos())
			listed = append(listed, v)
		}
		return listed, nil
	}
	value, err := view.Guarded(path[0])
	if err != nil {
		return nil, errors.New(s.stream.Hide(err.Error()))
	}
	for _, step := range path[1:] {
		names, values := entries(value)
		i := slices.Index(names, step)
		if i < 0 {
			return nil, errors.New("there is no '" + step + "' any more")
		}
		value = values[i]
	}
	names, values := entries(value)
	for i, name := range names {
		listed = append(listed, s.variable(name, values[i]))
	}
	return listed, nil
}

func (s *Session) variable(name string, value any) event.Variable {
	names, _ := entries(value)
	return event.Variable{Name: name, Value: Brief(s.stream, value), Children: len(names)}
}

func entries(v any) (names []string, values []any) {
	switch v := v.(type) {
	case []any:
		for i := range v {
			names = append(names, strconv.Itoa(i))
		}
		return names, v
	case *templating.Dict:
		for key, value := range v.All() {
			names, values = append(names, templating.Str(key)), append(values, value)
		}
	}
	return names, values
}
