package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/module/external"
	"playhead/runner/internal/playbook"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// found is what the operator's Ansible knows by a name.
type found struct {
	Name       string   // with its collection, after redirects; empty if there is none
	Path       string   // of the module
	Names      []string // those that led to it
	Action     string   // an action plugin that does more than run the module
	ActionPath string   `json:"action_path"`
	Why        string   // there is none
}

// Native finds one of playhead's own modules.
type Native func(name string) (playbook.Module, bool)

// Resolve finds a module in Ansible's order: in the task's collections, among the playbook's own plugins, among the
// native modules, and last in the operator's Ansible. Only that step starts Python.
func (b *Bridge) Resolve(name string, at *playbook.Node) (playbook.Module, error) {
	if err := b.refusal(name); err != nil {
		return playbook.Module{}, err
	}
	if !strings.Contains(name, ".") {
		name = b.qualify(name, at.Collections())
	}
	own, isNative := b.Native(name)
	if short := strings.TrimPrefix(name, "ansible.legacy."); !strings.Contains(short, ".") {
		f := &found{Name: short, Path: b.own().file("module", short), Action: short, ActionPath: b.own().file("action", short)}
		if isNative {
			f.Name = "ansible.legacy." + short // so that nothing takes it for the native one
		}
		// Ansible's actions, such as debug's, decide for themselves whether a module of their name runs.
		if f.ActionPath != "" || f.Path != "" && !own.Hostless && !action.Has(own.Name) && reliesOn[own.Name] == "" {
			return b.register(f, at)
		}
	}
	if isNative && b.replacedWithin(own.Name) {
		return b.register(&found{Name: "ansible.builtin." + own.Name, Action: "ansible.builtin." + own.Name, ActionPath: "Ansible's " + own.Name}, at)
	}
	if isNative && !b.handedOver(own) {
		return own, nil
	}
	f, err := b.find(name, at.Collections())
	switch {
	case errors.Is(err, errNoAnsible) && !isNative:
		return own, fmt.Errorf("%w: it is not one of playhead's own; if it is Ansible's or a collection's, %s", playbook.ErrNoModule, install)
	case err != nil:
		return own, fmt.Errorf("looking for the module '%s'%s: %w", name, usedBy(at), err)
	}
	if own, isNative = b.Native(f.Name); isNative && !b.handedOver(own) {
		return own, nil
	}
	if f.Path == "" && f.ActionPath == "" {
		return own, fmt.Errorf("%w: %s", playbook.ErrNoModule, f.Why)
	}
	return b.register(f, at)
}

// refusal is what keeps a playbook that names a module from running at all.
func (b *Bridge) refusal(name string) error {
	rejected, err := b.rejected()
	if slices.Contains(rejected, fqcn.Short(name)) {
		return fmt.Errorf("the module '%s' is in the module_rejectlist of plugin_filters_cfg", name)
	}
	return cmp.Or(err, b.own().checkShadows())
}

func (b *Bridge) readRejected() (names []string, err error) {
	document, err := templating.Reader{}.Load(cmp.Or(b.Config.Path(config.ModuleFilters), "/etc/ansible/plugin_filters.yml"))
	if errors.Is(err, fs.ErrNotExist) && !b.Config.IsSet(config.ModuleFilters) {
		return nil, nil
	}
	filters, _ := document.(*templating.Dict)
	return slices.Concat(playbook.Texts(filters.Value("module_rejectlist")), playbook.Texts(filters.Value("module_blacklist"))), err
}

// PythonCollections returns the directory of collections that were installed with Ansible, if it is to be searched.
func (b *Bridge) PythonCollections() string {
	if !b.Config.Flag(config.ScanPythonPath) {
		return ""
	}
	return b.Installation().Packages
}

// qualify gives a short name the first of the collections that has it, which would hide a native module.
func (b *Bridge) qualify(name string, collections []string) string {
	for _, collection := range collections {
		var roots []string
		for _, dir := range b.playbookDirs {
			roots = append(roots, filepath.Join(dir, "collections"))
		}
		for _, root := range append(roots, b.Config.Paths(config.CollectionsPath, ":")...) {
			for _, kind := range []string{"modules", "action"} {
				if _, err := os.Stat(filepath.Join(playbook.CollectionDir(root, collection), "plugins", kind, name+".py")); err == nil {
					return collection + "." + name
				}
			}
		}
	}
	return name
}

// handedOver reports whether the operator wants Ansible's version of a native module.
func (b *Bridge) handedOver(own playbook.Module) bool {
	return slices.ContainsFunc(b.Config.List(config.AnsibleModules), func(name string) bool {
		listed, ok := b.Native(name)
		return ok && listed.Name == own.Name && !own.Hostless
	})
}

func (b *Bridge) find(name string, collections []string) (*found, error) {
	return cached(&b.answers, name+" "+strings.Join(collections, " "), func() (*found, error) {
		r := request{Op: "module", Name: name, Collections: collections}
		return remember(b, r, b.warn, func(l listener) (*found, []string, error) {
			var reply struct {
				found
				Sources []string
			}
			err := b.ask(b.run, r, &reply, l)
			return &reply.found, reply.Sources, err
		})
	})
}

// register makes a module known under its name. One that cannot run here still loads, since its task may be skipped.
func (b *Bridge) register(f *found, at *playbook.Node) (playbook.Module, error) {
	var p *program
	var err error
	if f.ActionPath != "" {
		p = &program{path: f.ActionPath, action: f.Action}
		if _, err := findTool(configTool); err != nil {
			p.unfit = fmt.Errorf("it is an action plugin, and %w", err)
		}
	} else if p, err = b.module(f); err != nil {
		return playbook.Module{}, fmt.Errorf("the module '%s'%s cannot run: %w", f.Name, usedBy(at), err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.modules[f.Name] == nil {
		b.modules[f.Name] = p
	}
	p = b.modules[f.Name]
	p.names = append(slices.DeleteFunc(p.names, func(name string) bool { return slices.Contains(f.Names, name) }), f.Names...)
	return playbook.Module{Name: f.Name, Foreign: true}, nil
}

// ansiblesModule finds a module alone, without any action plugin that it has.
func (b *Bridge) ansiblesModule(name string, collections []string) (*program, error) {
	f, err := b.find(name, collections)
	if err != nil {
		return nil, fmt.Errorf("the module '%s' is not native, and %w", name, err)
	} else if f.Path == "" {
		return nil, fmt.Errorf("there is no module named '%s': %s", name, f.Why)
	}
	return b.module(f)
}

// module reads a module's file once.
func (b *Bridge) module(f *found) (p *program, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p = b.programs[f.Path]; p != nil {
		return p, nil
	}
	if p, err = b.read(f); err == nil {
		b.programs[f.Path] = p
	}
	return p, err
}

func (b *Bridge) program(m playbook.Module) *program {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.modules[m.Name]
}

// Describe says where a module comes from and what it needs.
func (b *Bridge) Describe(m playbook.Module) string {
	p := b.program(m)
	if p.action != "" {
		return m.Name + " is an action plugin: it needs Ansible here (" + p.path + ")"
	}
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

// InGroup reports whether a module belongs to an action group, as module_defaults names one after "group/".
func (b *Bridge) InGroup(m playbook.Module, group string) (bool, error) {
	members, err := cached(&b.groups, group, func() (members []string, err error) {
		err = b.ask(b.run, request{Op: "group", Name: group}, &members, listener{})
		if errors.Is(err, errNoAnsible) && !m.Foreign {
			return nil, nil
		}
		return members, err
	})
	if err != nil {
		return false, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	names := []string{"ansible.builtin." + m.Name}
	if m.Foreign {
		names = b.modules[m.Name].names
	}
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(members, name) }), nil
}
