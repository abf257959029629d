// Package ledger owns what a run has done: each host's state, what it has learned, the handlers that it is owed, and
// the journal from which all that can be built again.
//
// What a task did is a value, Effects. The Ledger is the only writer: it journals the value, applies it, and then
// lets the event out. A resumed run applies journalled Effects by the same code.
package ledger

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/action/control"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Ledger is the state of one run. It is safe for concurrent use.
type Ledger struct {
	// LatestChange gives the ID of the newest entry in the run's store of changes. Only moves need it.
	LatestChange func() int

	store   *vars.Store
	stream  *emit.Stream
	journal *Journal // nil if none is kept
	past    *Past    // empty unless the run was resumed

	givenAnew func(name string) bool // see PreferExtra
	resumedAt serial

	listings atomic.Int64 // changes whenever a host's Listing does
	fixCount atomic.Int64
	reported sync.Map // the steps whose fixes clients have been told of

	mu       sync.Mutex // guards the rest, and every Host's fields but its Position
	hosts    map[string]*Host
	stats    map[string]*templating.Dict
	joins    []*control.Join // made again when the inventory is read again
	forgiven map[*Host]bool  // by clear_host_errors, since their last trouble

	metAgain map[CellID]bool // of the cells with earlier tries, those that have ended again: true if as changed

	unrestored []pastSet // what the operator had set, until its host comes to that point again
	passwords  []pastSet // those that the operator has set, which the journal does not get

	failLater        map[*Host]*Cell // see FailLater
	alsoFailed       map[*Host]bool  // see FailUnreachable
	unreachable      map[*Host]bool  // see RememberUnreachable
	endedUnreachable []*Host         // at the end of a batch, since the last call of RememberUnreachable
}

// New starts a ledger. journal is nil if none is kept, and past unless the run is resumed.
func New(store *vars.Store, stream *emit.Stream, journal *Journal, past *Past) *Ledger {
	if past == nil {
		past = newPast()
	}
	l := &Ledger{store: store, stream: stream, journal: journal}
	l.Restart(past)
	return l
}

// Restart forgets all that the run has done, which the walker is to build again from past. No host may be at work.
func (l *Ledger) Restart(past *Past) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.past = past
	l.unrestored = slices.Clone(past.sets)
	l.hosts = map[string]*Host{}
	l.stats = map[string]*templating.Dict{}
	l.joins = nil
	l.metAgain = map[CellID]bool{}
	l.alsoFailed = map[*Host]bool{}
	l.forgiven = map[*Host]bool{}
	l.failLater = map[*Host]*Cell{}
	l.unreachable = map[*Host]bool{}
	l.endedUnreachable = nil
	l.listings.Add(1)
	for _, set := range l.passwords {
		l.restoreFix(set)
	}
}

// ChangedInventory reports whether a task has added a host or a group.
func (l *Ledger) ChangedInventory() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.joins != nil
}

// Host gives a host's entry, which is made at first use.
func (l *Ledger) Host(name string) *Host {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.hosts[name]
	if h == nil {
		h = &Host{Name: name, Vars: l.store.Host(name), tally: event.Tally{Host: name}}
		l.hosts[name] = h
	}
	return h
}

// Hosts lists every host that the run has met, by name.
func (l *Ledger) Hosts() []*Host {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.hosts), func(a, b *Host) int { return strings.Compare(a.Name, b.Name) })
}

// Listings is a number that changes whenever some host's Listing does.
func (l *Ledger) Listings() int64 { return l.listings.Load() }

// Tallies is the recap: a line for each host that has done anything.
func (l *Ledger) Tallies() []event.Tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	names := slices.AppendSeq(slices.Collect(maps.Keys(l.hosts)), maps.Keys(l.past.tries))
	slices.Sort(names)
	var tallies []event.Tally
	for _, name := range slices.Compact(names) {
		tally := event.Tally{Host: name}
		if h := l.hosts[name]; h != nil {
			tally = h.tally
		}
		if earlier := l.uncountedChanges(name); earlier > 0 {
			tally.Changed += earlier
			tally.OK = max(tally.OK, tally.Changed) // ok includes changed
		}
		if tally != (event.Tally{Host: name}) {
			tallies = append(tallies, tally)
		}
	}
	return tallies
}

// Stats is what set_stats has kept, by host and under "_run".
func (l *Ledger) Stats() *templating.Dict {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := templating.NewDict()
	for owner, stats := range l.stats {
		all.Set(owner, stats)
	}
	return all
}

// Exit is the status that the hosts' states give.
func (l *Ledger) Exit() int {
	exit := event.ExitOK
	for _, h := range l.Hosts() {
		switch h.State() {
		case Unreachable:
			return event.ExitUnreachable
		case Failed:
			exit = event.ExitFailed
		}
	}
	return exit
}

// ReplaceInventory puts an inventory that was read again in place, with the hosts and groups that the run has added.
func (l *Ledger) ReplaceInventory(inv *inventory.Inventory) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, join := range l.joins {
		join.Apply(inv)
	}
	l.store.SetInventory(inv)
}

// Journalled reports whether the run keeps a journal.
func (l *Ledger) Journalled() bool { return l.journal.works() }
