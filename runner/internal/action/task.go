// Package action is the controller's half of a module: it finds and renders local files, keeps the
// modules that need no host, and hands the rest to the agent.
package action

import (
	"context"

	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
	"playhead/templating"
)

// Task is one module call for one host and loop item, with its arguments rendered and its route decided.
type Task struct {
	Module string           // the short name
	Args   *templating.Dict // a free-form argument is under "_raw_params"
	Host   string           // the host that the task is for, even when it is delegated

	Check, Diff bool
	Env         map[string]string
	Async       int  // seconds; 0 for an ordinary task
	KeepDiff    bool // a changed file's diff is wanted even without Diff, under host.AsideDiffKey
	Keep        wire.Keep
	Python      string // the machine's ansible_python_interpreter, for a module that takes it
	AnyBytes    bool   // module_strict_utf8_response is off

	Vars    templating.Scope
	Templar *templating.Env // its SearchPath also finds the task's files
	Link    transport.Link  // the machine that the route names
	Output  func(stream string, text []byte)

	// MachineVars is the variables of the machine that Link reaches: the delegate's, if there is one.
	MachineVars templating.Scope

	// BackEndDefaults has, for package and service, the module_defaults of each module that they may choose, or why there are none.
	BackEndDefaults *templating.Dict

	// Kept is set once a native module has answered a task that has Keep.
	Kept *wire.Kept

	// Foreign runs a task whose Module is one of Ansible's own, for the tools that no native module drives.
	Foreign func(context.Context, *Task) (*templating.Dict, error)

	// These are for synchronize, which works between two machines.
	Delegated bool
	Own       func() (transport.Endpoint, error) // the way to Host itself, whatever the delegate
	Pool      *transport.Pool

	unrendered bool // see BuildAhead
}
