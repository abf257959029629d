package job_test

import (
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/inspect"
	"playhead/runner/internal/job"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/outline/outlinetest"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/undo"
	"playhead/runner/internal/undone"
)

// resultsFor runs tasks that need no host, and lists the results and retries of the host a.
func resultsFor(t *testing.T, tasks string) string {
	p := outlinetest.Tasks(t, tasks)
	pool := transport.NewPool(transport.Options{})
	defer pool.Close()
	previewer, limit := p.Preparer.Previewer(), forks.NewLimit(2)
	executor, forecaster := execute.New(p.Router, p.Life, pool, nil), lookahead.NewForecaster(previewer, p.Stream)
	session := debug.New(debug.Parts{Outline: p.Outline, Stream: p.Stream, Life: p.Life}, false, false)
	watcher := &hazard.Watcher{Store: p.Store, Stream: p.Stream}
	p.Walk(&job.Runner{
		Outline: p.Outline, Config: p.Config, Stream: p.Stream, Store: p.Store, Ledger: p.Ledger, Life: p.Life, Forks: limit,
		Preparer: p.Preparer, Executor: executor, Forecaster: forecaster, Session: session, Undone: undone.New(p.Ledger, previewer),
		Changes:   undo.New(undo.Options{Stream: p.Stream}),
		Inspector: &inspect.Inspector{Watcher: watcher, Previewer: previewer, Config: p.Config, Ledger: p.Ledger, Forks: limit},
		Prober:    job.NewProber(previewer, executor, p.Life, limit, session.Reviewing),
	}, false)
	if fatal := p.Life.Fatal(); fatal != nil {
		t.Fatal(fatal)
	}
	var said []string
	for _, e := range p.Events() {
		switch {
		case e.Host != "a":
		case e.Type == event.TypeRetry:
			said = append(said, "retry")
		case e.Type == event.TypeResult:
			said = append(said, string(e.Status))
		case e.Type == event.TypeLoop:
			said = append(said, "all "+string(e.Status))
		}
	}
	return strings.Join(said, ", ")
}

func TestAJobsWayThroughItsTurns(t *testing.T) {
	for task, want := range map[string]string{
		"{assert: {that: item != 2}, loop: [1, 2, 3]}":                      "ok, failed, ok, all failed",
		"{assert: {that: item != 2}, loop: [1, 2], ignore_errors: true}":    "ok, ignored, all ignored",
		"{debug: , loop: [1, 2, 3], when: item != 1}":                       "skipped, ok, ok, all ok",
		"{debug: , loop: [1, 2, 3], loop_control: {break_when: item == 2}}": "ok, ok, all ok",
		"{debug: , loop: []}": "skipped",
		"{debug: , register: r, until: r.attempts == 3, delay: 0}":                "retry, retry, ok",
		"{debug: , until: false, retries: 1, delay: 0}":                           "retry, failed",
		"{set_fact: {seen: true}, loop: [1, 2], when: seen is not defined}":       "ok, skipped, all ok",
		"{block: [{fail: }, {debug: }], rescue: [{debug: , changed_when: true}]}": "rescued, changed",
	} {
		if got := resultsFor(t, " ["+task+"]"); got != want {
			t.Errorf("%s gives: %s\nwant: %s", task, got, want)
		}
	}
}
