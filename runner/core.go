package runner

import (
	"slices"
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/inspect"
	"playhead/runner/internal/job"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/stale"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/undo"
	"playhead/runner/internal/undone"
	"playhead/runner/steer"
)

// assemble makes the parts of a run that need its playbooks loaded.
func (r *Run) assemble() error {
	o := r.options
	r.outline = outline.New(r.config, r.stream, r.store, r.loader, r.ledger, r.env, r.selection)
	limit := forks.NewLimit(r.config.Number(config.Forks))
	if r.config.IsSet(config.Forks) {
		limit.MarkSetByUser()
	}
	preparer := turn.NewPreparer(r.router, moduleSpecs{r.foreign, r.loader}, turn.Options{Check: o.Check, Explain: o.Explain})
	previewer := preparer.Previewer()
	executor := execute.New(r.router, r.life, r.pool, r.foreign)
	executor.Keep, executor.Restore = r.changes.Keep, r.restore
	r.ledger.LatestChange = r.changes.Latest
	r.restorer = &undo.Restorer{Store: r.changes, Pool: r.pool, Reach: r.reach}
	forecaster := lookahead.NewForecaster(previewer, r.stream)
	if o.Forecast && !o.Plan {
		forecaster.Start()
	}
	r.undone = undone.New(r.ledger, previewer)
	r.session = debug.New(debug.Parts{
		Outline: r.outline, Stream: r.stream, Store: r.store, Ledger: r.ledger, Loader: r.loader, Env: r.env, LoadInventory: r.loadInventory,
		Life: r.life, Forks: limit, Preparer: preparer, Executor: executor, Forecaster: forecaster, Attendance: r.attendance,
		Restorer: r.restorer, Ended: r.ended, IsUndo: o.Undo != nil,
	}, o.Step, o.Review)
	if o.Resume != nil && o.Undo == nil { // an undo looks at each path itself
		r.checker = &stale.Checker{Ledger: r.ledger, Stream: r.stream, Executor: executor, Life: r.life, Forks: limit, ChangedEnv: o.Resume.changedEnv}
	}
	r.performer = &job.Runner{
		Checker: r.checker, Journalled: r.journal != nil,
		Outline: r.outline, Config: r.config, Stream: r.stream, Store: r.store, Ledger: r.ledger, Life: r.life, Forks: limit,
		Preparer: preparer, Executor: executor, Forecaster: forecaster, Session: r.session, Undone: r.undone, Changes: r.changes, Others: r.others,
		Inspector: &inspect.Inspector{Watcher: r.watcher, Previewer: previewer, Config: r.config, Ledger: r.ledger, Forks: limit, Planning: o.Plan},
		Prober:    job.NewProber(previewer, executor, r.life, limit, r.session.Reviewing),
		Confirm:   r.confirmer(),
	}
	return nil
}

func (r *Run) scheduler(performer schedule.Performer) *schedule.Scheduler {
	return &schedule.Scheduler{
		Performer: performer, Predicts: r.options.Plan,
		Config: r.config, Stream: r.stream, Ledger: r.ledger, Life: r.life, RefreshInventory: r.refreshInventory,
	}
}

// preflight refuses what would fail part-way for want of Ansible.
func (r *Run) preflight() error {
	check := lookahead.Preflight{
		Outline: r.outline, Previewer: r.performer.Preparer.Previewer(), Config: r.config, Store: r.store, Ledger: r.ledger,
		CheckPlugins: r.foreign.CheckPlugins, IsForWindows: r.foreign.IsForWindows,
	}
	if err := check.Check(); err != nil {
		return lifetime.Unreadable(err)
	}
	if !r.options.Plan {
		go func() {
			defer r.life.Survive(nil)
			r.foreign.Prepare(check.Sure)
		}()
	}
	return nil
}

func (r *Run) play() (exit int, err error) {
	if err := r.preflight(); err != nil {
		return 0, err
	}
	if r.performer.GoesOn, err = r.resumeLimit(); err != nil {
		return 0, err
	}
	if err := r.startCallbacks(); err != nil {
		return 0, err
	}
	if r.options.Forecast || r.options.Review {
		r.stream.Send(event.Event{Type: event.TypeControls, Controls: new(r.session.Controls())})
	}
	if exit, err = r.walk(); err != nil {
		return 0, err
	}
	if fatal := r.life.Fatal(); fatal != nil {
		return fatal.Exit, fatal
	}
	if exit != event.ExitOK {
		return exit, nil
	}
	if r.outline.Seeking() {
		r.stream.Warn("no task is named '" + r.selection.StartAt + "', so nothing ran; --start-at-task cannot see inside an include")
	}
	r.performer.Inspector.UnusedTags(r.selection)
	return exit, nil
}

// playbooks runs them in turn, each with its recap, until one ends badly.
func (r *Run) playbooks() int {
	scheduler, books := r.scheduler(r.performing()), r.outline.Plays()
	for i, plays := range books {
		result := scheduler.Playbook(plays)
		if r.life.Rewinding() && !r.life.Stopped() {
			return result.Exit
		}
		if result.Exit != event.ExitOK {
			result.NotBegun = slices.Concat(result.NotBegun, slices.Concat(books[i+1:]...))
		}
		r.undone.NotReached(result.CutShort, ledger.Names(result.NotReached))
		for _, e := range result.NotBegun {
			r.undone.NotBegun(e, r.store.Inventory(), r.selection.Limit)
		}
		if r.life.Fatal() == nil {
			r.writeRetryFile(r.selection.Playbooks[i])
			r.recap()
		}
		if result.Exit != event.ExitOK {
			return result.Exit
		}
	}
	return event.ExitOK
}

// confirmer gives the function that asks Ansible's question before each task, or nil if it is not to be asked.
func (r *Run) confirmer() func(title string) bool {
	if !r.options.ConfirmEach {
		return nil
	}
	var oneAtATime sync.Mutex
	asking := true
	return func(title string) bool {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if !asking {
			return true
		}
		question := event.Event{Text: "Perform task: TASK: " + title + " (N)o/(y)es/(c)ontinue: "}
		answer, err := r.stream.AskOne(r.life.Waiting(), emit.Everyone, question)
		r.pool.NoteChange()
		if err != nil {
			r.life.Stop(steer.Drain)
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "c", "continue":
			asking = false
			return true
		case "y", "yes":
			return true
		}
		return false
	}
}
