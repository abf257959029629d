package event

import "encoding/json"

// Stop is the set of hosts that wait for the operator.
type Stop struct {
	Selected string `json:"selected"` // the host that commands act on
	Holds    []Hold `json:"holds"`    // in the order of the play
}

// Hold is one host at a stop.
type Hold struct {
	Host   string `json:"host"`
	Row    int    `json:"row"`
	Task   string `json:"task"`
	Pos    Pos    `json:"pos,omitzero"`
	Item   *Item  `json:"item,omitempty"`
	Reason string `json:"reason"` // such as "step" or "breakpoint 2: failed"
	Cause  Cause  `json:"cause,omitempty"`
	Break  int    `json:"break,omitempty"` // the number of the breakpoint that was hit
	After  bool   `json:"after,omitempty"`

	Route *Route          `json:"route,omitempty"`
	Args  json.RawMessage `json:"args,omitempty"` // rendered

	// After the task, its result, which does not count yet. Before it, Problem says why it is about to fail.
	Status  Status          `json:"status,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Detail  *Detail         `json:"detail,omitempty"`
	Problem *Problem        `json:"problem,omitempty"`
	Inputs  *Inputs         `json:"inputs,omitempty"`
}

// Cause is why a host is at a stop.
type Cause string

// The causes. Under review, Detail.Diff has the change if the module can predict one.
const (
	Waiting    Cause = "waiting" // only because another host has stopped
	Stepped    Cause = "step"
	Paused     Cause = "pause"
	Breakpoint Cause = "breakpoint"
	Keyword    Cause = "debugger"  // the task's `debugger:` keyword
	Review     Cause = "review"    // the task would change the host, and takes approve or skip
	Guess      Cause = "guess"     // as Review, but the module cannot say what it would change
	InFlight   Cause = "in-flight" // a resumed run had sent the task and never heard back; it takes retry or skip
	Cancelled  Cause = "cancel"
	Tried      Cause = "try"
)

// The kinds of question that a client may want to tell from those of the playbook, which have none.
const (
	AsksCommand = "command" // the debugger's prompt
	// AsksAboutOtherRun takes "w" to wait for that run, or "g" to go on. Command attaches to it, if it is this account's.
	AsksAboutOtherRun = "other-run"
	AsksAboutEdits    = "edits" // what a resumed run is to do about tasks whose inputs have changed
)

// Controls is how the operator has told the run to go on.
type Controls struct {
	Forks          int  `json:"forks"`
	QuitAfterBatch bool `json:"quit_after_batch,omitempty"`
	Review         bool `json:"review,omitempty"`
}

// Break is one breakpoint.
type Break struct {
	Number int    `json:"number"`
	Spec   string `json:"spec"`
	Pos    Pos    `json:"pos,omitzero"`   // if the spec is FILE:LINE
	Rows   []int  `json:"rows,omitempty"` // the rows of the current batch that its place or name matches

	Own bool `json:"-"` // it goes with the client that set it
}

// Client is someone who is attached to a run.
type Client struct {
	ID      int    `json:"id"`
	Name    string `json:"name"`
	Watches bool   `json:"watches,omitempty"` // and cannot steer
}
