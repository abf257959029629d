// Package schedule takes hosts through plays: batches, strategies, blocks, handlers and includes. It only walks:
// package job does each task, and the ledger keeps what came of it.
//
// A walker recurses over a batch's outline with a set of hosts. Under the linear strategy there is one walker for
// the whole batch; under free there is one for each host.
package schedule

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/job"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/undone"
	"playhead/runner/steer"
)

// Options are the flags that bear on which tasks hosts take.
type Options struct {
	// Confirm is asked before each task whether it is to run. It may be nil.
	Confirm func(title string) bool
	// GoesOn reports whether a resumed run is to do new work for a host. It may be nil.
	GoesOn func(host string) bool
}

// Scheduler goes through the playbooks of one run.
type Scheduler struct {
	project  *outline.Outline
	ledger   *ledger.Ledger
	life     *lifetime.Run
	preparer *turn.Preparer
	crew     *job.Runner
	undone   *undone.List
	options  Options
}

// New takes a crew whose project is loaded.
func New(crew *job.Runner, preparer *turn.Preparer, left *undone.List, options Options) *Scheduler {
	return &Scheduler{project: crew.Project, ledger: crew.Project.Ledger, life: crew.Life, preparer: preparer, crew: crew, undone: left, options: options}
}

// Run runs the playbooks and gives the exit status. A fault that ends the run is left with its lifetime.
func (s *Scheduler) Run() int {
	books := s.project.Plays()
	for i, plays := range books {
		exit := s.playbook(plays)
		if s.life.Fatal() == nil {
			s.writeRetryFile(s.project.Playbooks[i])
			s.recap()
		}
		if s.life.Stopped() {
			exit = event.ExitStopped
		}
		if exit != event.ExitOK {
			s.leave(slices.Concat(books[i+1:]...))
			return exit
		}
	}
	if s.project.Seeking() {
		s.project.Stream.Warn("no task is named '" + s.project.StartAt + "', so nothing ran; --start-at-task cannot see inside an include")
	}
	return event.ExitOK
}

// ending is how a batch leaves the rest of the run.
type ending int

const (
	goesOn     ending = iota
	endsPlay          // by meta: end_play
	endsBook          // every one of its hosts failed, or the run was stopped
	endsHalted        // by max_fail_percentage
)

func (s *Scheduler) playbook(plays []outline.Entry) int {
	for i, e := range plays {
		if s.stopsHere() {
			s.leave(plays[i:])
			break
		}
		end := s.play(e)
		if end < endsBook {
			continue
		}
		s.leave(plays[i+1:])
		if end == endsHalted {
			return event.ExitFailed
		}
		break
	}
	return s.ledger.Exit()
}

// stopsHere reports whether the run ends before another batch.
func (s *Scheduler) stopsHere() bool {
	if s.life.QuitsAfterBatch() {
		s.life.Stop(steer.Drain)
	}
	return s.life.Stopped()
}

func (s *Scheduler) leave(plays []outline.Entry) {
	for _, e := range plays {
		s.undone.NotBegun(e)
	}
}

func (s *Scheduler) play(e outline.Entry) ending {
	p, err := s.open(e)
	if err != nil {
		s.life.Abort(err, e.Play.Root, lifetime.ExitFor(err))
		s.undone.NotBegun(e)
		return endsBook
	}
	end, begun := goesOn, 0
	for end == goesOn && begun < len(p.Batches) {
		if s.stopsHere() {
			end = endsBook
			break
		}
		begun++
		end = s.batch(p, begun)
	}
	if end >= endsBook {
		s.undone.NotReached(p.Name, ledger.Names(slices.Concat(p.Batches[begun:]...)))
	}
	return end
}

func (s *Scheduler) open(e outline.Entry) (*outline.Play, error) {
	p, err := s.project.Open(e)
	if err != nil {
		return nil, err
	}
	// No host is at work between plays, so a stop has nothing to wait for but a lookup in the play's keywords.
	defer s.life.Idle()()
	if err := p.Prompt(s.life.Waiting()); err != nil {
		return nil, err
	}
	return p, p.Decide()
}
