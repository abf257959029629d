package inventory

import (
	"fmt"
	"regexp"
	"slices"

	"playhead/templating"
)

// tree is the hosts and groups, in the order in which they were first named.
type tree struct {
	merge, safeNames bool
	hosts            map[string]*host
	groups           map[string]*group
	hostOrder        []*host
	groupOrder       []*group
	all, ungrouped   *group
	localhost        *host
}

type host struct {
	name, source  string
	list          string // the comma-separated list that first named it, if one did
	vars          *templating.Dict
	groups        []*group // those that name it themselves
	implicit      bool
	namesGroup    bool // a group had its name when it was added
	leftUngrouped bool
}

type group struct {
	name              string
	vars              *templating.Dict
	hosts             []*host
	parents, children []*group
	depth, priority   int
}

func newTree(merge, safeNames bool) tree {
	t := tree{merge: merge, safeNames: safeNames, hosts: map[string]*host{}, groups: map[string]*group{}}
	t.all, t.ungrouped = t.group(allName), t.group(ungroupedName)
	t.all.addChild(t.ungrouped)
	return t
}

var unsafeInName = regexp.MustCompile(`^\d|[^\p{L}\p{N}_]`)

func (t *tree) safe(groupName string) string {
	if !t.safeNames {
		return groupName
	}
	return unsafeInName.ReplaceAllString(groupName, "_")
}

// group returns the group of that name, adding it if need be.
func (t *tree) group(name string) *group {
	name = t.safe(name)
	g := t.groups[name]
	if g == nil {
		g = &group{name: name, priority: 1}
		t.groups[name], t.groupOrder = g, append(t.groupOrder, g)
	}
	return g
}

// host returns the host of that name, adding it if need be.
func (t *tree) host(name, source string) (h *host, added bool) {
	if h = t.hosts[name]; h != nil {
		return h, false
	}
	h = &host{name: name, source: source, namesGroup: t.groups[name] != nil}
	t.hosts[name], t.hostOrder = h, append(t.hostOrder, h)
	if IsLoopback(name) && (t.localhost == nil || t.localhost.implicit) {
		t.localhost = h
	}
	return h, true
}

func (g *group) add(h *host) {
	if !slices.Contains(h.groups, g) {
		g.hosts, h.groups = append(g.hosts, h), append(h.groups, g)
	}
}

// addChild makes child a child of g, unless it already is. It must not close a cycle.
func (g *group) addChild(child *group) bool {
	if slices.Contains(child.parents, g) {
		return false
	}
	g.children = append(g.children, child)
	child.parents = append(child.parents, g)
	child.setDepth(g.depth + 1)
	return true
}

func (g *group) setDepth(depth int) {
	if depth > g.depth {
		g.depth = depth
		for _, child := range g.children {
			child.setDepth(depth + 1)
		}
	}
}

// link is addChild for names that a user gave.
func (g *group) link(child *group) (bool, error) {
	if child.name == allName || slices.Contains(reachable([]*group{g}, parentsOf), child) {
		return false, fmt.Errorf("'%s' cannot be a child of '%s': it would contain itself", child.name, g.name)
	}
	return g.addChild(child), nil
}

func parentsOf(g *group) []*group { return g.parents }

func childrenOf(g *group) []*group { return g.children }

// reachable returns start and every group that next leads to, level by level.
func reachable(start []*group, next func(*group) []*group) []*group {
	found, seen := slices.Clone(start), map[*group]bool{}
	for _, g := range start {
		seen[g] = true
	}
	for i := 0; i < len(found); i++ {
		for _, g := range next(found[i]) {
			if !seen[g] {
				seen[g], found = true, append(found, g)
			}
		}
	}
	return found
}

func (t *tree) attachToAll(g *group) {
	if g != t.all && len(g.parents) == 0 {
		t.all.addChild(g)
	}
}

// updateUngrouped keeps a host in ungrouped while it has no other group. As in Ansible, a parent of ungrouped counts as
// one. It leaves that group's own list alone, to take constant time; members filters it.
func (t *tree) updateUngrouped(h *host) error {
	isOther := func(g *group) bool { return g != t.all && g != t.ungrouped }
	hasOther := slices.ContainsFunc(h.groups, isOther)
	switch i := slices.Index(h.groups, t.ungrouped); {
	case i >= 0:
		if hasOther || slices.ContainsFunc(t.ungrouped.parents, isOther) {
			h.groups = slices.Delete(h.groups, i, i+1)
			h.leftUngrouped = true
		}
	case hasOther || h.implicit:
	case t.groups[h.name] != nil: // Ansible takes the name for the group's
		g := t.groups[h.name]
		if !slices.Contains(reachable(g.parents, parentsOf), t.ungrouped) {
			for _, member := range t.members(g) {
				member.leftUngrouped = false // it comes back through g
			}
		}
		if _, err := t.ungrouped.link(g); err != nil {
			return fmt.Errorf("%w; rename the host or the group '%s'", err, h.name)
		}
	default:
		t.ungrouped.add(h)
		h.leftUngrouped = false
	}
	return nil
}

// members returns a group's hosts in Ansible's order: its own, then its descendants', level by level.
func (t *tree) members(g *group) []*host {
	if len(g.children) == 0 && g != t.ungrouped {
		return g.hosts
	}
	var hosts []*host
	seen := map[*host]bool{}
	for _, part := range reachable([]*group{g}, childrenOf) {
		for _, h := range part.hosts {
			left := part == t.ungrouped && !slices.Contains(h.groups, part)
			if !left && !seen[h] && (!h.implicit || g != t.all) {
				seen[h], hosts = true, append(hosts, h)
			}
		}
	}
	return hosts
}

// groupsOf returns the groups that a host is in, directly or not, without all.
func (t *tree) groupsOf(h *host) []*group {
	if h == nil {
		return nil
	}
	own := h.groups
	if h.leftUngrouped { // and, as in Ansible, the groups above it
		left := reachable([]*group{t.ungrouped}, parentsOf)
		own = slices.DeleteFunc(slices.Clone(own), func(g *group) bool { return slices.Contains(left, g) })
	}
	return slices.DeleteFunc(reachable(own, parentsOf), func(g *group) bool { return g == t.all || g == t.ungrouped && h.leftUngrouped })
}

// IsLoopback reports whether Ansible takes a name for the controller.
func IsLoopback(name string) bool { return name == "localhost" || name == "127.0.0.1" || name == "::1" }

// find returns the host that a name stands for, or nil.
func (t *tree) find(name string) *host {
	if h := t.hosts[name]; h != nil || !IsLoopback(name) {
		return h
	}
	return t.localhost
}

// local returns the controller's host. An implicit one keeps the name by which it is first asked for.
func (t *tree) local(name string) *host {
	if t.localhost == nil {
		t.localhost = &host{name: name, implicit: true}
	}
	return t.localhost
}
