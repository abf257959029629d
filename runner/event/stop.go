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
	After  bool   `json:"after,omitempty"`

	Route *Route          `json:"route,omitempty"`
	Args  json.RawMessage `json:"args,omitempty"` // rendered

	// After the task, its result, which does not count yet. Before it, Problem says why it is about to fail.
	Status  Status          `json:"status,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Detail  *Detail         `json:"detail,omitempty"`
	Problem *Problem        `json:"problem,omitempty"`
}

// Break is one breakpoint.
type Break struct {
	Number int    `json:"number"`
	Spec   string `json:"spec"`
	Pos    Pos    `json:"pos,omitzero"`   // if the spec is FILE:LINE
	Rows   []int  `json:"rows,omitempty"` // the rows of the current batch that its place or name matches
}
