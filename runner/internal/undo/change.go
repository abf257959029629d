// Package undo keeps what a run has changed, and takes it back.
//
// A Store lists every change in the order of writing, with the old state of the paths where a native module has kept that,
// and otherwise with the reason why it cannot be undone. A Restorer shows what restoring some changes would do, and does it.
package undo

import (
	"playhead/runner/event"
	"playhead/runner/internal/route"
	"playhead/runner/internal/wire"
)

// Change is what one attempt at one task or loop item did to a machine. It is stored as JSON, so do not change the names.
type Change struct {
	ID int `json:"-"` // from 1, in the order in which the results came

	Task    string        `json:"task"` // its rendered name, masked
	Step    event.StepKey `json:"step"`
	Item    string        `json:"item,omitempty"` // as the journal names it
	Pos     event.Pos     `json:"pos,omitzero"`
	Module  string        `json:"module"`
	Handler bool          `json:"handler,omitempty"` // the task is one
	Batch   Batch         `json:"batch"`
	Host    string        `json:"host"`
	// Taken is the route. Of a change that cannot be undone, it has only the host and the delegate.
	Taken route.Taken `json:"taken"`

	Paths  []wire.Name `json:"paths,omitempty"`
	Reason string      `json:"reason,omitempty"` // why it cannot be undone; it then has no paths
	// Uncertain says that the task failed or was cut off, and may have changed nothing.
	Uncertain bool `json:"uncertain,omitempty"`
	// Secret says that the paths' content may hold a vaulted value or a password, and is not to be shown.
	Secret bool `json:"secret,omitempty"`
	// Masked has what the run masked in the route and the paths. An undo may never open the vault that they came from.
	Masked []string `json:"masked,omitempty"`

	Notified []string `json:"-"` // the names of handlers, or their topics
	Restored bool     `json:"-"` // all of its paths, since
}

// Undoable reports whether the change's paths can be restored.
func (c *Change) Undoable() bool { return c.Reason == "" }

// Machine names the host on which the change was made: the delegate, if there was one.
func (c *Change) Machine() string { return c.Taken.Route.Machine() }

// Batch is one batch of one play.
type Batch struct {
	Play   event.Key `json:"play"`
	Name   string    `json:"name"`   // of the play
	Number int       `json:"number"` // from 1
	Of     int       `json:"of"`
}

func (b Batch) key() event.StepKey { return b.Play.In(b.Number) }

// Delegated is a task that a batch ran on another machine, such as a drain, whether or not it reported a change.
type Delegated struct {
	Batch   Batch  `json:"batch"`
	Task    string `json:"task"`
	Machine string `json:"machine"`
}
