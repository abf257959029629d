package steer

import "playhead/runner/event"

// Reply is what a request gave. Secrets are masked in all of it but Print's Value.
type Reply struct {
	Hosts    []string // those that the request came to be about
	Released bool     // it let a host go from the stop
	Said     bool     // the answer is among the events, which it cannot be once the run has ended
	Warning  string

	Stop      *event.Stop
	Settled   bool   // the stop has been announced, and nothing runs
	Seq       int    // of the latest event
	Question  int    // the Seq of the question that the run waits on, or 0
	Asks      string // the Kind of that question
	Ended     bool
	Client    int // the ID of the one that asked
	Breaks    []event.Break
	Fix       string // the change, as it is listed among the run's fixes
	Value     string
	Variables []event.Variable
	Why       *Origin
	Frames    []Frame // the innermost first
	Routes    []event.Route
	Results   []Result
	Moved     *Moved
}

// FrameKind says what a frame stands for.
type FrameKind string

// The kinds of frame.
const (
	TaskFrame    FrameKind = "task"
	HandlerFrame FrameKind = "handler"
	IncludeFrame FrameKind = "include"
	ImportFrame  FrameKind = "import"
	BlockFrame   FrameKind = "block"
	RoleFrame    FrameKind = "role"
	PlayFrame    FrameKind = "play"
)

// Frame is one level of where a host is.
type Frame struct {
	Kind  FrameKind
	Title string
	Pos   event.Pos
}

// Origin explains a value: every place that defines it, and the same for each variable that it is made from.
type Origin struct {
	Name        string           // a variable, or a path into one
	Value       string           // rendered, on one line; empty if it cannot be
	Definitions []event.Variable // as written, the winner first
	From        []Origin
}

// Result is how a module that the operator ran, or previewed, ended for one host.
type Result struct {
	Host    string
	Machine string // where it ran
	Status  event.Status
	Output  string // a command's output, or else the module's message or its whole result
	Diff    string
}
