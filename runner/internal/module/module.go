// Package module is the table of modules: their declarations, and the halves that run on a host.
// The families live in sub-packages, on top of spec (options) and host (shared behaviour).
// The agent links it, so it imports neither templating nor transport.
package module

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/module/accounts"
	"playhead/runner/internal/module/archive"
	"playhead/runner/internal/module/commands"
	"playhead/runner/internal/module/external"
	"playhead/runner/internal/module/facts"
	"playhead/runner/internal/module/files"
	"playhead/runner/internal/module/git"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/network"
	"playhead/runner/internal/module/packages"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/module/rsync"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/module/system"
	"playhead/runner/internal/module/terminal"
	"playhead/runner/internal/module/text"
	"playhead/runner/internal/wire"
)

var families = [][]*host.Module{
	accounts.Modules,
	archive.Modules,
	commands.Modules,
	facts.Modules,
	files.Modules,
	git.Modules,
	network.Modules,
	packages.Modules,
	rsync.Modules,
	system.Modules,
	text.Modules,
}

type (
	// Spec declares a module.
	Spec = spec.Spec
	// Option is one argument of a module.
	Option = spec.Option
)

var onHost = sync.OnceValue(func() map[string]*host.Module {
	byName := map[string]*host.Module{}
	for _, m := range slices.Concat(families...) {
		for _, name := range m.Names() {
			byName[name] = m
		}
	}
	return byName
})

// internal has the modules that no playbook can name.
var internal = map[string]*host.Module{
	external.Name: external.Module, terminal.Name: terminal.Module, restore.Name: restore.Module, restore.LookName: restore.Look,
}

var onController = map[string]*spec.Declaration{}

// Register makes a module that runs on the controller known to Lookup and All. Call it only
// while packages are being initialised.
func Register(d *spec.Declaration) {
	for _, name := range d.Names() {
		onController[name] = d
	}
}

// Run runs a module on this machine and returns its result, which reports any failure. untouched
// means that it is known to have changed nothing anywhere. Many may run at once.
func Run(ctx context.Context, req wire.Request, c wire.Controller) (result json.RawMessage, untouched bool) {
	m := cmp.Or(onHost()[req.Module], internal[req.Module])
	if m == nil {
		return host.Fail(fmt.Errorf("the agent has no module named %q", req.Module)), true
	}
	return m.Run(ctx, req, c, "")
}

// Lookup finds a module by its short name, an alias, or either with its collection.
func Lookup(name string) (*Spec, bool) {
	dot := strings.LastIndexByte(name, '.') + 1
	collection, short := name[:dot], name[dot:]
	d := onController[short]
	if m := onHost()[short]; d == nil && m != nil {
		d = m.Declaration
	}
	if d == nil {
		return nil, false
	}
	s := d.Spec()
	// Ansible redirects the builtin names of modules that have moved to a collection.
	if collection != "" && collection != "ansible.builtin." && collection != "ansible.legacy." && collection+s.Name != s.FullName {
		return nil, false
	}
	return s, true
}

// All returns every module, by name.
func All() []*Spec {
	var specs []*Spec
	for _, d := range onController {
		specs = append(specs, d.Spec())
	}
	for name, m := range onHost() {
		if onController[name] == nil {
			specs = append(specs, m.Spec())
		}
	}
	slices.SortFunc(specs, func(a, b *Spec) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(specs)
}

// TraitsOf returns the traits of a native module, by its short name. Any other module has none.
func TraitsOf(name string) spec.Traits {
	s, ok := Lookup(name)
	if !ok {
		return 0
	}
	return s.Traits
}

// NeedsFullAgent reports whether a request may use what the lean agent is built without.
func NeedsFullAgent(req wire.Request) bool {
	m := onHost()[req.Module]
	switch {
	case m == nil:
		return false
	case m.Traits().Has(spec.SpeaksHTTP):
		return true
	case m.Traits().Has(spec.MayDownload) && bytes.Contains(req.Args, []byte("://")):
		return true
	}
	return bytes.Contains(req.Args, []byte(`"encoding":`))
}
