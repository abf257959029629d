package foreign

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/module/external"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// found is what the operator's Ansible knows by a name.
type found struct {
	Name   string   // with its collection, after redirects; empty if there is none
	Path   string   // of the module
	Names  []string // those that led to it
	Action string   // the file of an action plugin that does more than run the module
	Why    string   // there is none
}

// Native finds one of playhead's own modules.
type Native func(name string) (playbook.Module, bool)

// Resolve finds a module in Ansible's order: in the task's collections, in library/ folders, among the native
// modules, and last in the operator's Ansible. Only that step starts Python.
func (b *Bridge) Resolve(name string, at *playbook.Node, native Native) (playbook.Module, error) {
	if !strings.Contains(name, ".") {
		name = b.qualify(name, at.Collections())
	}
	own, isNative := native(name)
	if short := strings.TrimPrefix(name, "ansible.legacy."); !strings.Contains(short, ".") {
		if path := b.local("action_plugins", config.ActionPlugins, short); path != "" {
			return own, refuseAction(name, path, at)
		}
		if path := b.local("library", config.Library, short); path != "" && (own.Hostless || action.Has(own.Name)) {
			b.notice(templating.Pos{}, path+" is not used: playhead's own "+own.Name+" has a half on the controller, and cannot be replaced")
		} else if path != "" {
			if isNative {
				short = "ansible.legacy." + short // so that nothing takes it for the native one
			}
			return b.adopt(&found{Name: short, Path: path}, at)
		}
	}
	if isNative && !b.handedOver(own, native) {
		return own, nil
	}
	f, err := b.find(name, at.Collections())
	switch {
	case errors.Is(err, errNoAnsible) && !isNative:
		return own, fmt.Errorf("%w: it is not one of playhead's own; if it is Ansible's or a collection's, %s", playbook.ErrNoModule, install)
	case err != nil:
		return own, fmt.Errorf("looking for the module '%s'%s: %w", name, usedBy(at), err)
	}
	if own, isNative = native(f.Name); isNative && !b.handedOver(own, native) {
		return own, nil
	}
	switch {
	case f.Action != "":
		return own, refuseAction(name, f.Action, at)
	case f.Path == "":
		return own, fmt.Errorf("%w: %s", playbook.ErrNoModule, f.Why)
	}
	return b.adopt(f, at)
}

// qualify gives a short name the first of the collections that has it, which would hide a native module.
func (b *Bridge) qualify(name string, collections []string) string {
	for _, collection := range collections {
		var roots []string
		for _, dir := range b.playbooks {
			roots = append(roots, filepath.Join(dir, "collections"))
		}
		for _, root := range append(roots, b.config.Paths(config.CollectionsPath, ":")...) {
			root = strings.TrimSuffix(filepath.Clean(root), "ansible_collections")
			for _, kind := range []string{"modules", "action"} {
				if _, err := os.Stat(filepath.Join(root, "ansible_collections", strings.Replace(collection, ".", "/", 1), "plugins", kind, name+".py")); err == nil {
					return collection + "." + name
				}
			}
		}
	}
	return name
}

// handedOver reports whether the operator wants Ansible's version of a native module.
func (b *Bridge) handedOver(own playbook.Module, native Native) bool {
	return slices.ContainsFunc(b.config.List(config.AnsibleModules), func(name string) bool {
		listed, ok := native(name)
		return ok && listed == own
	})
}

func (b *Bridge) find(name string, collections []string) (*found, error) {
	key := name + " " + strings.Join(collections, " ")
	b.mu.Lock()
	f := b.answers[key]
	b.mu.Unlock()
	if f != nil {
		return f, nil
	}
	if err := b.ask(b.run, request{Op: "module", Name: name, Collections: collections}, &f, nil); err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answers[key] = f
	return f, nil
}

func (b *Bridge) adopt(f *found, at *playbook.Node) (playbook.Module, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.modules[f.Name]
	if p == nil {
		var err error
		if p, err = b.read(f); err != nil {
			return playbook.Module{}, fmt.Errorf("the module '%s'%s cannot run: %w", f.Name, usedBy(at), err)
		}
		b.modules[f.Name] = p
	}
	p.names = append(slices.DeleteFunc(p.names, func(name string) bool { return slices.Contains(f.Names, name) }), f.Names...)
	return playbook.Module{Name: f.Name, Foreign: true}, nil
}

func (b *Bridge) program(m playbook.Module) *program {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.modules[m.Name]
}

// Describe says where a module comes from and what it needs.
func (b *Bridge) Describe(m playbook.Module) string {
	p := b.program(m)
	if p.style == external.Stdin {
		return m.Name + " is not native: it needs Ansible here and Python on the host (" + p.path + ")"
	}
	return m.Name + " is not native: the host runs a copy of " + p.path
}

func usedBy(at *playbook.Node) string {
	if at.Name == nil {
		return ""
	}
	return ", which the task '" + at.Title() + "' uses,"
}

func refuseAction(name, path string, at *playbook.Node) error {
	return &templating.Error{
		Msg:  "'" + name + "'" + usedBy(at) + " is an action plugin, and playhead runs none: " + path,
		Hint: "run this task with ansible-playbook, or write it with modules",
	}
}

// InGroup reports whether a module belongs to an action group, as module_defaults names one after "group/".
func (b *Bridge) InGroup(m playbook.Module, group string) (bool, error) {
	b.mu.Lock()
	members, known := b.groups[group]
	b.mu.Unlock()
	if !known {
		if err := b.ask(b.run, request{Op: "group", Name: group}, &members, nil); err != nil {
			return false, err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.groups[group] = members
	return slices.ContainsFunc(b.modules[m.Name].names, func(name string) bool { return slices.Contains(members, name) }), nil
}
