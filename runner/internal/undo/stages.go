package undo

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/event"
)

// Stage is the part of an undo that takes back one batch of the run.
type Stage struct {
	Batch Batch
	Hosts []string
	Rows  []*Row
}

// Row is one task of an undo. Its hosts may take it side by side.
type Row struct {
	Title  string
	Pos    event.Pos
	Notify []string
	Cells  map[string][]Change // by host, in the order of writing

	step event.StepKey
}

// Stages lays out the undoing of some changes, which are in the order of writing. It depends on nothing else, so a resumed
// undo has the same rows.
func Stages(changes []Change) (stages []*Stage) {
	var layout *stageLayout
	for _, c := range slices.Backward(changes) {
		if !c.Undoable() || c.Restored {
			continue
		}
		if layout == nil || layout.Batch.key() != c.Batch.key() {
			layout = &stageLayout{Stage: &Stage{Batch: c.Batch}, lastRow: map[string]int{}, written: map[place]use{}, below: map[place]use{}}
			stages = append(stages, layout.Stage)
		}
		layout.add(c)
	}
	for _, stage := range stages {
		slices.Sort(stage.Hosts)
	}
	return stages
}

type stageLayout struct {
	*Stage
	lastRow map[string]int // by host
	written map[place]use
	below   map[place]use // of directories, the writes to what is under them
}

type place struct {
	machine string
	path    string
}

// use is the last row that touches a place, and the host that does, unless several have.
type use struct {
	row  int
	host string
}

// add puts a change in the first row of its task that comes after all it must wait for. Hosts that wrote to one path of a
// shared machine so get a row each.
func (l *stageLayout) add(c Change) {
	earliest, known := l.lastRow[c.Host]
	if !known {
		l.Hosts = append(l.Hosts, c.Host)
	}
	waitFor := func(uses map[place]use, path string) {
		if u, used := uses[place{c.Taken.Machine, path}]; used && u.host != c.Host {
			earliest = max(earliest, u.row+1)
		}
	}
	for _, path := range c.Paths {
		waitFor(l.below, string(path))
		for at := string(path); at != "/"; at = filepath.Dir(at) {
			waitFor(l.written, at)
		}
	}

	number := earliest
	for number < len(l.Rows) && !l.Rows[number].takes(c) {
		number++
	}
	if number == len(l.Rows) {
		l.Rows = append(l.Rows, &Row{Title: titleOf(c.Task), Pos: c.Pos, Notify: c.Notified, Cells: map[string][]Change{}, step: c.Step})
	}
	row := l.Rows[number]
	row.Cells[c.Host] = slices.Insert(row.Cells[c.Host], 0, c)
	l.lastRow[c.Host] = number

	note := func(uses map[place]use, path string) {
		u, used := uses[place{c.Taken.Machine, path}]
		if !used {
			u.host = c.Host
		} else if u.host != c.Host {
			u.host = ""
		}
		uses[place{c.Taken.Machine, path}] = use{max(u.row, number), u.host}
	}
	for _, path := range c.Paths {
		note(l.written, string(path))
		for at := filepath.Dir(string(path)); at != "/"; at = filepath.Dir(at) {
			note(l.below, at)
		}
	}
}

func (r *Row) takes(c Change) bool {
	cell := r.Cells[c.Host]
	return r.step == c.Step && slices.Equal(r.Notify, c.Notified) && (cell == nil || fits(cell, c))
}

// titleOf names the undoing of a task, which may be of an undo itself.
func titleOf(task string) string {
	if original, isUndo := strings.CutPrefix(task, "Undo: "); isUndo {
		return "Redo: " + original
	}
	return "Undo: " + strings.TrimPrefix(task, "Redo: ")
}

// Title names the stage's play.
func (s *Stage) Title() string {
	if s.Batch.Of > 1 {
		return fmt.Sprintf("Undo: %s, batch %d of %d", s.Batch.Name, s.Batch.Number, s.Batch.Of)
	}
	return "Undo: " + s.Batch.Name
}
