package event

import (
	"strconv"
	"strings"
)

// TypeUndo sets Undo when an undo has looked at its hosts, and Message when it has ended.
const TypeUndo Type = "undo"

// AsksToUndo is the kind of the question that follows an Undo. "y" approves it all, and "y 1 3" only those of Restores,
// counted from 1.
const AsksToUndo = "undo"

// Undo is what undoing a run would do.
type Undo struct {
	Run       int         `json:"run"`
	Restores  []UndoGroup `json:"restores,omitempty"`
	LeftAlone []UndoGroup `json:"left_alone,omitempty"` // they have changed since
	Unseen    []UndoGroup `json:"unseen,omitempty"`     // they could not be looked at, and will be tried; Path may list several
	NotUndone []UndoGroup `json:"not_undone,omitempty"` // each with a task in place of a path
	Handlers  []string    `json:"handlers,omitempty"`
	Batches   int         `json:"batches,omitempty"`
	Notes     []string    `json:"notes,omitempty"`
}

// UndoGroup is one thing that is true of some machines.
type UndoGroup struct {
	Hosts []string `json:"hosts"` // where the change was made, which for a delegated task is the delegate
	Path  string   `json:"path,omitempty"`
	Task  string   `json:"task,omitempty"`
	Text  string   `json:"text"`
	Diff  string   `json:"diff,omitempty"` // unified, from what is there now
}

// Heading says how much would be restored.
func (u *Undo) Heading() string {
	paths, hosts := 0, map[string]bool{}
	for _, group := range u.Restores {
		paths += len(group.Hosts)
		for _, host := range group.Hosts {
			hosts[host] = true
		}
	}
	if paths == 0 {
		return "nothing to restore"
	}
	return Count(paths, "path") + " on " + Count(len(hosts), "host")
}

// Then says what follows the restoring, or gives "".
func (u *Undo) Then() string {
	var parts []string
	switch {
	case len(u.Handlers) == 1:
		parts = append(parts, "then the handler '"+u.Handlers[0]+"'")
	case len(u.Handlers) > 1:
		parts = append(parts, "then the handlers '"+strings.Join(u.Handlers, "', '")+"'")
	}
	if u.Batches > 1 {
		parts = append(parts, "one batch at a time, the last first")
	}
	return strings.Join(parts, ", ")
}

// Count words a number of things.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return strconv.Itoa(n) + " " + thing + "s"
}
