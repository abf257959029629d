// Package stale works out whether the tasks that a resumed run has finished would be given the same inputs today. It
// contacts no host, and takes the answers of lookups with effects from the journal.
//
// A Rehearsal walks the whole run before it goes on, so that the operator is asked once. The Checker then keeps watch in the run
// itself, for what only new results can tell.
package stale

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
)

// Kind is a way in which a resumed run could end otherwise than an uninterrupted one.
type Kind int

// The kinds.
const (
	Changed     Kind = iota // a finished task would be given other inputs
	Added                   // a task that never ran stands before finished ones
	Removed                 // a finished task is no longer among its host's tasks
	Undone                  // an always section has undone a task that stands before its block
	OtherHosts              // a play that has begun has other hosts
	Environment             // a variable of the environment has changed
	LaterRun                // another run has changed the same hosts since
)

// Finding is one such difference.
type Finding struct {
	Kind   Kind
	Cell   ledger.CellID // empty if it is about no one task
	Title  string
	Pos    event.Pos
	Causes []string
	// Key names the difference to the journal, so that the operator is asked about it once.
	Key string

	batch *hostBatch // the cells of its host's batch, if a rehearsal found it
	from  int        // its place among them
}

// NewFinding is for a difference that is about no one task. version tells it from the next one with the same title.
func NewFinding(kind Kind, title, version string, causes ...string) *Finding {
	return &Finding{Kind: kind, Title: title, Causes: causes, Key: keyOf(kind, title, version)}
}

func keyOf(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:12])
}

// hostBatch is the cells that one host meets in one batch.
type hostBatch struct {
	cells   []visit
	partWay bool       // the host has not been to the batch's end
	next    *hostBatch // the host's in its next play
}

type visit struct {
	id        ledger.CellID
	keep      bool // it ran once for all hosts, and is not stale
	isHandler bool
	owed      string // the name to notify, if it is a stale handler
	title     string // these three are set if a block's clean-up may have undone it
	pos       event.Pos
	subjects  []string
	paths     []string // that it has written, each with its machine
}

// Redo takes back the cells of some findings. A host that is part-way through its batch goes back to its first such cell.
// One that has finished goes through the whole batch again, so that it is drained as before. A later play is done again
// too if it writes a path that would now be overwritten.
func Redo(book *ledger.Ledger, findings []*Finding) {
	first := map[*hostBatch]int{}
	var redone, forgotten []ledger.CellID
	for _, f := range findings {
		if f.batch != nil {
			f.batch.redoFrom(f.from, first)
		} else if f.Kind == Changed {
			redone = append(redone, f.Cell)
		}
	}
	for b, from := range first {
		if !b.partWay {
			b.oweStaleHandlers(book)
		}
		for _, v := range b.cells[from:] {
			switch {
			case v.keep:
			case b.partWay:
				redone = append(redone, v.id)
			default:
				forgotten = append(forgotten, v.id)
			}
		}
	}
	book.Redo(redone)
	book.Forget(forgotten)
}

// oweStaleHandlers has each notified at the last task before it, since the tasks that once did so may now find nothing to change.
func (b *hostBatch) oweStaleHandlers(book *ledger.Ledger) {
	var lastTask ledger.CellID
	for _, v := range b.cells {
		if !v.isHandler {
			lastTask = v.id
		} else if v.owed != "" {
			book.Owe(lastTask, []string{v.owed})
		}
	}
}

// redoFrom notes in first, for this batch and the later ones that depend on it, the place from which each is done again.
func (b *hostBatch) redoFrom(from int, first map[*hostBatch]int) {
	if !b.partWay {
		from = 0
	}
	if earlier, known := first[b]; known && earlier <= from {
		return
	}
	first[b] = from
	written := map[string]bool{}
	for _, v := range b.cells[from:] {
		for _, path := range v.paths {
			written[path] = true
		}
	}
	rewrites := func(v visit) bool {
		return slices.ContainsFunc(v.paths, func(path string) bool { return written[path] })
	}
	for later := b.next; later != nil; later = later.next {
		if i := slices.IndexFunc(later.cells, rewrites); i >= 0 {
			later.redoFrom(i, first)
		}
	}
}
