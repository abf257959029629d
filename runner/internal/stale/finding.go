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

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
)

// Kind is a way in which a resumed run could end otherwise than an uninterrupted one.
type Kind int

// The kinds.
const (
	Changed     Kind = iota // a finished task would be given other inputs
	Added                   // a task that never ran stands before finished ones
	Removed                 // a finished task is no longer on its host's way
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

	way  *way // the cells of its host's batch, if a rehearsal found it
	from int  // its place among them
}

// NewFinding is for a difference that is about no one task. version tells it from the next one with the same title.
func NewFinding(kind Kind, title, version string, causes ...string) *Finding {
	return &Finding{Kind: kind, Title: title, Causes: causes, Key: keyOf(kind, title, version)}
}

func keyOf(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:12])
}

// way is the cells that one host meets in one batch.
type way struct {
	cells   []visit
	partWay bool // the host has not been to the batch's end
}

type visit struct {
	id       ledger.CellID
	keep     bool   // it ran once for all hosts, and is not stale
	title    string // these three are set if a block's clean-up may have undone it
	pos      event.Pos
	subjects []string
}

// Redo takes back the cells of some findings. A host that is part-way through its batch goes back to its first such cell.
// One that has finished goes through the whole batch again, so that it is drained as before.
func Redo(book *ledger.Ledger, findings []*Finding) {
	first := map[*way]int{}
	var redone, forgotten []ledger.CellID
	for _, f := range findings {
		switch from, known := first[f.way]; {
		case f.way != nil && (!known || f.from < from):
			first[f.way] = f.from
		case f.way == nil && f.Kind == Changed:
			redone = append(redone, f.Cell)
		}
	}
	for w, from := range first {
		for i, v := range w.cells {
			switch {
			case v.keep:
			case !w.partWay:
				forgotten = append(forgotten, v.id)
			case i >= from:
				redone = append(redone, v.id)
			}
		}
	}
	book.Redo(redone)
	book.Forget(forgotten)
}
