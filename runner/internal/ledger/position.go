package ledger

import (
	"slices"

	"playhead/runner/internal/playbook"
)

// Position is where a host is among a batch's blocks. It belongs to the walker that has the host.
type Position struct {
	Order   int              // its place in the batch
	Rescues []*playbook.Node // the blocks around it whose rescue would take a failure, the outermost first
	Always  int              // how many blocks around it have an always section
	Entered []*playbook.Node // the blocks, roles and imports that it has entered since its last task that ran
	// InRescue is the start of the outermost block whose rescue it is in, or nil.
	InRescue *Mark

	misses []miss // in a plan
}

// miss is a reason why a run may not take a host where its plan does.
type miss struct {
	until  *playbook.Node
	reason string
}

// Rescuable reports whether a rescue would take a failure.
func (p *Position) Rescuable() bool { return len(p.Rescues) > 0 }

// MayMiss says, in a plan, that the host may not reach the coming tasks up to the end of a node. With a nil node, that
// holds to the end of the batch.
func (p *Position) MayMiss(until *playbook.Node, reason string) {
	p.misses = append(p.misses, miss{until, reason})
}

// Leave says that the host has come to the end of a node.
func (p *Position) Leave(n *playbook.Node) {
	p.misses = slices.DeleteFunc(p.misses, func(m miss) bool { return m.until == n })
}

// Possible says why only the run can tell whether the host gets here, or gives "" if it is sure to.
func (p *Position) Possible() string {
	if len(p.misses) == 0 {
		return ""
	}
	return p.misses[len(p.misses)-1].reason
}
