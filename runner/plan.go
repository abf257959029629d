package runner

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/plan"
	"playhead/runner/internal/schedule"
)

func (r *Run) plan() (int, error) {
	endIdle := r.life.Idle()
	refusal := r.preflight()
	endIdle()
	planner := r.planner()
	exit, err := r.predict(planner)
	if refusal != nil {
		r.watcher.Refused(r.stream.Problem(refusal, nil, ""))
	}
	if exit == event.ExitOK && err == nil {
		r.performer.Inspector.UnusedTags(r.selection)
		planner.Finish()
	}
	return exit, err
}

func (r *Run) planner() *plan.Planner {
	inspector := r.performer.Inspector
	return &plan.Planner{
		Outline: r.outline, Previewer: inspector.Previewer, Inspector: inspector, Store: r.store, Stream: r.stream, Ledger: r.ledger,
		Context: r.life.Waiting(), Run: r.performer.Executor.RunUnreported, Gather: r.options.Gather, AnnouncePlugins: r.foreign.AnnouncePlugins,
	}
}

// predict takes a planner through all the plays.
func (r *Run) predict(planner schedule.Performer) (int, error) {
	endIdle := r.life.Idle()
	defer endIdle()
	exit := r.scheduler(planner).Playbook(slices.Concat(r.outline.Plays()...)).Exit
	if fatal := r.life.Fatal(); fatal != nil {
		return fatal.Exit, fatal
	}
	return exit, nil
}
