package tui

import (
	"maps"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/state"
)

// This file has the lists from which a plan's hosts, tags, variables and options are chosen.

func (m *model) chooseHosts() {
	p := m.plan
	var now marks
	for term := range strings.SplitSeq(p.choices.Limit, ",") {
		if name, leftOut := strings.CutPrefix(strings.TrimSpace(term), "!"); leftOut {
			now.except = append(now.except, name)
		} else if name != "" {
			now.only = append(now.only, name)
		}
	}
	if p.choices.Limit != "" || len(p.known) == 0 {
		m.planEverything()
	}
	m.choose(&chooser{title: "Hosts", typed: "a pattern", entries: p.hostEntries, marks: now, first: m.grid.Host().NameOr(""), apply: func(chosen marks) {
		leftOut := lists.Map(chosen.except, func(name string) string { return "!" + name })
		p.choices.Limit = strings.Join(slices.Concat(chosen.only, leftOut), ",")
		m.replan()
	}})
}

func (m *model) chooseTags() {
	p := m.plan
	m.planEverything()
	c := &chooser{title: "Tags", typed: "a tag", entries: p.tagEntries, marks: marks{p.choices.Tags, p.choices.SkipTags}, apply: func(chosen marks) {
		p.choices.Tags, p.choices.SkipTags = chosen.only, chosen.except
		m.replan()
	}}
	if row := m.run.Row(m.selectedTask()); row != nil && len(row.Tags) > 0 {
		c.first = row.Tags[0]
	}
	m.choose(c)
}

func (m *model) chooseVariables() {
	p := m.plan
	given := lists.Map(p.choices.ExtraVars, func(value string) entry { return entry{value: value, shown: p.Mask(value)} })
	entries := func() []entry { return slices.Clone(given) }
	m.choose(&chooser{title: "Variables", typed: "NAME=VALUE or @FILE", isFree: true, entries: entries, marks: marks{only: p.choices.ExtraVars}, apply: func(chosen marks) {
		p.choices.ExtraVars = chosen.only
		m.replan()
	}})
}

func (m *model) chooseSwitches() {
	p := m.plan
	entries := func() []entry {
		return lists.Map(p.Switches(), func(s Switch) entry { return entry{value: s.Name, shown: "--" + s.Name, note: s.Help} })
	}
	m.choose(&chooser{title: "Options", entries: entries, marks: marks{only: p.choices.Switches}, apply: func(chosen marks) {
		p.choices.Switches = chosen.only
		m.replan()
	}})
}

// planEverything finds, in the background, the hosts and tags that the first plan's own choices left out.
func (m *model) planEverything() {
	p := m.plan
	if p.whole != nil {
		return
	}
	job, err := p.start(Choices{Tags: []string{"all", "never"}, ExtraVars: p.choices.ExtraVars, Switches: p.choices.Switches})
	if err == nil { // otherwise the lists have what the first plan had
		p.whole = job
		m.then(job.read)
	}
}

// hosts lists all that the playbooks have been seen to have, each once.
func (p *planning) hosts() (hosts []*state.Host) {
	seen := map[string]bool{}
	for _, run := range slices.Backward(p.known) {
		for _, play := range run.Plays {
			for _, h := range play.Members {
				if !seen[h.Name] {
					seen[h.Name] = true
					hosts = append(hosts, h)
				}
			}
		}
	}
	return hosts
}

func (p *planning) hostEntries() []entry {
	var hosts, groups []entry
	members := map[string][]string{}
	for _, h := range p.hosts() {
		hosts = append(hosts, entry{value: h.Name, note: strings.Join(h.Groups, " ")})
		for _, group := range h.Groups {
			members[group] = append(members[group], h.Name)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, entry{value: group, note: "group of " + event.Names(members[group])})
	}
	return append(groups, hosts...)
}

// tagEntries says of each tag how many tasks have it, and in which roles.
func (p *planning) tagEntries() (entries []entry) {
	tasks, roles := map[string]int{}, map[string][]string{}
	for _, run := range p.known {
		counts := map[string]int{}
		for _, row := range run.Rows() {
			for _, tag := range row.Tags {
				if row.HasCells() {
					counts[tag]++
				}
				if row.Role != "" && !slices.Contains(roles[tag], row.Role) {
					roles[tag] = append(roles[tag], row.Role)
				}
			}
		}
		maps.Copy(tasks, counts)
	}
	delete(tasks, "never")
	for _, tag := range slices.Sorted(maps.Keys(tasks)) {
		note := event.Count(tasks[tag], "task")
		if roles[tag] != nil {
			note += ", in " + event.Names(roles[tag])
		}
		entries = append(entries, entry{value: tag, note: note})
	}
	return entries
}
