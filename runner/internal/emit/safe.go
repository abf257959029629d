package emit

import (
	"reflect"
	"slices"
	"strings"

	"playhead/runner/event"
)

// safe lists the fields that are never masked: the names of hosts, files and variables, and fixed words. Readers
// fold by them, and a secret that happened to match one would break the grid.
var safe = map[reflect.Type]string{
	reflect.TypeFor[event.Event]():    "Host Hosts Skips Stream Kind Unmasked",
	reflect.TypeFor[event.Run]():      "Playbooks Dir",
	reflect.TypeFor[event.Play]():     "Playbook Strategy Hosts Out All Groups",
	reflect.TypeFor[event.Row]():      "Module",
	reflect.TypeFor[event.Pos]():      "File",
	reflect.TypeFor[event.File]():     "Digest",
	reflect.TypeFor[event.Route]():    "Host Connection Become Register",
	reflect.TypeFor[event.Setting]():  "Name Origin",
	reflect.TypeFor[event.Arrow]():    "Hosts",
	reflect.TypeFor[event.Detail]():   "Covers",
	reflect.TypeFor[event.Variable](): "Name Origin",
	reflect.TypeFor[event.Problem]():  "Host",
	reflect.TypeFor[event.Stop]():     "Selected",
	reflect.TypeFor[event.Hold]():     "Host",
	reflect.TypeFor[event.Unsure]():   "Hosts",
	reflect.TypeFor[event.Tally]():    "Host",
	reflect.TypeFor[event.Failure]():  "Host",
	reflect.TypeFor[event.Undone]():   "Hosts",
}

// delegates lists the fields that may name a delegate. They are safe only for a host of the inventory: any other
// name can be an address that came from a vault.
var delegates = map[reflect.Type]string{
	reflect.TypeFor[event.Event]():     "Delegate",
	reflect.TypeFor[event.Route]():     "Delegate FactsTo",
	reflect.TypeFor[event.Setting]():   "Owner",
	reflect.TypeFor[event.Arrow]():     "Delegate",
	reflect.TypeFor[event.UndoGroup](): "Hosts",
}

func isSafe(record reflect.Type, field string) bool {
	return slices.Contains(strings.Fields(safe[record]), field)
}

func namesDelegate(record reflect.Type, field string) bool {
	return slices.Contains(strings.Fields(delegates[record]), field)
}
