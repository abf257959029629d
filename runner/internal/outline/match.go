package outline

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
)

// keysOf gives nodes their keys. Where names cannot tell them apart, as with tasks that have none, a node that the journal
// knows by its text keeps the key that it has there, wherever an edit has moved it among its siblings.
func keysOf(past *ledger.Past, parent event.Key, nodes []*playbook.Node) []event.Key {
	plain := plainKeys(parent, nodes)
	if len(past.Outline) == 0 {
		return plain
	}
	keys := make([]event.Key, len(nodes))
	taken := map[event.Key]bool{}
	// assign gives each node that has no key yet the first free one of its candidates.
	assign := func(candidates func(i int) []event.Key, fits func(event.Key, *playbook.Node) bool) {
		for i, n := range nodes {
			if keys[i] != "" {
				continue
			}
			all := candidates(i)
			if at := slices.IndexFunc(all, func(key event.Key) bool { return !taken[key] && fits(key, n) }); at >= 0 {
				keys[i], taken[all[at]] = all[at], true
			}
		}
	}
	own := func(i int) []event.Key { return plain[i : i+1] }
	counts := map[string]int{}
	for _, n := range nodes {
		counts[keyName(n)]++
	}
	byName := map[string][]event.Key{}
	namesakes := func(i int) []event.Key {
		name := keyName(nodes[i])
		if byName[name] == nil {
			byName[name] = namesakeKeys(past, parent, name, counts[name])
		}
		return byName[name]
	}
	others := func(i int) []event.Key {
		if nodes[i].Holds() {
			return slices.Concat(namesakes(i), past.Holders(parent))
		}
		return namesakes(i)
	}
	known := func(key event.Key, n *playbook.Node) bool { return isKnownAs(past, key, n) }
	free := func(event.Key, *playbook.Node) bool { return true }

	assign(own, known)
	assign(others, known)
	assign(own, free)
	assign(namesakes, free)
	return keys
}

// namesakeKeys lists the keys of a name that the journal has, and enough more for so many nodes.
func namesakeKeys(past *ledger.Past, parent event.Key, name string, count int) []event.Key {
	var keys []event.Key
	for nth := 0; ; nth++ {
		key := keyOf(parent, name, nth)
		if _, known := past.Outline[key]; !known && nth >= count {
			return keys
		}
		keys = append(keys, key)
	}
}

// isKnownAs reports whether the journal has this very task under a key, or for a node that holds others any of its tasks.
func isKnownAs(past *ledger.Past, key event.Key, n *playbook.Node) bool {
	if !n.Holds() {
		written, known := past.Outline[key]
		return known && written.Digest == n.Digest()
	}
	for i, plain := range plainKeys(key, n.Tasks) {
		inner := n.Tasks[i]
		first := keyOf(key, keyName(inner), 0) // in case a namesake was added before it
		if isKnownAs(past, plain, inner) || first != plain && isKnownAs(past, first, inner) {
			return true
		}
	}
	return false
}
