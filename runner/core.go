package runner

import (
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/foresee"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/job"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/undone"
	"playhead/runner/steer"
)

// core is the parts of a run that need its project loaded.
type core struct {
	preparer *turn.Preparer
	crew     *job.Runner
	undone   *undone.List
}

func (r *Run) assemble() error {
	o, project := r.options, r.project
	limit := forks.NewLimit(project.Config.Number(config.Forks))
	if project.Config.IsSet(config.Forks) {
		limit.Resize(limit.Size())
	}
	preparer := turn.NewPreparer(project, r.router, moduleSpecs{r.foreign}, turn.Options{Check: o.Check, Explain: o.Explain})
	executor := execute.New(project, r.pool, r.foreign.Run)
	seer := foresee.New(project, preparer.Previewer(), r.watcher, r.foreign, limit)
	if o.Forecast {
		seer.Forecast()
	}
	parts := debug.Parts{Project: project, Life: r.life, Forks: limit, Preparer: preparer, Executor: executor, Seer: seer, Attendance: r.attendance}
	r.core = &core{
		preparer: preparer, undone: undone.New(project, seer),
		crew: &job.Runner{
			Project: project, Life: r.life, Forks: limit, Executor: executor, Seer: seer,
			Prober: job.NewProber(preparer.Previewer()), Session: debug.New(parts, o.Step, o.Review),
		},
	}
	return nil
}

func (r *Run) plan() (int, error) {
	defer r.life.Idle()()
	crew := r.core.crew
	return 0, crew.Seer.Plan(r.life.Waiting(), foresee.PlanOptions{Run: crew.Executor.RunUnreported, Gather: r.options.Gather})
}

func (r *Run) play() (int, error) {
	crew := r.core.crew
	if err := crew.Seer.Preflight(); err != nil {
		return 0, lifetime.Unreadable(err)
	}
	goesOn, err := r.resumeLimit()
	if err != nil {
		return 0, err
	}
	if err := r.confirmEdits(); err != nil {
		return 0, err
	}
	if r.options.Forecast || r.options.Review {
		r.stream.Send(event.Event{Type: event.TypeControls, Controls: new(crew.Session.Controls())})
	}
	exit := schedule.New(crew, r.core.preparer, r.core.undone, schedule.Options{Confirm: r.confirmer(), GoesOn: goesOn}).Run()
	if fatal := r.life.Fatal(); fatal != nil {
		return fatal.Exit, fatal
	}
	if exit == 0 {
		crew.Seer.UnusedTags()
	}
	return exit, nil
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
