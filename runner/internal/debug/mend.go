package debug

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// record notes a change, so that it shows in the grid and can be put into the playbook afterwards.
func (s *Session) record(points []*Point, text string) {
	byRow := map[int]*event.Event{}
	var mends []*event.Event
	for _, p := range points {
		if byRow[p.Row] == nil {
			byRow[p.Row] = &event.Event{Type: event.TypeMend, Row: p.Row, Task: p.Title, Pos: s.stream.Place(p.Node.Pos), Text: text}
			mends = append(mends, byRow[p.Row])
		}
		byRow[p.Row].Hosts = append(byRow[p.Row].Hosts, p.Host)
	}
	for _, e := range mends {
		s.stream.Send(*e)
	}
}

// mend applies a change to some hosts and shows the stop as it then stands.
func (s *Session) mend(points []*Point, m Mend, text string) (string, error) {
	var hosts []string
	for _, p := range points {
		p.Job.Mend(m)
		hosts = append(hosts, p.Host)
	}
	s.record(points, text)
	s.run.Refresh()
	if s.script == nil {
		s.describe()
	}
	return event.Names(hosts) + ": " + text, nil
}

// assignment reads NAME=YAML. The operator typed it, so it may hold templates.
func (s *Session) assignment(text string) (string, any, error) {
	name, source, ok := strings.Cut(text, "=")
	name, source = strings.TrimSpace(name), strings.TrimSpace(source)
	if !ok || name == "" {
		return "", nil, errors.New("write it as NAME=VALUE")
	}
	var value any = templating.Trust(source, templating.Pos{})
	if !strings.HasPrefix(source, "{{") {
		// As a dictionary's value, a word is YAML's and not JSON's.
		doc, err := templating.ParseYAML([]byte("value: "+source), "", nil)
		dict, _ := doc.(*templating.Dict)
		if err != nil || dict == nil {
			return "", nil, &templating.Error{Msg: "the value is not YAML", Hint: "put it in quotes"}
		}
		value, _ = dict.Get("value")
	}
	if vars.IsPassword(name) {
		s.stream.AddPassword(templating.Str(value))
	}
	return name, value, nil
}

// shownAssignment is NAME=YAML without a value that may be secret.
func (s *Session) shownAssignment(text string) string {
	name, _, _ := strings.Cut(text, "=")
	view, err := s.view()
	if vars.IsPassword(strings.TrimSpace(name)) || err == nil && view.Hidden {
		return name + "=" + emit.Mask
	}
	return text
}

func (s *Session) set(r request) (string, error) {
	name, value, err := s.assignment(r.argument)
	if err != nil {
		return "", err
	}
	if !playbook.IsVariableName(name) {
		return "", &templating.Error{Msg: "'" + name + "' cannot be a variable's name", Hint: "set the whole variable, not a part of it"}
	}
	text := "set " + s.shownAssignment(r.argument)
	points, err := s.targets(r.all)
	if err != nil && r.all {
		return "", err
	}
	if err != nil { // a host that is not at the stop has variables all the same
		view, err := s.view()
		if err != nil {
			return "", err
		}
		if err := view.override(name, value); err != nil {
			return "", err
		}
		host := view.Scope.Host().Name
		s.stream.Send(event.Event{Type: event.TypeMend, Hosts: []string{host}, Text: text})
		s.prepareAgain()
		return host + ": " + text, nil
	}
	for _, p := range points {
		if err := p.Job.View().override(name, value); err != nil {
			return "", err
		}
	}
	return s.mend(points, Mend{}, text)
}

// override renders the value at once, so that it may build on the one that it replaces.
func (v View) override(name string, value any) error {
	value, err := v.Env.Render(value, v.Scope)
	if err == nil {
		v.Scope.Host().Put(vars.Override, name, value, &vars.Source{Origin: "set in the debugger", Hidden: v.Hidden})
	}
	return err
}

func (s *Session) arg(r request) (string, error) {
	points, err := s.targets(r.all)
	if err != nil {
		return "", err
	}
	name, value, err := s.assignment(r.argument)
	if err != nil {
		return "", err
	}
	if err := checkOption(points[0].Node, name); err != nil {
		return "", err
	}
	return s.mend(points, Mend{Args: templating.DictOf(name, value)}, "arg "+s.shownAssignment(r.argument))
}

// checkOption refuses a slip in an option's name, unless the task has it: `arg NAME={{ omit }}` takes that away.
func checkOption(n *playbook.Node, name string) error {
	spec, native := module.Lookup(n.Module.Name)
	if _, written := n.Args.Get(name); written || !native || n.Module.Foreign || n.Module.Hostless {
		return nil
	}
	var known []string
	for _, option := range spec.Options {
		known = append(append(known, option.Name), option.Aliases...)
	}
	if near := templating.Suggest(name, known); near != "" && !slices.Contains(known, name) {
		return &templating.Error{Msg: spec.Name + " has no option '" + name + "'", Hint: "did you mean '" + near + "'?"}
	}
	return nil
}

func (s *Session) delegate(r request) (string, error) {
	points, err := s.targets(r.all)
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(r.argument, " \t") {
		return "", errors.New("a delegate is one host's name")
	}
	return s.mend(points, Mend{Delegate: r.argument}, "delegate "+r.argument)
}

func (s *Session) reload(request) (string, error) {
	selected, err := s.targets(false)
	if err != nil {
		return "", err
	}
	old := selected[0].Node
	fresh, err := s.run.Reload(old)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	points := slices.DeleteFunc(slices.Clone(s.held), func(p *Point) bool { return p.Node != old })
	for _, p := range points {
		p.Node = fresh
	}
	s.mu.Unlock()
	return s.mend(points, Mend{Node: fresh}, "reload "+s.stream.Place(fresh.Pos).String())
}

func (s *Session) gather(r request) (string, error) {
	said, err := s.run.Gather(r.argument)
	if err != nil {
		return "", err
	}
	if points, err := s.targets(true); err == nil {
		s.record(points, "gather "+r.argument)
	}
	s.prepareAgain()
	return said, nil
}

// prepareAgain lets the stopped hosts see a change that was made elsewhere.
func (s *Session) prepareAgain() {
	points, _ := s.targets(true)
	for _, p := range points {
		p.Job.Mend(Mend{})
	}
	s.run.Refresh()
	if s.script == nil {
		s.describe()
	}
}

func (s *Session) preview(request) (string, error) {
	points, err := s.targets(false)
	if err != nil {
		return "", err
	}
	return points[0].Job.Preview()
}
