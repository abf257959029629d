package steer

import "playhead/runner/event"

// Verb says what a request asks for, and so which of its fields count.
type Verb string

// The verbs, each with the fields that it reads and, after the colon, those of the Reply that it fills.
// "Hosts" is Hosts, or with All every host at the stop; with neither, the first host that caused the stop.
const (
	Continue Verb = "continue"
	Begin    Verb = "begin" // as Continue, but the held hosts first meet the breakpoints that were set while they waited
	Pause    Verb = "pause"
	Next     Verb = "next"
	Step     Verb = "step"    // Hosts, the first only
	Finish   Verb = "finish"  // Hosts, the first only
	Until    Verb = "until"   // Spec
	Skip     Verb = "skip"    // Hosts
	Retry    Verb = "retry"   // Hosts
	Try      Verb = "try"     // Hosts
	Ignore   Verb = "ignore"  // Hosts
	Back     Verb = "back"    // Hosts, Move: Moved
	Jump     Verb = "jump"    // Hosts, Move: Moved
	Approve  Verb = "approve" // Hosts, Rest

	Cancel         Verb = "cancel"           // Hosts, which must be at work
	Drop           Verb = "drop"             // Hosts, wherever they are
	Wake           Verb = "wake"             // end the timed pause tasks that are under way, as ok
	Forks          Verb = "forks"            // Forks
	Review         Verb = "review"           // On
	QuitAfterBatch Verb = "quit-after-batch" // On
	Stop           Verb = "stop"             // Mode
	Forecast       Verb = "forecast"         // send the arrows of coming tasks from now on
	Detach         Verb = "detach"           // the owner means to leave: from now on a stop waits for someone to attach
	Answer         Verb = "answer"           // Question, Text

	Break  Verb = "break"  // Spec: Breaks, the new one alone, and Warning
	Breaks Verb = "breaks" // : Breaks
	Delete Verb = "delete" // Breakpoint

	Set      Verb = "set"      // Hosts, Name, Value: Hosts, Fix
	Arg      Verb = "arg"      // Hosts, Name, Value: Hosts, Fix
	Delegate Verb = "delegate" // Hosts, NewDelegate: Hosts, Fix
	Gather   Verb = "gather"   // Pattern: Hosts
	Reload   Verb = "reload"   // : Hosts, Fix, Warning

	Status    Verb = "status"    // : Stop if any host is held, Settled, Seq, Question, Ended, Controls
	Where     Verb = "where"     // Hosts: Hosts, Frames
	Print     Verb = "print"     // Hosts, Row, Expression: Value, which may reveal a secret
	Evaluate  Verb = "evaluate"  // Hosts, Row, Expression, Path: Variables, the value and then its entries; masked, and without effects
	Variables Verb = "variables" // Hosts, Row, Path: Variables; masked, and without effects
	Why       Verb = "why"       // Hosts, Row, Name: Hosts, Why
	Route     Verb = "route"     // Hosts, Row, MostItems: Routes, Frames with the task
	Preview   Verb = "preview"   // Hosts: Results
	Run       Verb = "run"       // Hosts, Row, Module, Arguments: Results. After the end, All is every host that took part.

	Introduce Verb = "introduce" // Operator: Client. The others see that this client is attached, until it leaves.
	Say       Verb = "say"       // Answer: Said. Unless it is the owner's and not private, only this client sees it.
	Prompt    Verb = "prompt"    // Text: Value. It is a question that only this client sees.
)

// Request is one thing that a client asks of a run.
type Request struct {
	Verb  Verb
	Hosts []string
	All   bool
	// Row is the task that the request is about. If it is set, a request that would release or fix a host
	// which is stopped at another row is refused, so that a client never acts on a stop that it has not shown.
	Row int
	// Delegate is, for Run, the machine that the cell shows, which may no longer be what its task would choose.
	Delegate string
	// OnHosts is, for Run, that it runs on each host itself, wherever the host's task was delegated.
	OnHosts bool

	Spec       string // a place, as `break` takes it
	Breakpoint int    // its number
	Move       Move

	Expression  string   // Jinja
	Path        []string // into a value
	Name        string   // of the variable or the argument, or a path into a variable
	Value       string   // YAML
	NewDelegate string
	Pattern     string // of hosts
	MostItems   int    // 0 for all

	Module    string // empty for a shell command, which is not a template
	Arguments string // or the command

	Forks int
	On    bool // turns a setting on, or off
	Rest  bool // approves the same change of the task for all other hosts too
	Mode  StopMode

	Question int    // its Seq, or 0 for whichever is open
	Text     string // a prompt, or the answer to a question
	Operator string // who is at the client
	Answer   *event.Event
}
