package runner

import (
	"fmt"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/ledger"
)

// Resume, back, jump and reload all work one way: the run's state is thrown away, and the walker builds it again from the
// journal, on the playbook as it is now, until it comes to a task that is still to be done.

// walk goes through the playbooks, and again each time that the run is rewound.
func (r *Run) walk() (exit int, err error) {
	if r.checker != nil {
		r.noteEarlyFindings()
		if err := r.checkPast(); err != nil {
			return 0, err
		}
	}
	for {
		exit = r.playbooks()
		r.outline.EndReplay(nil)
		if !r.life.Rewinding() || r.life.Stopped() {
			r.journal.Pause(false)
			return exit, nil
		}
		if err := r.rewind(); err != nil {
			return 0, err
		}
	}
}

// checkPast compares what the journal has with today's inputs, and readies the run to go on as the operator chooses.
func (r *Run) checkPast() error {
	err := r.session.Exclusively(func() error {
		r.rehearse()
		return r.restart(r.ledger.Past())
	})
	if err != nil {
		return err
	}
	if settled, err := r.settleFindings(); !settled {
		return err
	}
	r.checker.NoteWork()
	return r.session.Exclusively(r.restartFromJournal)
}

// rewind readies the run to be walked again, after a move of the operator's or a stale task.
func (r *Run) rewind() error {
	begun, _ := r.outline.Batches()
	why := &debug.Rewind{Kind: event.RewoundToCheck}
	err := r.session.Exclusively(func() error {
		r.journal.Pause(false)
		r.life.SetRewinding(false)
		if move := r.session.TakeRewind(); move != nil {
			why = move
			if err := r.readPlaybooksAgain(); err != nil {
				return err
			}
		}
		return r.restartFromJournal()
	})
	if err != nil {
		return err
	}
	r.checker.Trust()
	if r.checker.Pending() {
		if len(begun) > 0 {
			why.Batch = begun[0] // any may have work to do again
		}
		if err := r.checkPast(); err != nil {
			return err
		}
	}
	if why.Batch != nil {
		r.outline.ReplayUpTo(why.Batch, event.Event{Type: event.TypeRewind, Kind: why.Kind, Text: why.Text})
	}
	return nil
}

func (r *Run) readPlaybooksAgain() error {
	r.loader.Forget()
	r.selection.Playbooks = nil
	return r.readPlaybooks()
}

func (r *Run) restartFromJournal() error {
	past, err := r.journal.Read()
	if err != nil {
		return fmt.Errorf("cannot go back: %w", err)
	}
	return r.restart(past)
}

// restart puts the run back to before its first task, with a journal's past to take it forward.
func (r *Run) restart(past *ledger.Past) error {
	if r.ledger.ChangedInventory() || r.store.Inventory() != r.firstInventory {
		if err := r.resetInventory(); err != nil {
			return err
		}
	}
	r.store.Forget()
	r.restoreCachedFacts()
	r.ledger.Restart(past)
	r.outline.Restart(r.selection.Playbooks)
	r.undone.Restart()
	return nil
}
