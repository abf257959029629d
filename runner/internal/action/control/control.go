// Package control holds the modules that run inside playhead and need no host. They change nothing
// themselves: each returns what the scheduler should do, so that a result can be inspected before it counts.
package control

import (
	"context"
	"encoding/json"

	"playhead/inventory"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/module"
	"playhead/runner/internal/module/spec"
	"playhead/templating"
)

// Call is one use of a module, for one host and item.
type Call struct {
	Module string
	Args   *templating.Dict // rendered, but for the one that Unrendered names
	Host   string

	Scope     templating.Scope
	Env       *templating.Env
	Inventory *inventory.Inventory
	Files     *Files
	Pauses    *Pauses
	Stream    *emit.Stream
	Say       func(line string)
	Verbosity int
	RolePath  string
	TaskFile  string
	Merge     bool // hash_behaviour
}

// Outcome is a module's result, and its effect on the run.
type Outcome struct {
	Result *templating.Dict
	Show   bool // the result is printed at any verbosity

	Vars      *templating.Dict
	Templates bool // Vars were read from a file, and are rendered when used
	Cacheable bool // Vars are facts too

	Join  *Join
	Stats *Stats
}

type handler func(context.Context, *Call) (Outcome, error)

var handlers = map[string]handler{}

func define[O any](name, summary string, traits spec.Traits, run func(context.Context, *Call, *O) (Outcome, error)) {
	module.Register(spec.Declare[O](spec.Spec{Name: name, Summary: summary, CheckMode: true, Traits: traits | spec.OnlyReads}))
	handlers[name] = func(ctx context.Context, c *Call) (Outcome, error) {
		var options O
		if err := (&spec.Decoder{Plain: plain}).Decode(name, entries(c.Args), &options); err != nil {
			return Outcome{}, err
		}
		return run(ctx, c, &options)
	}
}

// defineOpen is define for a module that takes any other argument as a variable.
func defineOpen[O any](name, summary string, traits spec.Traits, run func(*Call) (Outcome, error)) {
	module.Register(spec.Declare[O](spec.Spec{Name: name, Summary: summary, Note: "Every other argument is a variable.", CheckMode: true, Traits: traits | spec.OnlyReads}))
	handlers[name] = func(_ context.Context, c *Call) (Outcome, error) { return run(c) }
}

// takeTextAsFalse makes a module read some flags as false where their value is no boolean, and not fail.
func takeTextAsFalse(name string, flags ...string) {
	run := handlers[name]
	handlers[name] = func(ctx context.Context, c *Call) (Outcome, error) {
		lenient := *c
		lenient.Args = c.Args.Clone()
		for _, flag := range flags {
			if v := c.Args.Value(flag); v != nil {
				on, _ := templating.Bool(v)
				lenient.Args.Set(flag, on)
			}
		}
		return run(ctx, &lenient)
	}
}

func init() {
	define("debug", "Print a message or the value of an expression.", spec.Prints, debug)
	define("assert", "Fail unless every condition is true.", spec.Guards, assert)
	define("fail", "Fail with a message.", spec.Guards, fail)
	define("include_vars", "Read variables from a file or a directory.", spec.LoadsVariables, includeVars)
	define("group_by", "Put the host in a group.", spec.ChangesInventory, groupBy)
	define("set_stats", "Keep figures for the end of the run.", 0, setStats)
	takeTextAsFalse("set_stats", "per_host", "aggregate")
	define("pause", "Wait for a time, or for the operator.", spec.RunsOnce|spec.Waits, pause)
	define("validate_argument_spec", "Check variables against an argument spec.", 0, validate)
	defineOpen[setFactOptions]("set_fact", "Set variables of the host.", spec.SetsNamedVariables, setFact)
	defineOpen[addHostOptions]("add_host", "Add a host to the inventory for the rest of the run.", spec.RunsOnce|spec.ChangesInventory, addHost)
}

// Has reports whether a module is one of this package's.
func Has(name string) bool { return handlers[name] != nil }

// Run runs a module. An error fails the task with its message.
func Run(ctx context.Context, c *Call) (Outcome, error) { return handlers[c.Module](ctx, c) }

// Unrendered names the argument that a module takes as expressions, if it has one.
func Unrendered(name string) string {
	switch name {
	case "debug":
		return "var"
	case "assert":
		return "that"
	}
	return ""
}

func entries(d *templating.Dict) spec.Dict {
	list := make(spec.Dict, 0, d.Len())
	for key, value := range d.All() {
		list = append(list, spec.Entry{Key: templating.Str(key), Value: value})
	}
	return list
}

func plain(v any) any {
	switch v := v.(type) {
	case nil, bool, string, json.Number, []any, spec.Dict:
		return v
	case int, float64:
		return json.Number(templating.Str(v))
	case *templating.Dict:
		return entries(v)
	}
	return templating.Str(v)
}
