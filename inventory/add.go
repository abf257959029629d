package inventory

import (
	"slices"

	"playhead/templating"
)

// This file is what the modules add_host and group_by do to an inventory.

// AddHostChanges reports whether AddHost would change anything.
func (inv *Inventory) AddHostChanges(name string, groups []string, vars *templating.Dict) bool {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	h := inv.hosts[name]
	isNewGroup := func(group string) bool { return !slices.Contains(h.groups, inv.groups[group]) }
	return h == nil || slices.ContainsFunc(groups, isNewGroup) || !templating.Equal(inv.varsWith(h, vars), h.vars)
}

// varsWith gives a new dictionary, since the host's own may be in use as a Layer.
func (t *tree) varsWith(h *host, more *templating.Dict) *templating.Dict {
	vars := h.vars.Clone()
	t.setAll(vars, more)
	return vars
}

// AddHost does the work of add_host: it adds a host, or gives one more groups and variables.
func (inv *Inventory) AddHost(name string, groups []string, vars *templating.Dict) {
	if !inv.AddHostChanges(name, groups, vars) {
		return
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	h, added := inv.host(name, "")
	if added {
		inv.all.add(h)
	}
	h.vars = inv.varsWith(h, vars)
	for _, groupName := range groups {
		g := inv.group(groupName)
		g.add(h)
		inv.attachToAll(g)
	}
	inv.hostChanged(h)
}

// AddToGroupChanges reports whether AddToGroup would change anything.
func (inv *Inventory) AddToGroupChanges(host, group string, parents []string) bool {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	h, g := inv.find(host), inv.groups[group]
	isNewParent := func(parent string) bool { return !slices.Contains(g.parents, inv.groups[parent]) }
	return h == nil || !h.isIn(g) || slices.ContainsFunc(parents, isNewParent)
}

// isIn also counts the groups above the host's own.
func (h *host) isIn(g *group) bool { return slices.Contains(reachable(h.groups, parentsOf), g) }

// AddToGroup does the work of group_by. A parent that would close a cycle gets a warning, and is left out.
func (inv *Inventory) AddToGroup(host, group string, parents []string) {
	if !inv.AddToGroupChanges(host, group, parents) {
		return
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	h := inv.find(host)
	if h == nil && IsLoopback(host) {
		h = inv.local(host)
	} else if h == nil {
		return
	}
	g := inv.group(group)
	for _, name := range parents {
		parent := inv.group(name)
		linked, err := parent.link(g)
		if err != nil {
			inv.warn(err.Error())
		}
		if linked {
			inv.layers.Clear()
		}
		inv.attachToAll(parent)
	}
	if !h.isIn(g) {
		g.add(h)
	}
	inv.attachToAll(g)
	inv.hostChanged(h)
}

// hostChanged drops what was worked out from a host as it was.
func (inv *Inventory) hostChanged(h *host) {
	if err := inv.updateUngrouped(h); err != nil {
		inv.warn(err.Error())
	}
	inv.listing = nil
	inv.version.Add(1)
	inv.layers.Delete(h.name)
	if IsLoopback(h.name) {
		inv.layers.Clear() // it has other names
	}
}
