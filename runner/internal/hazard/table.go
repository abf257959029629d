package hazard

import (
	"slices"

	"playhead/runner/event"
)

// The kinds. Their names are stable.
const (
	SharedFile         = "shared-file"
	OverwrittenFile    = "overwritten-file"
	FactsNotGathered   = "facts-not-gathered"
	FactsOnWrongHost   = "facts-on-wrong-host"
	WrongMachine       = "wrong-machine"
	UnknownDelegate    = "unknown-delegate"
	DelegateBeforeWhen = "delegate-before-when"
	BecomeOnController = "become-on-controller"
	RepeatedOnDelegate = "repeated-on-delegate"
	HandlerElsewhere   = "handler-elsewhere"
	RunOnceRepeats     = "run-once-repeats"
	RunOnceSkipped     = "run-once-skipped"
	HostsDropped       = "hosts-dropped"
	HandlerLost        = event.HazardHandlerLost
	OtherRun           = "other-run"
	HandlerUnknown     = "handler-unknown"
	HandlerShadowed    = "handler-shadowed"
	SetInVain          = "set-in-vain"
	TextIsTrue         = "text-is-true"
	RunIsRefused       = "run-is-refused"
	EmptyIsNone        = "empty-is-none"
	TextIsNoList       = "text-is-no-list"
	LoopHidesItem      = "loop-hides-item"
	PlayCannotSee      = "play-cannot-see"
	BatchEndsRun       = "batch-ends-run"
	FirstHostDecides   = "first-host-decides"
	UnreachableEscapes = "unreachable-escapes"
)

// check is one kind of hazard, with the moment at which it can be seen. Each function returns what report does.
type check struct {
	kind string
	// task looks at a task as it is written, before any host starts on it.
	task func(*Watcher, *Task) string
	// visit looks at one host's route, and allVisits at those of all the hosts that are sure to run the task. Both are
	// asked only about tasks that are delegated, run once, or edit a machine that hosts share.
	visit     func(*Watcher, *Task, Visit) string
	allVisits func(*Watcher, *Task, []Visit) (kind string, hosts []string)
	// turn looks at a turn that was not skipped, if it notifies or sets a variable: after it, or in its place in a plan.
	turn func(*Watcher, *Task, Turn) string
}

// table has every hazard. One without a function has a method of Watcher's, which package inspect calls at a moment of its own.
var table = []check{
	{kind: SharedFile, allVisits: (*Watcher).sharedFile},
	{kind: OverwrittenFile, allVisits: (*Watcher).overwrittenFile},
	{kind: FactsNotGathered},
	{kind: UnknownDelegate, visit: (*Watcher).unknownDelegate},
	{kind: WrongMachine, visit: (*Watcher).wrongMachine},
	{kind: BecomeOnController, visit: (*Watcher).becomeOnController},
	{kind: FactsOnWrongHost, visit: (*Watcher).factsOnWrongHost},
	{kind: DelegateBeforeWhen},
	{kind: RepeatedOnDelegate, allVisits: (*Watcher).repeatedOnDelegate},
	{kind: HandlerElsewhere},
	{kind: RunOnceRepeats, allVisits: (*Watcher).runOnceRepeats},
	{kind: RunOnceSkipped},
	{kind: HostsDropped},
	{kind: OtherRun},
	{kind: HandlerLost},
	{kind: HandlerUnknown, turn: (*Watcher).handlerUnknown},
	{kind: HandlerShadowed, turn: (*Watcher).handlerShadowed},
	{kind: SetInVain, turn: (*Watcher).setInVain},
	{kind: TextIsTrue, task: (*Watcher).textIsTrue},
	{kind: RunIsRefused},
	{kind: EmptyIsNone},
	{kind: TextIsNoList},
	{kind: LoopHidesItem},
	{kind: PlayCannotSee},
	{kind: BatchEndsRun},
	{kind: FirstHostDecides},
	{kind: UnreachableEscapes, task: (*Watcher).untilReachable},
}

// Kinds lists them all.
var Kinds = func() (kinds []string) {
	for _, c := range table {
		kinds = append(kinds, c.kind)
	}
	return kinds
}()

// OfPlaybooks lists all but OtherRun, which lies on a host and not in the playbook.
var OfPlaybooks = slices.DeleteFunc(slices.Clone(Kinds), func(kind string) bool { return kind == OtherRun })
