package schedule

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// option renders one of the keywords that only a play takes. It gives nil if there is none.
func (p *play) option(name string) (any, error) {
	v, _ := p.written.Option(name)
	if v == nil {
		return nil, nil
	}
	scope, err := p.scopeAt(p.written.Root)
	if err != nil {
		return nil, err
	}
	if v, err = p.envOf(p.written.Root).Render(v, scope); v == templating.Omit {
		v = nil
	}
	return v, err
}

func (p *play) refuse(option, msg, hint string, exit int) error {
	_, pos := p.written.Option(option)
	return &Fatal{Err: &templating.Error{Pos: pos, Msg: msg, Hint: hint}, Exit: exit}
}

func (p *play) switched(name string, otherwise bool) (bool, error) {
	v, err := p.option(name)
	if v == nil || err != nil {
		return otherwise, err
	}
	on, ok := templating.Bool(v)
	if !ok {
		return false, p.refuse(name, name+" must be true or false, not "+templating.Repr(v), "", ExitUnreadable)
	}
	return on, nil
}

// decide works out the play's keywords and its hosts.
func (p *play) decide() error {
	for _, part := range []func() error{p.chooseHosts, p.chooseStrategy, p.chooseLimits} {
		if err := part(); err != nil {
			return err
		}
	}
	scope, err := p.scopeAt(p.written.Root)
	if err != nil {
		return err
	}
	root := p.written.Root
	if root.Name != nil {
		p.name = strings.TrimSpace(title(root.Name, p.envOf(root), scope))
	}
	if hosts, _ := p.written.Option("hosts"); p.name == "" {
		var parts []string
		for _, pattern := range playbook.List(hosts) {
			parts = append(parts, title(pattern, p.envOf(root), scope))
		}
		p.name = strings.TrimSpace(strings.Join(parts, ","))
	}
	return nil
}

func (p *play) chooseHosts() error {
	v, err := p.option("hosts")
	if err != nil {
		return err
	}
	for _, pattern := range playbook.List(v) {
		if _, isDict := pattern.(*templating.Dict); isDict || pattern == nil {
			return p.refuse("hosts", "hosts must be a pattern or a list of patterns", "", ExitUnreadable)
		}
		for _, part := range playbook.List(pattern) {
			p.patterns = append(p.patterns, templating.Str(part))
		}
	}
	var matched []string
	if p.patterns != nil {
		if matched, err = p.Match(strings.Join(p.patterns, ",")); err != nil {
			return p.refuse("hosts", err.Error(), "", ExitError)
		}
	}
	order, err := p.option("order")
	if err != nil {
		return err
	}
	switch templating.Str(cmp.Or(order, any("inventory"))) {
	case "inventory":
	case "reverse_inventory":
		slices.Reverse(matched)
	case "sorted":
		slices.Sort(matched)
	case "reverse_sorted":
		slices.Sort(matched)
		slices.Reverse(matched)
	case "shuffle":
		rand.Shuffle(len(matched), func(i, j int) { matched[i], matched[j] = matched[j], matched[i] })
	default:
		return p.refuse("order", "order cannot be "+templating.Repr(order), "use inventory, reverse_inventory, sorted, reverse_sorted or shuffle", ExitError)
	}
	for _, name := range matched {
		h := p.hostNamed(name)
		h.removed.Store(h.failed || h.unreachable)
		p.hosts = append(p.hosts, h)
	}
	return p.Store.Inventory().Verify(matched...)
}

// Match gives the hosts of a pattern that --limit lets through.
func (r *Run) Match(pattern string) ([]string, error) {
	inv := r.Store.Inventory()
	matched, err := inv.Match(pattern)
	if r.Limit == "" || err != nil {
		return slices.Clone(matched), err
	}
	limited, err := inv.Match(r.Limit)
	allowed := make(map[string]bool, len(limited))
	for _, name := range limited {
		allowed[name] = true
	}
	return slices.DeleteFunc(slices.Clone(matched), func(name string) bool { return !allowed[name] }), err
}

func (p *play) chooseStrategy() error {
	v, err := p.option("strategy")
	if p.strategy = p.Config.Text(config.Strategy); v != nil {
		p.strategy = templating.Str(v)
	}
	if err != nil {
		return err
	}
	known, ok := Strategy(p.strategy)
	if !ok {
		_, pos := p.written.Option("strategy")
		return NoStrategy(p.strategy, pos)
	}
	if strings.Contains(p.strategy, "mitogen_") {
		p.Stream.Warn("the strategy " + p.strategy + " runs as " + known)
	}
	p.strategy = known
	return nil
}

// Strategy gives the strategy that a name stands for. Mitogen's differ from Ansible's only in how they connect.
func Strategy(name string) (string, bool) {
	short := strings.TrimPrefix(name[strings.LastIndexByte(name, '.')+1:], "mitogen_")
	return short, slices.Contains([]string{"linear", "free", "host_pinned", "debug"}, short)
}

// NoStrategy refuses a strategy that playhead does not have.
func NoStrategy(name string, pos templating.Pos) error {
	fault := &templating.Error{Pos: pos, Msg: "the strategy plugin '" + name + "' is not supported", Hint: "playhead has linear, free, host_pinned and debug"}
	return &Fatal{Err: fault, Exit: ExitError}
}

func (p *play) free() bool { return p.strategy == "free" || p.strategy == "host_pinned" }

func (p *play) chooseLimits() error {
	gathering := p.Config.Text(config.Gathering)
	gather, err := p.switched("gather_facts", gathering != "explicit")
	if gather {
		p.gathering = gathering
	}
	var forceErr error
	p.forceHandlers, forceErr = p.switched("force_handlers", p.Config.Flag(config.ForceHandlers))
	limit, limitErr := p.option("max_fail_percentage")
	if p.maxFail = -1; limit != nil && limitErr == nil {
		if p.maxFail, limitErr = strconv.ParseFloat(strings.TrimSuffix(templating.Str(limit), "%"), 64); limitErr != nil {
			return p.refuse("max_fail_percentage", "max_fail_percentage must be a number, not "+templating.Repr(limit), "", ExitUnreadable)
		}
		if p.free() {
			p.Stream.Warn("max_fail_percentage has no effect under the " + p.strategy + " strategy")
		}
	}
	return errors.Join(err, forceErr, limitErr)
}

// cut divides the play's hosts by serial. The last size is repeated.
func (p *play) cut() ([][]*host, error) {
	v, err := p.option("serial")
	sizes := playbook.List(v)
	if len(sizes) == 0 || len(p.hosts) == 0 || err != nil {
		return [][]*host{p.hosts}, err
	}
	var batches [][]*host
	for rest := p.hosts; len(rest) > 0; {
		text, isShare := strings.CutSuffix(templating.Str(sizes[min(len(batches), len(sizes)-1)]), "%")
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return nil, p.refuse("serial", "serial must be a number, a percentage or a list of those, not "+templating.Repr(v), "", ExitUnreadable)
		}
		size := int(number)
		if isShare {
			size = max(1, int(number/100*float64(len(p.hosts))))
		}
		if size <= 0 || size > len(rest) {
			size = len(rest)
		}
		batches, rest = append(batches, rest[:size]), rest[size:]
	}
	return batches, nil
}
