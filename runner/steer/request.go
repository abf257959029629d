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
	Until    Verb = "until"   // Text
	Skip     Verb = "skip"    // Hosts
	Retry    Verb = "retry"   // Hosts
	Try      Verb = "try"     // Hosts
	Ignore   Verb = "ignore"  // Hosts
	Back     Verb = "back"    // Hosts, Move: Moved
	Jump     Verb = "jump"    // Hosts, Move: Moved
	Approve  Verb = "approve" // Hosts, and On to approve the same change of the task for all other hosts too

	Cancel         Verb = "cancel"           // Hosts, which must be at work
	Drop           Verb = "drop"             // Hosts, wherever they are
	Wake           Verb = "wake"             // end the timed pause tasks that are under way, as ok
	Forks          Verb = "forks"            // Number
	Review         Verb = "review"           // On
	QuitAfterBatch Verb = "quit-after-batch" // On
	Stop           Verb = "stop"             // Mode
	Forecast       Verb = "forecast"         // send the arrows of coming tasks from now on
	Detach         Verb = "detach"           // the owner means to leave: from now on a stop waits for someone to attach
	Answer         Verb = "answer"           // Text, and in Number the Seq of the question

	Break  Verb = "break"  // Text: Breaks, the new one alone, and Warning
	Breaks Verb = "breaks" // : Breaks
	Delete Verb = "delete" // Number

	Set      Verb = "set"      // Hosts, Name (a variable or a path), Text (YAML): Hosts, Mend
	Arg      Verb = "arg"      // Hosts, Name, Text (YAML): Hosts, Mend
	Delegate Verb = "delegate" // Hosts, Text: Hosts, Mend
	Gather   Verb = "gather"   // Text (a pattern): Hosts
	Reload   Verb = "reload"   // : Hosts, Mend, Warning

	Status    Verb = "status"    // : Stop if any host is held, Settled, Seq, Question, Ended, Controls
	Where     Verb = "where"     // Hosts: Hosts, Frames
	Print     Verb = "print"     // Hosts, Row, Text: Value, which may reveal a secret
	Evaluate  Verb = "evaluate"  // Hosts, Row, Text, Path: Variables, the value and then its entries; masked, and without effects
	Variables Verb = "variables" // Hosts, Row, Path: Variables; masked, and without effects
	Why       Verb = "why"       // Hosts, Row, Name: Hosts, Why
	Route     Verb = "route"     // Hosts, Row, Number (how many items at most; 0 for all): Routes, Frames with the task
	Preview   Verb = "preview"   // Hosts: Results
	Run       Verb = "run"       // Hosts, Row, Name (a module; empty for a command, which is not a template), Text: Results. After the end, All is every host that took part.

	Introduce Verb = "introduce" // Name: Client. The others see that this client is attached, until it leaves.
	Say       Verb = "say"       // Answer: Said. Unless it is the owner's and not private, only this client sees it.
	Prompt    Verb = "prompt"    // Text: Value. It is a question that only this client sees.
)

// Request is one thing that a client asks of a run.
type Request struct {
	Verb  Verb
	Hosts []string
	All   bool
	// Row is the task that the request is about. If it is set, a request that would release or mend a host
	// which is stopped at another row is refused, so that a client never acts on a stop that it has not shown.
	Row int
	// Delegate is, for Run, the machine that the cell shows, which may no longer be what its task would choose.
	Delegate string
	// OnHosts is, for Run, that it runs on each host itself, wherever the host's task was delegated.
	OnHosts bool

	Name   string
	Text   string
	Path   []string
	Number int
	On     bool
	Mode   StopMode
	Move   Move
	Answer *event.Event
}
