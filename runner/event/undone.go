package event

// Undone is one thing that a failed or stopped run leaves, for some hosts.
type Undone struct {
	Kind  UndoneKind `json:"kind"`
	Hosts []string   `json:"hosts"`
	Row   int        `json:"row,omitempty"`
	Text  string     `json:"text"` // goes on from the hosts' names
}

// UndoneKind says what was left.
type UndoneKind string

// The kinds, in the order in which they are listed.
const (
	HostFailed  UndoneKind = "failed"
	HostStopped UndoneKind = "stopped"
	HandlerOwed UndoneKind = "handler"
	OnADelegate UndoneKind = "delegate"
	HostsNotMet UndoneKind = "not-reached"
	JumpedOver  UndoneKind = "jumped"
)

// HazardHandlerLost is the kind of hazard that says the same as HandlerOwed.
const HazardHandlerLost = "handler-lost"
