// Package inventory owns hosts and groups: reading them from INI, YAML, scripts and lists,
// matching patterns against them, and the variables that each host gets from them.
package inventory

import (
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"playhead/templating"
)

const (
	allName       = "all"
	ungroupedName = "ungrouped"
	maxHosts      = 1_000_000
)

// Inventory is a set of hosts and groups. It is safe for concurrent use.
type Inventory struct {
	options Options

	mu sync.RWMutex
	tree
	listing      *templating.Dict          // the answer of Groups, until the next change
	flat         atomic.Pointer[Inventory] // made from listing, for Hostnames
	sourceDirs   []*varsDir
	playbookDirs []*varsDir
	knownDirs    map[string]*varsDir
	version      atomic.Int64
	implicitVars *templating.Dict
	layers       sync.Map // a host's name → *stack
	epoch        int      // how often Recheck has been called
}

// Has reports whether a host is declared. The implicit localhost is not.
func (inv *Inventory) Has(host string) bool {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return inv.hosts[host] != nil
}

// Hosts returns the declared hosts, in the order in which they were first named.
func (inv *Inventory) Hosts() []string {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	names := make([]string, len(inv.hostOrder))
	for i, h := range inv.hostOrder {
		names[i] = h.name
	}
	return names
}

// Localhost returns the host that localhost, 127.0.0.1 and ::1 stand for.
func (inv *Inventory) Localhost() string {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return inv.local("localhost").name
}

// Location gives the variables inventory_file and inventory_dir. As in Ansible, a host from a list has that list
// and the text "None", an added host has None for both, and the implicit localhost has neither.
func (inv *Inventory) Location(host string) (file, dir any, ok bool) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	switch h := inv.locationOf(inv.hosts[host]); {
	case h == nil:
		return nil, nil, false
	case h.source != "":
		return h.source, filepath.Dir(h.source), true
	case h.list != "":
		return h.list, "None", true
	}
	return nil, nil, true
}

// locationOf gives the host whose source counts as this one's, or nil. Ansible gives a host's source to the group of
// the same name, so that host has only what it gets from its groups.
func (t *tree) locationOf(h *host) *host {
	if h == nil || !h.namesGroup {
		return h
	}
	for _, g := range slices.Backward(t.rankedGroupsOf(h)) {
		if namesake := t.hosts[g.name]; namesake != nil && namesake.namesGroup {
			return namesake
		}
	}
	return nil
}

// Source returns the absolute path of the file that first named a host, or "" if no file did.
func (inv *Inventory) Source(host string) string {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	if h := inv.hosts[host]; h != nil {
		return h.source
	}
	return ""
}

// GroupNames returns the names of a host's groups, sorted, without all.
func (inv *Inventory) GroupNames(host string) []string {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	names := []string{}
	for _, g := range inv.groupsOf(inv.find(host)) {
		names = append(names, g.name)
	}
	slices.Sort(names)
	return names
}

// Groups returns the variable groups: each group's name, with a list of its hosts' names. Do not change it.
func (inv *Inventory) Groups() *templating.Dict {
	inv.mu.RLock()
	listing := inv.listing
	inv.mu.RUnlock()
	if listing != nil {
		return listing
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if inv.listing == nil {
		inv.listing = templating.NewDict()
		for _, g := range inv.groupOrder {
			members := inv.members(g)
			names := make([]any, len(members))
			for i, h := range members {
				names[i] = h.name
			}
			inv.listing.Set(g.name, names)
		}
	}
	return inv.listing
}

func (inv *Inventory) warn(msg string) {
	if inv.options.Warn != nil {
		inv.options.Warn(msg)
	}
}
