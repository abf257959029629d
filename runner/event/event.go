// Package event holds the records that a run emits. They are plain data: the grid, the text report, the
// JSON stream and a recording are all folds over the same sequence.
//
// Secrets are removed before an event exists. Text from hosts is not: whoever draws it must make control
// characters harmless.
package event

import (
	"encoding/json"
	"time"
)

// Type says what happened, and so which of an Event's fields are set.
type Type string

// The types, each with the fields that it sets. "The cell" is Row, Task, Host, Delegate and Item.
const (
	TypeRun      Type = "run"      // Run. Always first.
	TypeSource   Type = "source"   // Pos.File, Text: a file of plays or tasks, or a template that failed; again if it changes.
	TypePlay     Type = "play"     // Play, Rows: a batch of a play begins.
	TypeRows     Type = "rows"     // Rows: an include or a flush of handlers unfolded, or a row was reloaded.
	TypeForecast Type = "forecast" // Row, Arrows: where a coming task will run. It replaces an earlier one. Hosts: who may notify a handler.
	TypeTask     Type = "task"     // Row, Task, Hosts: these hosts have reached a task. Task is its rendered name.
	TypeStart    Type = "start"    // The cell, Route: work was sent, for the first time or again.
	TypeOutput   Type = "output"   // The cell, Stream, Text: what a running command printed.
	TypeRetry    Type = "retry"    // The cell, Result, RetriesLeft: `until` is not met yet.
	TypeSlow     Type = "slow"     // The cell: it has been at work on its lookups and templates for a second, and has sent nothing yet.
	TypeProgress Type = "progress" // The cell, Text: a line about a task that is under way, such as an async poll.
	TypeResult   Type = "result"   // The cell, Status, Result, and Route if no start carried it: a task or item ended.
	TypeLoop     Type = "loop"     // Row, Task, Host, Status, Result: the last item ended; the status is the whole task's. After a failure, Text is delegate_to as written.
	TypeIncluded Type = "included" // Row, Task, Hosts, Item, Text: the file or role that these hosts include.
	TypeRewind   Type = "rewind"   // Play, Kind, Text: a batch, and all after it, is about to be sent again as it now stands.
	TypeDropped  Type = "dropped"  // Row, Hosts, Message: hosts failed because another did.
	TypeHalt     Type = "halt"     // Message: so many hosts failed that the run ends.
	TypeRecap    Type = "recap"    // Recap, Stats: a playbook ended.

	TypeHeld   Type = "held"   // The cell, Stop with this one host: it waits at a stop while others may still run.
	TypeStop   Type = "stop"   // Stop, and the selected host's cell: nothing runs until a command says so.
	TypeHolds  Type = "holds"  // As TypeStop: the same stop, as it stands after a fix.
	TypeResume Type = "resume" // Hosts: these left the stop.
	TypeBreaks Type = "breaks" // Breaks: the whole list, after any change.
	TypeAnswer Type = "answer" // Command, Text or Problem, Private: what a debugger command said.
	TypeFix    Type = "mend"   // Row, Task, Hosts, Pos, Text, Kind: a change that the operator made to the run.

	TypeControls Type = "controls" // Controls: the operator changed how the run goes on.
	TypeAttached Type = "attached" // Clients: all who are attached, after any change.
	TypeQuestion Type = "question" // Text, Private: the run waits for an answer; if private, do not echo it.
	TypeAnswered Type = "answered" // Nothing: the open question was answered, or withdrawn.
	TypeUndone   Type = "undone"   // Undone, and Command if the run can be resumed: what a failed or stopped run leaves.
	TypeHazard   Type = "hazard"   // Row, Task, Hosts, Pos, Kind, Message, Fix.
	TypeNotice   Type = "notice"   // Message, maybe Pos: a warning.
	TypeError    Type = "error"    // Problem: the run cannot go on.
	TypeEnd      Type = "end"      // Exit. Always last.
)

// Status is how a task or an item ended.
type Status string

// A failure is Failed only if nothing ignores or rescues it.
const (
	OK          Status = "ok"
	Changed     Status = "changed"
	Skipped     Status = "skipped"
	Failed      Status = "failed"
	Ignored     Status = "ignored"
	Rescued     Status = "rescued"
	Unreachable Status = "unreachable"
	Retrying    Status = "retrying" // only at a stop between the attempts of `until`
)

// Failure reports whether the task went wrong, whatever was then done about it.
func (s Status) Failure() bool {
	return s == Failed || s == Ignored || s == Rescued || s == Unreachable
}

// Event is one thing that happened.
type Event struct {
	Type Type      `json:"type"`
	Time time.Time `json:"time"`
	Seq  int       `json:"seq,omitempty"` // its place in the run, from 1

	// Earlier marks what a resumed run did before it was resumed.
	Earlier bool `json:"earlier,omitempty"`

	Step     StepKey  `json:"step,omitempty"` // of Row
	Row      int      `json:"row,omitempty"`  // a Row's ID
	Task     string   `json:"task,omitempty"`
	Host     string   `json:"host,omitempty"`
	Delegate string   `json:"delegate,omitempty"` // empty when the task runs on Host itself
	Hosts    []string `json:"hosts,omitempty"`
	Item     *Item    `json:"item,omitempty"`
	Route    *Route   `json:"route,omitempty"`

	Status      Status          `json:"status,omitempty"`
	Result      json.RawMessage `json:"result,omitempty"` // an object with sorted keys, as Ansible would print it
	Detail      *Detail         `json:"detail,omitempty"`
	Duration    time.Duration   `json:"duration_ns,omitempty"`
	RetriesLeft int             `json:"retries_left,omitempty"`
	Problem     *Problem        `json:"problem,omitempty"` // with a result: a failure that has a place in the source

	Inputs   *Inputs   `json:"inputs,omitempty"`   // with a result
	Notified []string  `json:"notified,omitempty"` // with a result or a loop's end: the names that it notified
	Handlers []Handler `json:"handlers,omitempty"` // and the handlers that answer to them

	Stream  string `json:"stream,omitempty"` // "stdout" or "stderr"
	Text    string `json:"text,omitempty"`
	Command string `json:"command,omitempty"`
	Private bool   `json:"private,omitempty"` // an answer that may reveal a secret, and is never recorded

	Kind    string `json:"kind,omitempty"`
	Message string `json:"message,omitempty"`
	Fix     string `json:"fix,omitempty"` // YAML
	Pos     Pos    `json:"pos,omitzero"`

	Run    *Run            `json:"run,omitempty"`
	Play   *Play           `json:"play,omitempty"`
	Rows   []Row           `json:"rows,omitempty"`
	Arrows []Arrow         `json:"arrows,omitempty"`
	Skips  []string        `json:"skips,omitempty"`    // in a plan, the hosts that are sure to skip the task
	Unsure []Unsure        `json:"possible,omitempty"` // in a plan, the hosts that only the run can tell about
	Stop   *Stop           `json:"stop,omitempty"`
	Breaks []Break         `json:"breaks,omitempty"`
	Recap  []Tally         `json:"recap,omitempty"`
	Stats  json.RawMessage `json:"stats,omitempty"` // set_stats data by host, and under "_run", if it is to be shown
	Exit   *int            `json:"exit,omitempty"`

	Controls *Controls `json:"controls,omitempty"`
	Undone   []Undone  `json:"undone,omitempty"`
	Undo     *Undo     `json:"undo,omitempty"`
	Attempt  *Attempt  `json:"attempt,omitempty"`
	Clients  []Client  `json:"clients,omitempty"`

	// ForCallbacks is what callback plugins get beside a task, a result or a recap, in a run that has any.
	ForCallbacks json.RawMessage `json:"-"`

	// Unmasked is this event with vaulted values readable, or nil if it holds none. Only live plain output
	// may use it.
	Unmasked *Event `json:"-"`
}

// Handler is a handler that was notified. Its row will have the same Pos.
type Handler struct {
	Name string `json:"name"`
	Pos  Pos    `json:"pos,omitzero"`
}

// Unsure is some hosts that may or may not run a task, or not where the plan shows it.
type Unsure struct {
	Hosts  []string `json:"hosts"`
	Reason string   `json:"reason"`
}

// Item is one turn of a loop.
type Item struct {
	Label string `json:"label"`
	Index int    `json:"index"` // from 0
	Count int    `json:"count"`
}

// Detail is what a result carries beside the module's own fields.
type Detail struct {
	Show        bool     `json:"show,omitempty"`        // the result is the point of the task, as with debug
	Silent      bool     `json:"silent,omitempty"`      // Ansible prints no line for it, as with an include or meta
	Hidden      bool     `json:"hidden,omitempty"`      // no_log
	Unreachable bool     `json:"unreachable,omitempty"` // also when ignore_unreachable made the status Ignored
	Via         string   `json:"via,omitempty"`         // the delegate's ansible_host, if it differs from its name
	Covers      []string `json:"covers,omitempty"`      // the other hosts that a run_once result stands for
	Diff        string   `json:"diff,omitempty"`        // unified
	Kept        string   `json:"kept,omitempty"`        // the diff of a change that was made without --diff
	Skip        *Skip    `json:"skip,omitempty"`
}

// Inputs is what went into one task or item, and the variables that came out, as they were then.
type Inputs struct {
	Args  json.RawMessage `json:"args,omitempty"`  // rendered; absent under no_log
	Reads []Variable      `json:"reads,omitempty"` // each as it is written, so a template's own reads are there too
	Wrote []Variable      `json:"wrote,omitempty"`
	Files []File          `json:"files,omitempty"`
}

// File is a template or another file of the controller that a task read.
type File struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// Skip is the condition that was false, and the values that it read.
type Skip struct {
	Condition string     `json:"condition"`
	Pos       Pos        `json:"pos,omitzero"`
	Values    []Variable `json:"values,omitempty"`
}

// Variable is one entry at one level of a host's variables.
type Variable struct {
	Name     string `json:"name"`
	Value    string `json:"value"`              // on one line, and cut if long
	Children int    `json:"children,omitempty"` // how many entries it has, if it is a list or a dictionary
	Origin   string `json:"origin,omitempty"`   // such as "role defaults of app"
	Pos      Pos    `json:"pos,omitzero"`
}

// Registered begins the Origin of a variable that holds a task's result.
const Registered = "register"

// Tally is one host's line in the recap.
type Tally struct {
	Host        string `json:"host"`
	OK          int    `json:"ok"`
	Changed     int    `json:"changed"`
	Unreachable int    `json:"unreachable"`
	Failed      int    `json:"failed"`
	Skipped     int    `json:"skipped"`
	Rescued     int    `json:"rescued"`
	Ignored     int    `json:"ignored"`
}

// The Kinds of the events that a reader may treat apart from others of their type.
const (
	NoticeUnseen    = "unseen"     // the notice with which a plan ends: how much it could not see
	NoticeNotNative = "not-native" // in a plan, a module that needs more than playhead; Text is its name
	NoticeStale     = "stale"      // how a resumed run could end otherwise than an uninterrupted one
	ProgressOfAsync = "async"      // a poll of a job in the background
	FixApproval     = "approval"   // a change was approved, and the task is as it was written
	FixCommand      = "command"    // the operator ran something of their own, and the task is as it was written
	FixPace         = "pace"       // review, or quitting after the batch, was turned on or off
)

// OnlySteers reports whether a fix event leaves nothing to put into the playbook, or to know about a host.
func (e *Event) OnlySteers() bool { return e.Kind == FixApproval || e.Kind == FixPace }

// Possible ends, in a plan, the name of what an include or a play may bring in, as only the run can tell.
const Possible = " (possible)"

// The Kinds of a rewind event.
const (
	RewoundBack    = "back"
	RewoundByJump  = "jump"
	RewoundToLoad  = "reload"
	RewoundToCheck = "stale" // a resumed run has met a finished task whose inputs have changed
)

// NoticePrinted is the Kind of a notice that is no warning, but what a callback plugin has printed.
const NoticePrinted = "printed"
