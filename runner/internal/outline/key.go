package outline

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strconv"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// A key is a digest of its parent's key, a name, and how many earlier siblings have that name. Places in a list play
// no part, so adding a task leaves the keys of its neighbours alone. The journal holds keys: do not change how they are made.

func keyOf(parent event.Key, name string, nth int) event.Key {
	sum := sha256.Sum256([]byte(string(parent) + "\x00" + name + "\x00" + strconv.Itoa(nth)))
	return event.Key(hex.EncodeToString(sum[:8]))
}

// keyName is what a node is known by. One with no name goes by its action, or a block by its first task.
func keyName(n *playbook.Node) string {
	if n.Kind == playbook.Block && n.Name == nil && len(n.Tasks) > 0 {
		return "block of " + keyName(n.Tasks[0])
	}
	return n.Qualify(n.Title())
}

// plainKeys gives nodes their keys by name and order alone.
func plainKeys(parent event.Key, nodes []*playbook.Node) []event.Key {
	keys, times := make([]event.Key, len(nodes)), make(map[string]int, len(nodes))
	for i, n := range nodes {
		name := keyName(n)
		keys[i] = keyOf(parent, name, times[name])
		times[name]++
	}
	return keys
}

func partKey(parent event.Key, part string) event.Key { return keyOf(parent, "\x00"+part, 0) }

func sectionKey(play event.Key, section int) event.Key { return keyOf(play, "\x00section", section) }

// questionOf tells apart what one include brings in: its arguments and its loop's variables.
func questionOf(in *ledger.Include) string { return templating.Repr([]any{in.Args, in.Params}) }

func handlerKey(flush event.Key, handlers []*playbook.Node, handler *playbook.Node) event.Key {
	name, nth := keyName(handler), 0
	for _, earlier := range handlers[:slices.Index(handlers, handler)] {
		if keyName(earlier) == name {
			nth++
		}
	}
	return keyOf(flush, name, nth)
}

// Entry is a play as it is written, with its place in the run.
type Entry struct {
	Book *playbook.Playbook
	Play *playbook.Play
	Key  event.Key
}

// Plays lists each playbook's plays.
func (o *Outline) Plays() [][]Entry {
	books, times := make([][]Entry, len(o.Playbooks)), map[string]int{}
	for i, book := range o.Playbooks {
		for _, play := range book.Plays {
			name := play.Root.Name
			if name == nil {
				name, _ = play.Option("hosts")
			}
			whole := filepath.Base(book.Path) + "\x00" + templating.Str(name)
			books[i] = append(books[i], Entry{book, play, keyOf("", whole, times[whole])})
			times[whole]++
		}
	}
	return books
}
