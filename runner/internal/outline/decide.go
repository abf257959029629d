package outline

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Decide works out the play's keywords, its hosts and its batches.
func (p *Play) Decide() error {
	for _, part := range []func() error{p.chooseHosts, p.chooseStrategy, p.chooseGathering, p.chooseForceHandlers, p.chooseMaxFail, p.chooseName, p.chooseBatches} {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

// option renders one of the keywords that only a play takes. It gives nil if there is none.
func (p *Play) option(name string) (any, error) {
	written, _ := p.Written.Option(name)
	if written == nil {
		return nil, nil
	}
	v, err := p.render(written, p.Written.Root)
	if v == templating.Omit {
		return nil, err
	}
	if problem, ok := errors.AsType[*templating.Error](err); ok && problem.Missing != nil {
		if holders := p.Outline.store.Declarers(problem.Missing.Name); holders != nil {
			problem.Hint = fmt.Sprintf("the inventory defines it, but %s is worked out without any host's variables; write hostvars['%s'].%s",
				name, holders[0], problem.Missing.Name)
		}
	}
	return v, err
}

func (p *Play) refuse(option, msg, hint string, exit int) error {
	_, pos := p.Written.Option(option)
	return &lifetime.Fatal{Err: &templating.Error{Pos: pos, Msg: msg, Hint: hint}, Exit: exit}
}

func (p *Play) flagOption(name string, otherwise bool) (bool, error) {
	v, err := p.option(name)
	if v == nil || err != nil {
		return otherwise, err
	}
	on, ok := templating.Bool(v)
	if !ok {
		return false, p.refuse(name, name+" must be true or false, not "+templating.Repr(v), "", event.ExitUnreadable)
	}
	return on, nil
}

func (p *Play) chooseName() error {
	root := p.Written.Root
	scope, err := p.ScopeAt(root)
	if err != nil {
		return err
	}
	if root.Name != nil {
		p.Name = strings.TrimSpace(Title(root.Name, p.EnvOf(root), scope))
	}
	if p.Name != "" {
		return nil
	}
	var parts []string
	patterns, _ := p.Written.Option("hosts")
	for _, pattern := range playbook.List(patterns) {
		parts = append(parts, Title(pattern, p.EnvOf(root), scope))
	}
	p.Name = strings.TrimSpace(strings.Join(parts, ","))
	return nil
}

func (p *Play) chooseStrategy() error {
	v, err := p.option("strategy")
	if err != nil {
		return err
	}
	name := p.Outline.config.Text(config.Strategy)
	if v != nil {
		name = templating.Str(v)
	}
	_, pos := p.Written.Option("strategy")
	p.Strategy, err = strategyNamed(name, pos)
	if err == nil && strings.Contains(name, "mitogen_") {
		p.warn("the strategy " + name + " runs as " + string(p.Strategy))
	}
	return err
}

func (p *Play) warn(message string) {
	if p.env.Warn != nil {
		p.env.Warn(templating.Pos{}, message)
	}
}

func (p *Play) chooseGathering() error {
	gathering := p.Outline.config.Text(config.Gathering)
	gathers, err := p.flagOption("gather_facts", gathering != "explicit")
	switch {
	case gathers && gathering == "smart":
		p.Gathering = IfNeeded
	case gathers:
		p.Gathering = Always
	}
	return err
}

func (p *Play) chooseForceHandlers() (err error) {
	p.ForceHandlers, err = p.flagOption("force_handlers", p.Outline.config.Flag(config.ForceHandlers))
	return err
}

func (p *Play) chooseMaxFail() error {
	const option = "max_fail_percentage"
	p.MaxFail = -1
	limit, err := p.option(option)
	if limit == nil || err != nil {
		return err
	}
	p.MaxFail, err = strconv.ParseFloat(strings.TrimSuffix(templating.Str(limit), "%"), 64)
	if err != nil || p.MaxFail < 0 {
		return p.refuse(option, option+" must be a number from 0 up, not "+templating.Repr(limit), "", event.ExitUnreadable)
	}
	if p.Strategy.Independent() {
		p.warn(option + " has no effect under the " + string(p.Strategy) + " strategy")
	}
	return nil
}
