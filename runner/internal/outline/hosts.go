package outline

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

func (p *Play) chooseHosts() error {
	matched, err := p.match()
	if err != nil {
		return err
	}
	p.setMembers(matched)
	if err := p.order(matched); err != nil {
		return err
	}
	for _, name := range matched {
		p.Hosts = append(p.Hosts, p.Outline.ledger.Host(name))
	}
	return p.Outline.store.Inventory().Verify(matched...)
}

// Verify fails if an inventory that was read again cannot take the place of the play's: a host that it has lost would
// be dialled by its bare name.
func (p *Play) Verify(inv *inventory.Inventory) error {
	current := p.Outline.store.Inventory()
	for _, h := range p.Hosts {
		if !inv.Has(h.Name) && current.Source(h.Name) != "" && !h.Out() {
			return &templating.Error{Msg: h.Name + " is in this play, but no longer in the inventory", Hint: "put it back, or drop it first"}
		}
	}
	return inv.Verify(ledger.Names(p.Hosts)...)
}

func (p *Play) match() ([]string, error) {
	v, err := p.option("hosts")
	if err != nil {
		return nil, err
	}
	for _, pattern := range playbook.List(v) {
		if _, isDict := pattern.(*templating.Dict); isDict || pattern == nil {
			return nil, p.refuse("hosts", "hosts must be a pattern or a list of patterns", "", event.ExitUnreadable)
		}
		for _, part := range playbook.List(pattern) {
			text := templating.Str(part)
			if len(Terms(text)) == 0 {
				return nil, p.refuse("hosts", "hosts has an empty pattern", "for no hosts, write [] or '!all'", event.ExitUnreadable)
			}
			p.Patterns = append(p.Patterns, text)
		}
	}
	if p.Patterns == nil {
		return nil, nil
	}
	matched, err := p.matchPatterns()
	if err != nil {
		return nil, p.refuse("hosts", err.Error(), "", event.ExitError)
	}
	return matched, nil
}

func (p *Play) matchPatterns() ([]string, error) {
	return p.Outline.Match(p.widened(inventory.JoinPatterns(p.Patterns)))
}

func (p *Play) order(names []string) error {
	order, err := p.option("order")
	if err != nil {
		return err
	}
	switch templating.Str(cmp.Or(order, any("inventory"))) {
	case "inventory":
	case "reverse_inventory":
		slices.Reverse(names)
	case "sorted":
		slices.Sort(names)
	case "reverse_sorted":
		slices.Sort(names)
		slices.Reverse(names)
	case "shuffle":
		rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	default:
		return p.refuse("order", "order cannot be "+templating.Repr(order), "use inventory, reverse_inventory, sorted, reverse_sorted or shuffle", event.ExitError)
	}
	return nil
}

// chooseBatches divides the play's hosts by serial. A play that a resumed run had begun keeps its batches, and any
// host that has joined it since comes after them.
func (p *Play) chooseBatches() error {
	v, err := p.option("serial")
	if err != nil {
		return err
	}
	sizes := playbook.List(v)
	rest := p.keepBatches()
	if len(sizes) == 0 || len(p.Hosts) == 0 {
		if p.Batches == nil {
			p.Batches = [][]*ledger.Host{nil}
		}
		last := len(p.Batches) - 1
		p.Batches[last] = append(p.Batches[last], rest...)
		rest = nil
	}
	for len(rest) > 0 {
		size, ok := batchSize(sizes[min(len(p.Batches), len(sizes)-1)], len(p.Hosts))
		if !ok {
			return p.refuse("serial", "serial must be a number, a percentage or a list of those, not "+templating.Repr(v), "", event.ExitUnreadable)
		}
		if size <= 0 || size > len(rest) {
			size = len(rest)
		}
		p.Batches, rest = append(p.Batches, rest[:size]), rest[size:]
	}
	p.Hosts = slices.Concat(p.Batches...)
	return nil
}

// keepBatches takes the batches that the journal has, less the hosts that no longer match. It gives the other hosts.
func (p *Play) keepBatches() []*ledger.Host {
	kept := p.Outline.ledger.Past().Batches[p.Key]
	if len(kept) == 0 || len(kept[0]) == 0 {
		return p.Hosts
	}
	waiting := make(map[string]*ledger.Host, len(p.Hosts))
	for _, h := range p.Hosts {
		waiting[h.Name] = h
	}
	for _, names := range kept {
		var batch []*ledger.Host
		for _, name := range names {
			if h := waiting[name]; h != nil {
				batch = append(batch, h)
			}
			delete(waiting, name)
		}
		p.Batches = append(p.Batches, batch)
	}
	return ledger.Only(p.Hosts, func(h *ledger.Host) bool { return waiting[h.Name] != nil })
}

func batchSize(written any, hosts int) (int, bool) {
	text, isShare := strings.CutSuffix(templating.Str(written), "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if isShare {
		return cmp.Or(int(number/100*float64(hosts)), 1), err == nil
	}
	return int(number), err == nil
}

// Terms splits a pattern into its hosts and groups, each with any ! or & before it.
func Terms(pattern string) []string {
	return strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune(":, ", r) })
}

// widened leaves out of a pattern the exclusions of groups whose members are not known.
func (p *Play) widened(pattern string) string {
	isUnsure := func(term string) bool {
		group, excludes := strings.CutPrefix(term, "!")
		return excludes && p.UnsureGroup(group)
	}
	if p.UnsureGroup == nil || !slices.ContainsFunc(Terms(pattern), isUnsure) {
		return pattern
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(Terms(pattern), isUnsure), ","), "all")
}

// WrittenPattern is a play's hosts as they are written, templates and all.
func (e Entry) WrittenPattern() string { return strings.Join(e.writtenPatterns(), ",") }

// MatchablePattern is WrittenPattern in the form that Match takes.
func (e Entry) MatchablePattern() string { return inventory.JoinPatterns(e.writtenPatterns()) }

func (e Entry) writtenPatterns() []string {
	written, _ := e.Play.Option("hosts")
	var parts []string
	for _, part := range playbook.List(written) {
		parts = append(parts, templating.Str(part))
	}
	return parts
}

// KnownHosts gives a play's hosts if they can be known without running the plays before it, or else nil.
func (e Entry) KnownHosts(inv *inventory.Inventory, limit string) []string {
	pattern := e.MatchablePattern()
	for _, term := range Terms(pattern) {
		name := strings.TrimLeft(term, "!&")
		if inv.Groups().Value(name) == nil && !inv.Has(name) {
			return nil // and matching it would give a warning
		}
	}
	hosts, _ := Match(inv, pattern, limit) // every part of it is known
	return hosts
}
