// Package vars holds the layers of variables and their precedence. Layers are shared between hosts and never
// copied, a name is looked up only when a template asks for it, and every value knows its origin.
package vars

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playhead/inventory"
	"playhead/templating"
)

// Layer is a set of variables from one source.
type Layer struct {
	Origin string
	Vars   *templating.Dict
}

// Store is everything about variables that outlives a play.
type Store struct {
	Extra       []Layer          // -e, the last winning
	Magic       *templating.Dict // what describes the whole run, such as ansible_check_mode
	Merge       bool             // hash_behaviour: dictionaries merge instead of replacing
	InjectFacts bool
	// OnPassword hears of a login's or become's password, unrendered, before a template gets it. It may be nil.
	OnPassword func(value any, scope *Scope)
	// OnHidden hears of each value that a no_log task gives a variable. It may be nil.
	OnHidden func(value any)

	inventory atomic.Pointer[inventory.Inventory]
	playDir   atomic.Pointer[string] // of the play that began last
	unknown   map[string]string      // in a plan: see MarkUnknown
	hosts     sync.Map               // name → *Host
	renewed   atomic.Pointer[map[*templating.Dict]*templating.Dict]
}

// Renew makes later frames use dictionaries that were read again in place of the old ones. It is for one caller at a time.
func (s *Store) Renew(fresh map[*templating.Dict]*templating.Dict) {
	all := map[*templating.Dict]*templating.Dict{}
	if earlier := s.renewed.Load(); earlier != nil {
		maps.Copy(all, *earlier)
	}
	maps.Copy(all, fresh)
	s.renewed.Store(&all)
}

func (s *Store) renew(lists ...[]Layer) {
	renewed := s.renewed.Load()
	if renewed == nil {
		return
	}
	for _, layers := range lists {
		for i := range layers {
			for (*renewed)[layers[i].Vars] != nil {
				layers[i].Vars = (*renewed)[layers[i].Vars]
			}
		}
	}
}

// Inventory is the current inventory, which `meta: refresh_inventory` replaces.
func (s *Store) Inventory() *inventory.Inventory { return s.inventory.Load() }

// HasHost reports whether the inventory has been read, and has a host.
func (s *Store) HasHost(name string) bool {
	inv := s.Inventory()
	return inv != nil && inv.Has(name)
}

// SetInventory replaces the inventory. What hosts have learned stays.
func (s *Store) SetInventory(inv *inventory.Inventory) { s.inventory.Store(inv) }

// IsExtra reports whether -e gives a variable.
func (s *Store) IsExtra(name string) bool {
	return slices.ContainsFunc(s.Extra, func(l Layer) bool {
		_, ok := l.Vars.Get(name)
		return ok
	})
}

// Canonical gives the name under which a host's variables are kept: the controller has three names.
func (s *Store) Canonical(name string) string {
	if IsLoopback(name) && !s.Inventory().Has(name) {
		name = s.Inventory().Localhost()
	}
	return name
}

// IsLoopback reports whether Ansible takes name for the controller.
func IsLoopback(name string) bool { return inventory.IsLoopback(name) }

// Host returns what is known of a host, which need not be in the inventory.
func (s *Store) Host(name string) *Host {
	h, ok := s.hosts.Load(name)
	if !ok {
		h, _ = s.hosts.LoadOrStore(name, &Host{Name: name, onHidden: s.OnHidden})
	}
	return h.(*Host)
}

// Hosts yields every host that the run has met.
func (s *Store) Hosts() iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		s.hosts.Range(func(_, h any) bool { return yield(h.(*Host)) })
	}
}

// Holders lists the hosts that were given a variable during the run.
func (s *Store) Holders(name string) []string {
	var holders []string
	for h := range s.Hosts() {
		for _, kind := range []Kind{Set, Included, Fact} {
			if _, ok := h.get(kind, name); ok {
				holders = append(holders, h.Name)
				break
			}
		}
	}
	slices.Sort(holders)
	return holders
}

// Declarers lists the first few hosts to which the inventory gives a variable.
func (s *Store) Declarers(name string) []string {
	var found []string
	all, _ := s.Inventory().Match("all")
	for _, host := range all {
		layers, _ := s.Inventory().Layers(host)
		if slices.ContainsFunc(layers, func(l inventory.Layer) bool { _, ok := l.Vars.Get(name); return ok }) {
			if found = append(found, host); len(found) == 3 {
				break
			}
		}
	}
	return found
}

// hostMagic describes a host's place in the inventory.
func (s *Store) hostMagic(host, name string) (any, bool) {
	switch name {
	case "inventory_hostname":
		return host, true
	case "inventory_hostname_short":
		short, _, _ := strings.Cut(host, ".")
		if strings.Trim(host, "0123456789.") != "" {
			return short, true
		}
		return host, true
	case "group_names":
		return Strings(s.Inventory().GroupNames(host)), true
	case "inventory_file", "inventory_dir":
		file, dir, ok := s.Inventory().Location(host)
		if name == "inventory_dir" {
			return dir, ok
		}
		return file, ok
	}
	return nil, false
}

// Strings makes a playbook list of names.
func Strings(names []string) []any {
	list := make([]any, len(names))
	for i, name := range names {
		list[i] = name
	}
	return list
}

// Forget drops all that hosts have learned, for a run that is built again from its journal.
func (s *Store) Forget() {
	s.hosts.Clear()
	s.renewed.Store(nil)
}
