package debug

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
	"playhead/templating"
)

// record lists a change among the run's fixes, so that it shows in the grid and can be put into the playbook afterwards.
func (s *Session) record(points []*Point, kind, text string) {
	for _, row := range lists.GroupBy(points, (*Point).row) {
		s.report(row.Key, event.Event{Hosts: hostsOf(row.Items), Kind: kind, Text: text})
	}
}

func (s *Session) recordAt(row int, hosts []string, text string) {
	s.report(row, event.Event{Hosts: hosts, Text: text})
}

func (s *Session) report(row int, e event.Event) {
	step := s.run.Outline.Step(row)
	if step == nil {
		s.run.Ledger.ReportFix(e, "")
		return
	}
	e.Row, e.Task, e.Pos = row, step.Title(), s.run.Stream.Place(step.Node().Pos)
	s.run.Ledger.ReportFix(e, step.ID)
}

// fix applies a change to some hosts, and shows the stop as it then stands.
func (s *Session) fix(points []*Point, m ledger.Fix, text string) (steer.Reply, error) {
	for _, p := range points {
		p.Job.Fix(m)
	}
	s.record(points, "", text)
	s.showAgain()
	return steer.Reply{Hosts: hostsOf(points), Fix: s.run.Stream.Hide(text)}, nil
}

// prepareAgain lets the held hosts see a change that was made elsewhere.
func (s *Session) prepareAgain() {
	s.mu.Lock()
	held := slices.Clone(s.held)
	s.mu.Unlock()
	for _, p := range held {
		p.Job.Fix(ledger.Fix{})
	}
	s.showAgain()
}

func (s *Session) showAgain() {
	s.run.Forecaster.Refresh()
	if stop := s.stop(); stop != nil {
		s.run.Stream.Send(stopEvent(event.TypeHolds, stop))
	}
}

// typed reads a value that the operator typed, so it may hold templates. It also gives NAME=VALUE as it may be shown.
func (s *Session) typed(name, source string, hidden bool) (value any, shown string, err error) {
	value, shown = templating.Trust(source, templating.Pos{}), name+"="+source
	secret := vars.IsPassword(strings.TrimRight(name, `'"]`))
	if secret || hidden {
		shown = name + "=" + emit.Mask
	}
	if !strings.HasPrefix(source, "{{") {
		// As a dictionary's value, a word is YAML's and not JSON's.
		doc, err := templating.ParseYAML([]byte("value: "+source), "", nil)
		dict, _ := doc.(*templating.Dict)
		if err != nil || dict == nil {
			return nil, shown, &templating.Error{Msg: "the value is not YAML", Hint: "put it in quotes"}
		}
		value = dict.Value("value")
	}
	if secret {
		s.run.Stream.AddPassword(templating.Str(value))
	}
	return value, shown, nil
}

func (s *Session) set(ctx context.Context, r steer.Set) (steer.Reply, error) {
	steps, err := parsePath(r.Name)
	if err != nil {
		return steer.Reply{}, err
	}
	points, err := s.targets(r.Target)
	if err != nil && !r.All {
		return s.setElsewhere(ctx, r, steps)
	}
	if err != nil {
		return steer.Reply{}, err
	}
	value, shown, err := s.typed(r.Name, r.YAML, points[0].Job.View().Hidden)
	if err != nil {
		return steer.Reply{}, err
	}
	values := make([]any, len(points))
	for i, p := range points {
		if values[i], err = changed(p.Job.View(), steps, value); err != nil {
			return steer.Reply{}, fmt.Errorf("%s: %w", p.host(), err)
		}
	}
	for i, p := range points {
		s.override(p.Job.View(), steps[0], values[i])
	}
	return s.fix(points, ledger.Fix{}, "set "+shown)
}

// setElsewhere is set for a host that is not at the stop, which has variables all the same.
func (s *Session) setElsewhere(ctx context.Context, r steer.Set, steps path) (steer.Reply, error) {
	v, err := s.viewOf(ctx, r.Target, &s.run.Stream.Secrets)
	if err != nil {
		return steer.Reply{}, err
	}
	value, shown, err := s.typed(r.Name, r.YAML, false)
	if err == nil {
		value, err = changed(v, steps, value)
	}
	if err != nil {
		return steer.Reply{}, err
	}
	s.override(v, steps[0], value)
	reply := steer.Reply{Hosts: []string{v.Scope.Host().Name}, Fix: s.run.Stream.Hide("set " + shown)}
	s.recordAt(0, reply.Hosts, reply.Fix)
	s.prepareAgain()
	return reply, nil
}

func (s *Session) override(v view.View, name string, value any) {
	h := v.Scope.Host()
	s.run.Ledger.Override(h, name, value, v.Hidden || h.Hides(name))
}

// changed gives a variable's new value. What was typed is rendered at once, so that it may build on what it replaces.
func changed(v view.View, steps path, typed any) (any, error) {
	render := func(written any) (any, error) { return v.Env.Render(written, v.Scope) }
	part, err := render(typed)
	if err != nil {
		return nil, err
	}
	whole, defined := v.Scope.Winner(steps[0])
	if !defined && len(steps) > 1 {
		return nil, &templating.Error{Msg: "nothing defines '" + steps[0] + "'", Hint: templating.DidYouMean(steps[0], v.Scope.Names())}
	}
	return replaced(whole.Value, steps[1:], part, render)
}

func (s *Session) arg(_ context.Context, r steer.Arg) (steer.Reply, error) {
	points, err := s.targets(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	value, shown, err := s.typed(r.Name, r.YAML, points[0].Job.View().Hidden)
	if err == nil {
		err = checkOption(points[0].node(), r.Name)
	}
	if err != nil {
		return steer.Reply{}, err
	}
	return s.fix(points, ledger.Fix{Args: templating.DictOf(r.Name, value)}, "arg "+shown)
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
	if hint := templating.DidYouMean(name, known); hint != "" && !slices.Contains(known, name) {
		return &templating.Error{Msg: spec.Name + " has no option '" + name + "'", Hint: hint}
	}
	return nil
}

func (s *Session) delegate(_ context.Context, r steer.Delegate) (steer.Reply, error) {
	points, err := s.targets(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	if r.To == "" || strings.ContainsAny(r.To, " \t") {
		return steer.Reply{}, errors.New("a delegate is one host's name")
	}
	return s.fix(points, ledger.Fix{Delegate: r.To}, "delegate "+r.To)
}
