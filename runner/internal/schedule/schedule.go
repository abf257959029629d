// Package schedule takes hosts through plays: batches, strategies, blocks, handlers, includes and meta actions. It is
// the only code that decides which hosts reach which task. What happens at a task is up to a Performer: a run executes
// it, and a plan predicts it. The ledger keeps what came of either.
//
// A walker recurses over a batch's outline with a set of hosts. Under the linear strategy there is one walker for
// the whole batch; under free there is one for each host.
package schedule

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/turn"
	"playhead/runner/steer"
)

// Performer does the tasks that hosts reach.
type Performer interface {
	// OpenPlay works out a play's keywords and hosts. A nil play with no error is left out.
	OpenPlay(outline.Entry) (*outline.Play, error)
	BeginBatch(*outline.Batch)
	EndBatch(*outline.Batch)
	// Independently calls walk for the hosts of a play in which each goes at its own pace, and waits for all.
	Independently(b *outline.Batch, hosts []*ledger.Host, walk func([]*ledger.Host))
	// Perform does one step for some hosts, and gives the finished cells in the order of the play.
	// It gives a nil task if no host began it.
	Perform(s *outline.Step, hosts []*ledger.Host, at Place) (*turn.Task, []*ledger.Cell, error)
}

// Place is what a walker knows about where a task stands.
type Place struct {
	Over     func() bool // the walker is to start nothing more
	InAlways bool
	// Notified is, for a handler, each host's latest notification. A result that the journal has from before then does not count.
	Notified ledger.Marks
}

// Scheduler goes through the playbooks of one run or plan.
type Scheduler struct {
	Performer Performer
	// Predicts says that the performer cannot tell which tasks fail or change, so any rescue or notified handler may run.
	Predicts bool

	Config *config.Config
	Stream *emit.Stream
	Ledger *ledger.Ledger
	Life   *lifetime.Run
	// RefreshInventory does the work of meta: refresh_inventory.
	RefreshInventory func(*outline.Play) error
}

// Result is how a playbook ended. An error that ended it is left with the lifetime.
type Result struct {
	Exit int
	// NotReached is the hosts of the later batches of a play that was cut short, and NotBegun the plays after that one.
	CutShort   string
	NotReached []*ledger.Host
	NotBegun   []outline.Entry
}

// ending is how a batch leaves the rest of the run.
type ending int

const (
	goesOn       ending = iota
	endsPlay            // by meta: end_play
	endsPlaybook        // every one of its hosts failed, or the run was stopped
	endsHalted          // by max_fail_percentage
)

// Playbook goes through the plays of one playbook.
func (s *Scheduler) Playbook(plays []outline.Entry) Result {
	var result Result
	end := goesOn
	for result.NotBegun = plays; len(result.NotBegun) > 0 && end < endsPlaybook && !s.stopsHere(); {
		entry := result.NotBegun[0]
		p, err := s.Performer.OpenPlay(entry)
		if err != nil {
			s.Life.Abort(err, entry.Play.Root, lifetime.ExitFor(err))
			break
		}
		result.NotBegun = result.NotBegun[1:]
		if p == nil {
			continue
		}
		var notReached []*ledger.Host
		if end, notReached = s.play(p); end >= endsPlaybook {
			result.CutShort, result.NotReached = p.Name, notReached
		}
	}
	switch {
	case s.Life.Stopped():
		result.Exit = event.ExitStopped
	case end == endsHalted:
		result.Exit = event.ExitFailed
	default:
		result.Exit = s.Ledger.Exit()
	}
	return result
}

// stopsHere reports whether the run ends before another batch.
func (s *Scheduler) stopsHere() bool {
	if s.Life.Rewinding() {
		return true
	}
	if s.Life.QuitsAfterBatch() {
		s.Life.Stop(steer.Drain)
	}
	return s.Life.Stopped()
}

func (s *Scheduler) play(p *outline.Play) (end ending, notReached []*ledger.Host) {
	shared := &playState{}
	for i := range p.Batches {
		if s.stopsHere() {
			return endsPlaybook, slices.Concat(p.Batches[i:]...)
		}
		if end = s.batch(p, i+1, shared); end != goesOn {
			return end, slices.Concat(p.Batches[i+1:]...)
		}
	}
	if shared.endsRun {
		return endsPlaybook, nil
	}
	return goesOn, nil
}
