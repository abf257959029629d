package ledger

import (
	"slices"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
)

// State is how far a host can go on. docs/architecture.md has the chart.
type State int32

// The states. Those from Failed on last beyond a batch.
const (
	Active      State = iota
	Leaving           // after end_role, until the role's end
	Failing           // a failure is on its way out through the blocks, and a rescue may take it
	Unrescuable       // the same, but no rescue will
	Ended             // after end_host: it does nothing more in this play, not even in always
	Failed            // it is out of later plays too
	Unreachable       // the same
)

// Listing is how the play's lists of hosts see a host. It differs from State while always sections run.
type Listing int32

// The listings.
const (
	Listed   Listing = iota // in ansible_play_hosts
	Unlisted                // no longer
	Lost                    // it failed with no rescue or always left to run, which is what max_fail_percentage counts
)

// Host is one host's entry in the ledger.
type Host struct {
	Name     string
	Vars     *vars.Host
	Position Position

	state, listing atomic.Int32 // written under the ledger's lock
	row            atomic.Int64

	tally         event.Tally
	fixedAt       serial            // of the last variable from the debugger that the journal has given it back
	last          serial            // of its latest finished cell
	ran           map[string]string // the roles, by identity, in which a task of its own has ended in this play
	done          map[string]string // those of them that it has come to the end of; each with Cell.Unsure
	leaving       *playbook.Role
	suspended     int // how many of its failures are set aside while it cleans up
	notifications []notification
	pending       map[*playbook.Node]serial // each handler, with its latest notification
	unfinished    Unfinished
}

// Unfinished is what an operator needs to know of a host that did not reach the end of its batch.
type Unfinished struct {
	Failure   *Place  // the first since it was last healthy
	Because   string  // the host that failed there, if it was another
	StoppedAt *Place  // the task that a stop kept it from
	LeftOut   bool    // by a resumed run's --limit
	Delegated []Place // what was done for it on other machines
}

func (u *Unfinished) noteDelegated(done Place) {
	if !slices.Contains(u.Delegated, done) {
		u.Delegated = append(u.Delegated, done)
	}
}

// Place is a task in a batch.
type Place struct {
	Row     int
	Title   string
	Machine string // the delegate, if there was one
	Changed bool
	Unknown bool // its work was sent, and no answer came

	// These are set in Unfinished.Delegated.
	Once      bool // one host did it for all
	step      event.StepKey
	serial    serial
	takenBack serial // when the operator went back over it, or 0
}

// State is safe to read at any time.
func (h *Host) State() State { return State(h.state.Load()) }

// Listing is safe to read at any time.
func (h *Host) Listing() Listing { return Listing(h.listing.Load()) }

// Row is that of the task that the host reached last.
func (h *Host) Row() int { return int(h.row.Load()) }

// Active reports whether the host takes the next task.
func (h *Host) Active() bool { return h.State() == Active }

// Listed reports whether the host is in ansible_play_hosts.
func (h *Host) Listed() bool { return h.Listing() == Listed }

// Failing reports whether a failure is on its way out through the blocks.
func (h *Host) Failing() bool { return h.State() == Failing || h.State() == Unrescuable }

// Out reports whether the host has left the run.
func (h *Host) Out() bool { return h.State() >= Failed }

// Only gives the hosts that keep accepts. It copies only if it must leave one out.
func Only(hosts []*Host, keep func(*Host) bool) []*Host {
	drop := func(h *Host) bool { return !keep(h) }
	if !slices.ContainsFunc(hosts, drop) {
		return hosts
	}
	return slices.DeleteFunc(slices.Clone(hosts), drop)
}

// Names gives the hosts' names.
func Names(hosts []*Host) []string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	return names
}
