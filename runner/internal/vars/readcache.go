package vars

import (
	"slices"

	"playhead/inventory"
	"playhead/templating"
)

// mostCached bounds what is remembered of one host.
const mostCached = 8

// readCache is what other hosts have lately read of a host through hostvars. A template that reads one variable of every
// host, for every host, would otherwise search every layer a million times. It does not change once it is shared.
type readCache struct {
	stamp stamp
	list  []cachedValue
}

// stamp changes with whatever could change a host's variables outside a play.
type stamp struct {
	host      int64
	inventory *inventory.Inventory
	version   int64
	renewed   *map[*templating.Dict]*templating.Dict
}

type cachedValue struct {
	name   string
	winner Definition
}

// Cell implements templating.Table.
func (h hostvars) Cell(hostName, name string) (any, bool) {
	from := h.from
	known, ok := from.store.hosts.Load(hostName)
	if !ok || from.reads != nil && len(from.reads.List) < mostReads {
		return nil, false
	}
	host, inv := known.(*Host), from.store.Inventory()
	now := stamp{host.version.Load(), inv, inv.Version(), from.store.renewed.Load()}
	var list []cachedValue
	if kept := host.readCache.Load(); kept != nil && kept.stamp == now {
		list = kept.list
	}
	if i := slices.IndexFunc(list, func(c cachedValue) bool { return c.name == name }); i >= 0 {
		if from.trace != nil {
			from.trace(host, name, true)
		}
		if from.tracker != nil {
			from.tracker.ask(Read{Host: host, Name: name, Definition: list[i].winner}, true)
		}
		return list[i].winner.stored(), true
	}
	found, _ := h.Lookup(hostName)
	scope, ok := found.(*Scope)
	if !ok || scope.host != host || IsLoginPassword(name) {
		return nil, false
	}
	// What is built in may depend on who asks.
	winner, ok := scope.Winner(name)
	if !ok || scope.unknownSource(name, winner, ok) != "" || winner.Level == BuiltIn && name != "ansible_facts" && name != "inventory_hostname" {
		return nil, false
	}
	list = append(slices.Clip(list[max(0, len(list)+1-mostCached):]), cachedValue{name, winner})
	host.readCache.Store(&readCache{now, list})
	return winner.stored(), true
}
