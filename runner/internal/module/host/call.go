// Package host is what a module uses on the machine that it changes: its call and result, tools,
// locks, accounts, file attributes and safe writes. Each is written once, here.
//
// A module is a struct of options (see package spec) and one function:
//
//	var ping = host.Define(spec.Spec{Name: "ping", Summary: "...", CheckMode: true},
//		func(c *host.Call, o *pingOptions) error {
//			c.Set("ping", o.Data)
//			return nil
//		})
//
// Many calls run at once in one process, so a module never changes the working directory, the
// environment or the umask.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

// Module is a declaration and the half of the module that runs on a host.
type Module struct {
	*spec.Declaration
	run func(*Call, spec.Dict) error
}

// Define makes a module. An error from run fails the task with that message, and keeps the
// fields that were set.
func Define[O any](s spec.Spec, run func(*Call, *O) error) *Module {
	return &Module{spec.Declare[O](s), func(c *Call, args spec.Dict) error {
		c.module = s.Name
		var options O
		decoder := spec.Decoder{Expand: c.ExpandPath, StrictNulls: true}
		err := decoder.Decode(s.Name, args, &options)
		c.secrets = append(c.secrets, decoder.Secrets...)
		if c.Check && !s.CheckMode { // Ansible skips it even if an argument is wrong
			return c.Skip(s.Name + " does not support check mode")
		}
		if err != nil {
			return err
		}
		return run(c, &options)
	}}
}

// Fields of a result that are for the controller, and not for the playbook.
const (
	// WouldTouchKey is in a probe's result if the module would do something that it does not report as a change.
	WouldTouchKey = "_playhead_would_touch"
	// AsideDiffKey holds the diff that Request.KeepDiff asks for.
	AsideDiffKey = "_playhead_diff"
)

// Call is one run of a module.
type Call struct {
	Context     context.Context
	Check, Diff bool
	Probe       bool        // in check mode, and not even a cache may be touched
	DiffAside   bool        // the diff is for the recording alone, and not worth a round trip
	AnyBytes    bool        // output need not be UTF-8
	InJob       bool        // it runs under async
	Files       []wire.File // what the controller offers; read them with Offered
	Controller  wire.Controller

	// Changed is reported unless the module fails. One that fails after a change that Ansible
	// reports calls Set("changed", true).
	Changed bool
	// Touched is for a change that is not reported as one, such as a package list that was fetched anew.
	// Check mode sets it where it would have been set.
	Touched bool
	// DiffIsList makes even a single diff a list, as the modules that copy a file give it.
	DiffIsList bool
	// Terse keeps the result from gaining the attributes of its path or dest.
	Terse bool

	module   string
	env      map[string]string
	root     string
	result   Fields
	diffs    []Diff
	warnings []string
	secrets  []string
	locks    map[fileID]bool
	names    map[string]string // of user and group ids
	cleanups []func()
	kept     keeper
}

// Run runs the module and returns its result. Only tests give a root: see Call.System.
func (m *Module) Run(ctx context.Context, req wire.Request, controller wire.Controller, root string) (result json.RawMessage, untouched bool) {
	c := &Call{
		Context: ctx, Check: req.Check || req.Probe, Probe: req.Probe, Diff: req.Diff, Files: req.Files, Controller: controller,
		InJob: req.Async > 0, env: req.Env, AnyBytes: req.AnyBytes, root: root,
		result: Fields{}, locks: map[fileID]bool{}, names: map[string]string{},
	}
	c.kept.amount = req.Keep
	traits := m.Traits()
	if req.Probe && !traits.Probeable() && !traits.Has(spec.RunsCommand) {
		return Fail(fmt.Errorf("%s cannot say what it would change without doing it", req.Module)), true
	}
	if req.KeepDiff && !req.Diff && traits.Has(spec.EditsFile|spec.WritesFile) {
		c.Diff, c.DiffAside = true, true
	}
	err := m.guarded(c, req.Args)
	if handed, ok := errors.AsType[handOver](err); ok {
		c.result = handed.fields()
		c.warnings = nil
		err = nil
	}
	if req.Probe && c.Touched {
		c.Set(WouldTouchKey, true)
	}
	result = c.withKept(c.finish(err))
	switch {
	case traits.Has(spec.Waits), traits.Has(spec.GathersFacts) && c.Touched:
		return result, false
	case traits.Has(spec.OnlyReads) || req.Probe:
		return result, true
	}
	unchanged := err == nil && !c.Changed && !c.Touched && c.result["changed"] == false
	return result, traits.Has(spec.CanPredict|spec.RunsCommand) && (unchanged || c.Check && !c.Touched)
}

func (m *Module) guarded(c *Call, encoded json.RawMessage) (err error) {
	defer func() {
		if crash := recover(); crash != nil {
			err = fmt.Errorf("playhead's %s module crashed, which is a bug in playhead: %v", m.Spec().Name, crash)
		}
		for _, cleanup := range c.cleanups {
			cleanup()
		}
	}()
	if !utf8.Valid(encoded) {
		return errors.New("an argument holds bytes that are not UTF-8; only the content of copy may")
	}
	var args spec.Dict
	if len(encoded) > 0 {
		value, err := spec.ParseJSON(encoded)
		if err != nil {
			return fmt.Errorf("reading the arguments: %w", err)
		}
		var isDict bool
		if args, isDict = value.(spec.Dict); !isDict && value != nil {
			return errors.New("the arguments are not a dictionary")
		}
	}
	return m.run(c, args)
}

// Delegate runs another module as this call. defaults is those of its module_defaults that args lacks, or else the text of the
// error in them.
func (c *Call) Delegate(to *Module, args spec.Dict, defaults any) error {
	if problem, failed := defaults.(string); failed {
		return errors.New(problem)
	}
	more, _ := defaults.(spec.Dict)
	return to.run(c, slices.Concat(more, args))
}

// System returns where one of the system's own files is, such as /etc/passwd. Tests move them
// all under a directory of their own.
func (c *Call) System(path string) string {
	if c.root == "" {
		return path
	}
	return filepath.Join(c.root, path)
}

// Fail returns the result of a request that reached no module.
func Fail(err error) json.RawMessage { return (&Call{result: Fields{}}).finish(err) }
