package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/stale"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file asks what a resumed run is to do about all that has changed since it ended.

// Choice is what to do about finished tasks whose inputs have changed.
type Choice int

// The choices.
const (
	Ask  Choice = iota // or with nobody to ask, run nothing
	Redo               // take their hosts through them again
	Keep               // leave them as they are
)

// LaterRun is a run that was at work after the one that is resumed had begun.
type LaterRun struct {
	Name    string   // such as "Run 43 of site.yml"
	Version string   // differs if that run has gone on since
	Changed []string // the hosts
}

// readsEnv is the templates' OnEnv.
func (r *Run) readsEnv(name string) {
	if r.checker != nil {
		r.checker.ReadsEnv(name)
	} else if r.options.Resume != nil {
		r.readEarly.Store(name, true)
	}
}

// noteEarlyFindings notes what is known before the first rehearsal.
func (r *Run) noteEarlyFindings() {
	past := r.ledger.Past()
	if past.Unchecked {
		r.stream.Warn("an older playhead began this run, so the inputs of the tasks that it finished cannot be checked; only edits to those tasks are noticed")
	}
	for name := range r.readEarly.Range {
		r.checker.ReadsEnv(name.(string))
	}
	own := map[string]bool{}
	for _, batches := range past.Batches {
		for _, host := range slices.Concat(batches...) {
			own[host] = true
		}
	}
	for _, e := range slices.Concat(r.outline.Plays()...) {
		for _, host := range e.KnownHosts(r.store.Inventory(), r.selection.Limit) {
			own[host] = true
		}
	}
	for _, later := range r.options.LaterRuns {
		shared := slices.DeleteFunc(slices.Clone(later.Changed), func(host string) bool { return !own[host] })
		if len(shared) > 0 {
			r.checker.Add(stale.NewFinding(stale.LaterRun, later.Name, later.Version, event.Names(shared)))
		}
	}
	r.life.SetRewinding(false) // Add asked for a rewind, but no task has begun
}

// rehearse walks the whole run without effects, and leaves it to be restarted.
func (r *Run) rehearse() {
	r.stream.Mute(true)
	defer r.stream.Mute(false)
	r.journal.Pause(true)
	defer r.journal.Pause(false)
	restoreRows := r.outline.SaveRows()
	defer restoreRows()
	restoreFiles := r.loader.SaveFiles()
	defer restoreFiles()

	// An error that ends the rehearsal is for the run itself to report.
	ctx, cancel := context.WithCancel(r.life.Waiting())
	defer cancel()
	life := lifetime.New(ctx)
	defer life.Stop(steer.Kill)
	rehearsal := &stale.Rehearsal{
		Checker: r.checker, Context: ctx, Outline: r.outline, Preparer: r.performer.Preparer, Store: r.store, SkipsNew: r.options.ConfirmEach,
	}
	rehearsal.Run(func(performer schedule.Performer) bool {
		scheduler := r.scheduler(performer)
		scheduler.Life = life
		result := scheduler.Playbook(slices.Concat(r.outline.Plays()...))
		return !life.Stopped() && result.CutShort == "" && len(result.NotBegun) == 0
	})
}

// settleFindings says what has changed, and writes down what the operator chooses. It reports whether that was anything.
func (r *Run) settleFindings() (bool, error) {
	findings := r.checker.Take()
	if len(findings) == 0 || r.life.Stopped() {
		return false, nil
	}
	name := "The run"
	if r.options.Number > 0 {
		name = fmt.Sprintf("Run %d", r.options.Number)
	}
	for _, notice := range stale.Notices(name, findings) {
		r.stream.Send(notice)
	}
	offer := offerFor(findings)
	choice := cmp.Or(r.choice, r.options.Stale)
	switch {
	case offer.laterRun && !r.options.IgnoreLaterRuns:
		choice = Ask
	case offer.onlyLaterRuns:
		choice = Keep
	}
	if choice == Ask {
		choice = r.askChoice(offer)
	}
	if choice == Ask {
		refusal := &templating.Error{Msg: "the run cannot simply go on, so nothing more was run", Hint: offer.flags}
		return false, &lifetime.Fatal{Err: refusal, Exit: event.ExitStopped}
	}
	if !offer.onlyGoOn {
		r.choice = choice // one answer holds for this process
	}
	var accepted []string
	for _, f := range findings {
		if choice == Keep || f.Kind != stale.Changed {
			accepted = append(accepted, f.Key)
		}
	}
	r.ledger.Accept(accepted)
	if choice == Redo {
		stale.Redo(r.ledger, findings)
	}
	return true, nil
}

// offer is what the operator can do about some findings.
type offer struct {
	question, flags         string
	onlyGoOn                bool // there is nothing to redo
	laterRun, onlyLaterRuns bool
}

func offerFor(findings []*stale.Finding) offer {
	kinds := map[stale.Kind]bool{}
	for _, f := range findings {
		kinds[f.Kind] = true
	}
	o := offer{laterRun: kinds[stale.LaterRun], onlyLaterRuns: kinds[stale.LaterRun] && len(kinds) == 1}
	switch {
	case kinds[stale.Changed] || kinds[stale.Added]:
		o.question = "Take those hosts through it again, keep them as they are, or stop? [redo/keep/Stop] "
		o.flags = "--redo takes them through it again. --accept-edits leaves those hosts as they are."
	case kinds[stale.Undone]:
		o.question = "Start at that earlier task, keep it as done and start at the block, or stop? [redo/keep/Stop] "
		o.flags = "--redo starts at that earlier task. --accept-edits starts at the block."
	default:
		o.question, o.onlyGoOn = "Go on all the same? [y/N] ", true
		if !o.onlyLaterRuns {
			o.flags = "--accept-edits goes on all the same."
		}
	}
	if o.laterRun {
		o.flags = strings.TrimSpace(o.flags + " --ignore-later-runs goes on in spite of the later run.")
	}
	return o
}

// askChoice gives Ask if the operator chooses neither way, or is not there.
func (r *Run) askChoice(o offer) Choice {
	if !r.options.Interactive && !r.options.Steered {
		return Ask
	}
	answered := r.attendance.Need()
	defer answered()
	answer, _ := r.stream.AskOne(r.life.Waiting(), emit.Everyone, event.Event{Text: o.question, Kind: event.AsksAboutEdits})
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "r", "redo":
		return Redo
	case "k", "keep", "y", "yes", "c", "continue":
		return Keep
	}
	return Ask
}
