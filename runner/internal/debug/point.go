package debug

import (
	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/view"
)

// Job is one host's work on one task. Its methods are called only while it waits at a point.
type Job interface {
	Subject() *Subject
	Hold() event.Hold
	View() view.View
	// Turn gives the turn that a retry would run.
	Turn() (*turn.HostTask, *turn.Prepared)
	// Writes reports whether the result that waits sets a variable.
	Writes(name string) bool
	// Yield lets other hosts have the job's fork until resume is called.
	Yield() (resume func())
	// Fix applies a change, which may be empty, and prepares the task again from what is known now.
	Fix(ledger.Fix)
}

// Point is a moment at which a host can stop.
type Point struct {
	Job  Job
	Task *turn.HostTask

	After     bool
	Status    event.Status // after the task; before it, Skipped if its condition is false
	Delegated bool
	Entered   []*playbook.Node // the blocks, roles and imports that the host has entered since its last task
	Hazard    string           // the kind of a hazard that was found here
	Keyword   Keyword
	Change    Change // under review
	// Forced is set if the host stops here whatever the breakpoints say.
	Forced event.Cause

	cause   event.Cause
	reason  string
	hit     int // the breakpoint's number
	release chan Verdict
	shown   event.Hold // guarded by the session's mu
}

func (p *Point) host() string         { return p.Task.Host.Name }
func (p *Point) row() int             { return p.Task.Task.Step.Row }
func (p *Point) node() *playbook.Node { return p.Task.Node }
func (p *Point) apart() bool          { return p.Task.Task.Play().Strategy.Independent() }

// stopped reports whether the host has a reason of its own to be held.
func (p *Point) stopped() bool { return p.cause != event.Waiting }

func (p *Point) hold() event.Hold {
	hold := p.Job.Hold()
	hold.Cause, hold.Reason, hold.Break, hold.After = p.cause, p.reason, p.hit, p.After
	return hold
}

// reasons words the causes that need no more said.
var reasons = map[event.Cause]string{
	event.Waiting:   "waiting for the others",
	event.Stepped:   "step",
	event.Paused:    "pause",
	event.Review:    "review: it would change the host",
	event.Guess:     "review: it cannot say what it would change",
	event.InFlight:  "it may have run before the run ended, and its outcome is unknown",
	event.Cancelled: "cancelled",
	event.Tried:     "tried",
}

// Verdict is what a host does when it leaves a point.
type Verdict int

// The verdicts.
const (
	Proceed Verdict = iota
	Skip
	Retry
	Try // as Retry, and stop on the result
	Ignore
	Drop
	Abandon // the run is ending: start nothing new

	askAgain // the host has not passed the point yet
)

// Keyword is a task's `debugger:` keyword, or what the strategy or the configuration says in its place.
type Keyword struct {
	When        string // empty if there is none
	EvenIgnored bool   // a failure under ignore_errors stops too
}

// OnTrouble is Keyword.When under `strategy: debug` or enable_task_debugger.
const OnTrouble = "on_failed or on_unreachable"

func (k Keyword) stops(status event.Status) bool {
	failed := status == event.Failed || status == event.Rescued || status == event.Ignored && k.EvenIgnored
	switch k.When {
	case "always":
		return status != event.Retrying
	case "on_failed":
		return failed
	case "on_unreachable":
		return status == event.Unreachable
	case "on_skipped":
		return status == event.Skipped
	case OnTrouble:
		return failed || status == event.Unreachable
	}
	return false
}
