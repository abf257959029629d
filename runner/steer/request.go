package steer

import (
	"reflect"
	"strings"

	"playhead/runner/event"
)

// Request is one thing that a client asks of a run. Each embeds Target or WholeRun, and its comment names the fields of the
// Reply that it fills.
type Request interface{ isRequest() }

// WholeRun marks a request that is about no host in particular.
type WholeRun struct{}

// Target is the hosts that a request is about: Hosts, or with All every host at the stop. With neither, it is the first host
// that caused the stop.
type Target struct {
	Hosts []string
	All   bool
	// Row is the task that the request is about. If it is set, a request that would release or fix a host
	// which is stopped at another row is refused, so that a client never acts on a stop that it has not shown.
	Row int
}

func (WholeRun) isRequest() {}
func (Target) isRequest()   {}

// Name gives the name of a request's type, in lower case.
func Name(r Request) string { return strings.ToLower(reflect.TypeOf(r).Name()) }

// Requests has one request of each type.
var Requests = []Request{
	Continue{}, Begin{}, Pause{}, Next{}, Step{}, Finish{}, Until{}, Release{}, Approve{}, Move{},
	Cancel{}, Drop{}, Wake{}, Forks{}, Review{}, QuitAfterBatch{}, Stop{}, Forecast{}, Detach{}, Answer{},
	Break{}, Breaks{}, Delete{}, Set{}, Arg{}, Delegate{}, Gather{}, Reload{},
	Status{}, Where{}, Print{}, Evaluate{}, Variables{}, Why{}, Route{}, Preview{}, Run{}, Introduce{}, Say{}, Prompt{},
}

// These let hosts go from a stop. So does Move.
type (
	// Continue runs on to the next breakpoint.
	Continue struct{ WholeRun }
	// Begin is Continue, but the held hosts first meet the breakpoints that were set while they waited.
	Begin struct{ WholeRun }
	// Next runs the task on all its hosts.
	Next struct{ WholeRun }
	// Step runs the task, or one item, for the first host.
	Step struct{ Target }
	// Finish runs to the end of the first host's include, import or role.
	Finish struct{ Target }
	// Until runs to a place.
	Until struct {
		WholeRun
		Spec string // as in Break
	}
	// Release says what is to become of the task.
	Release struct {
		Target
		Verdict Verdict
	}
	// Approve lets a change that is under review go ahead.
	Approve struct {
		Target
		Rest bool // and the same change of the task for all other hosts
	}
)

// Verdict is the operator's word on a task.
type Verdict string

// The verdicts.
const (
	Skip   Verdict = "skip"
	Retry  Verdict = "retry"
	Try    Verdict = "try" // as Retry, and stop on the result
	Ignore Verdict = "ignore"
)

// BreakStates are the words that the Spec of a Break may have in place of a task.
var BreakStates = []string{"failed", "rescued", "changed", "unreachable", "delegated", "hazard"}

// These work while hosts are running.
type (
	// Pause starts no new work.
	Pause struct{ WholeRun }
	// Cancel ends running tasks: Hosts, Fix.
	Cancel struct{ Target }
	// Drop takes hosts out of the run, wherever they are: Hosts, Fix.
	Drop struct{ Target }
	// Wake ends the timed pause tasks that are under way, as ok: Fix.
	Wake struct{ WholeRun }
	// Forks sets how many hosts are worked on at once: Fix.
	Forks struct {
		WholeRun
		Count int
	}
	// Review makes each change wait for approval, or no longer: Fix.
	Review struct {
		WholeRun
		On bool
	}
	// QuitAfterBatch makes the current batch the last, or no longer: Fix.
	QuitAfterBatch struct {
		WholeRun
		On bool
	}
	// Stop ends the run early.
	Stop struct {
		WholeRun
		Mode StopMode
	}
	// Break adds a breakpoint: Breaks, with the new one alone, and Warning.
	Break struct {
		WholeRun
		Spec string
		// Own makes it last only as long as the client, however that leaves.
		Own bool
	}
	// Breaks lists the breakpoints: Breaks.
	Breaks struct{ WholeRun }
	// Delete removes a breakpoint.
	Delete struct {
		WholeRun
		Breakpoint int
	}
)

// These fix a run: Hosts, Fix, and perhaps Warning.
type (
	// Set changes a variable, or what a path into one leads to.
	Set struct {
		Target
		Name, YAML string
	}
	// Arg changes an argument of the task.
	Arg struct {
		Target
		Name, YAML string
	}
	// Delegate changes where the task runs.
	Delegate struct {
		Target
		To string
	}
	// Gather gathers the facts of some hosts.
	Gather struct {
		WholeRun
		Pattern string
	}
	// Reload reads the changed files again.
	Reload struct{ WholeRun }
)

// These look at a run, or at its hosts.
type (
	// Status gives Stop if any host is held, Settled, Seq, Question, Asks and Ended.
	Status struct{ WholeRun }
	// Forecast has the arrows of coming tasks sent from now on.
	Forecast struct{ WholeRun }
	// Where gives Hosts and Frames.
	Where struct{ Target }
	// Print gives Value, which may reveal a secret.
	Print struct {
		Target
		Expression string
	}
	// Evaluate gives Variables: the value and then its entries. It is masked, and has no effects.
	Evaluate struct {
		Target
		Expression string
		Path       []string // into the value
	}
	// Variables gives Variables, in the same way.
	Variables struct {
		Target
		Path []string // to a value; empty for all the names
	}
	// Why gives Hosts and Why.
	Why struct {
		Target
		Name string // of a variable, or a path into one
	}
	// Route gives Routes, and Frames with the task.
	Route struct {
		Target
		MostItems int // 0 for all
	}
	// Preview runs the task in check mode: Results.
	Preview struct{ Target }
	// Run runs a module where the task runs: Results. After the end, All is every host that took part.
	Run struct {
		Target
		Module    string // empty for a shell command, which is not a template
		Arguments string // or the command
		Delegate  string // the machine that the cell shows, which may no longer be what its task would choose
		OnHosts   bool   // on each host itself, wherever its task was delegated
	}
)

// These are between a client and its run.
type (
	// Introduce lets the others see that this client is attached, until it leaves: Client.
	Introduce struct {
		WholeRun
		Operator string
	}
	// Detach says that the owner means to leave. From now on a stop waits for someone to attach.
	Detach struct{ WholeRun }
	// Say adds an answer to the events: Said. Unless it is the owner's and not private, only this client sees it.
	Say struct {
		WholeRun
		Answer event.Event
	}
	// Prompt asks a question that only this client sees: Value.
	Prompt struct {
		WholeRun
		Text string
	}
	// Answer replies to a question.
	Answer struct {
		WholeRun
		Question int // its Seq, or 0 for whichever is open
		Text     string
	}
)
