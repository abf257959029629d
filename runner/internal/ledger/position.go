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
	// FlushAhead says that force_handlers will run its handlers even after a failure.
	FlushAhead bool
	// CountsAsRescued says that the recap counts a failure as rescued, although no rescue takes it.
	CountsAsRescued bool
	// InRescue is the start of the outermost block whose rescue it is in, or nil.
	InRescue *Mark
	// InCleanup is the start of the block that it will not finish, and whose always section it is in, or nil.
	InCleanup *Mark

	FailedAt  int // the row of its latest failure
	HeldUntil int // the row after which it goes on, if it is out of step; otherwise 0
	// SparedAt is the row of a cleared failure that cost the host a whole block. Until its next task, no other's failure spreads to it.
	SparedAt int
	// FailsWith is another host's failure that fails this one too, as soon as it is past what it had finished by then.
	FailsWith *Cell
	// NextHandler is where its next flush starts, which is not at the first handler if one failed in its last.
	NextHandler int

	// The host skips so many of the sections, rescue and always, that are still to come in one block.
	losing       *playbook.Node
	lostSections int

	misses []miss // in a plan
}

// miss is a reason why a run may not take a host where its plan does.
type miss struct {
	until  *playbook.Node
	reason string
}

// Rescuable reports whether a rescue would take a failure.
func (p *Position) Rescuable() bool { return len(p.Rescues) > 0 }

// LoseSections makes the host skip the next sections of a block, which may be nil.
func (p *Position) LoseSections(block *playbook.Node, count int) {
	if p.losing != block {
		p.losing, p.lostSections = block, 0
	}
	p.lostSections += count
}

// LosesOnlyRescue reports whether the host is to skip the one rescue that could take it.
func (p *Position) LosesOnlyRescue() bool {
	return p.lostSections > 0 && len(p.Rescues) == 1 && p.Rescues[0] == p.losing
}

// SkipsSection reports whether the host skips the section of a block that it has come to. Ask once for each section.
func (p *Position) SkipsSection(block *playbook.Node) bool {
	if p.losing != block || p.lostSections == 0 {
		return false
	}
	p.lostSections--
	return true
}

// MayMiss says, in a plan, that the host may not reach the coming tasks up to the end of a node. With a nil node, that
// holds to the end of the batch.
func (p *Position) MayMiss(until *playbook.Node, reason string) {
	p.misses = append(p.misses, miss{until, reason})
}

// Leave says that the host has come to the end of a node.
func (p *Position) Leave(n *playbook.Node) {
	if p.losing == n {
		p.losing, p.lostSections = nil, 0
	}
	p.misses = slices.DeleteFunc(p.misses, func(m miss) bool { return m.until == n })
}

// Possible says why only the run can tell whether the host gets here, or gives "" if it is sure to.
func (p *Position) Possible() string {
	if len(p.misses) == 0 {
		return ""
	}
	return p.misses[len(p.misses)-1].reason
}
