package runner

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/view"
	"playhead/runner/lib/bounded"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

// Hosts is an inventory to look through. Its values are as they are written: nothing is rendered, and secrets are masked.
type Hosts struct {
	Groups   []Group // all first, and none that is empty
	Warnings []string
	// Partial says that a plugin or a password that a run would use was left out.
	Partial bool
	// AskedForVault says that a run will need --ask-vault-pass.
	AskedForVault bool

	run       *Run
	inventory *inventory.Inventory
	encrypted sync.Map // a file's path → bool
}

// Group is a group's name and all its hosts, with those of its children.
type Group struct {
	Name  string
	Hosts []string
}

// ErrProgram says that an inventory was not read, because that runs a program.
var ErrProgram = inventory.ErrProgram

// ReadHosts reads an inventory with the group_vars and host_vars of the working directory. With a nil ask it runs no
// script, plugin or password program. Otherwise it reads all as a run would, and ask gets the passwords, also for a vault
// that has none configured.
func ReadHosts(ctx context.Context, sources []string, ask func(question string) (string, error)) (*Hosts, error) {
	o := Options{Inventory: sources, Transient: Transient{Plan: true, Passwords: &Passwords{}}}
	hosts, err := readHosts(ctx, o, ask)
	locked := err
	if err == nil && ask != nil && len(hosts.Groups) > 0 {
		locked = hosts.inventory.Verify(hosts.Groups[0].Hosts...)
	}
	if ask == nil || !errors.Is(locked, templating.ErrVault) {
		return hosts, err
	}
	o.AskVaultPassword = true
	if opened, err := readHosts(ctx, o, ask); err == nil {
		opened.AskedForVault = true
		return opened, nil
	}
	return hosts, err
}

func readHosts(ctx context.Context, o Options, ask func(question string) (string, error)) (*Hosts, error) {
	r, err := newRun(ctx, o)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, r.release)
	hosts := &Hosts{run: r}
	options, ids := r.inventoryOptions(nil), vaultIDs(r.config, r.options)
	var warnings sync.Mutex
	var warned []string
	options.Warn = func(message string) {
		warnings.Lock()
		defer warnings.Unlock()
		warned = append(warned, r.stream.Hide(message))
	}
	if ask == nil {
		options.NoPrograms, options.VarsPlugins = true, nil
		plain := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !isPlainFile(id[strings.IndexByte(id, '@')+1:]) })
		hosts.Partial = len(plain) < len(ids) || r.mayHaveVarsPlugins()
		ids = plain
	}
	if err := r.addVaultPasswords(ids, ask); err != nil {
		return nil, err
	}
	if hosts.inventory, err = inventory.Load(r.inventorySources(), options); err != nil {
		return nil, err
	}
	if err := hosts.inventory.AddVarsDir("."); err != nil {
		options.Warn(err.Error())
	}
	for name, members := range hosts.inventory.Groups().All() {
		if names := playbook.Texts(members); names != nil {
			hosts.Groups = append(hosts.Groups, Group{Name: templating.Str(name), Hosts: names})
		}
	}
	warnings.Lock()
	defer warnings.Unlock()
	hosts.Warnings = slices.Clone(warned)
	return hosts, nil
}

// mayHaveVarsPlugins goes by where they could be, since listing them loads them.
func (r *Run) mayHaveVarsPlugins() bool {
	_, err := os.Stat("vars_plugins")
	return err == nil || r.config.IsSet(config.VarsPlugins) || r.config.IsSet(config.VarsEnabled)
}

// isPlainFile is false for a program, a prompt, and whatever reading might wait for.
func isPlainFile(source string) bool {
	info, err := os.Stat(tilde.Expand(source))
	return source != prompt && filepath.Base(source) != "-" && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0
}

// OfHost lists each of a host's variables by name, with all its definitions, the winner first.
func (h *Hosts) OfHost(name string) ([][]event.Variable, error) {
	layers, err := h.inventory.Layers(name)
	return h.definitions(layers), err
}

// OfGroup is OfHost for what is given to the group itself.
func (h *Hosts) OfGroup(name string) [][]event.Variable {
	return h.definitions(h.inventory.GroupLayers(name))
}

func (h *Hosts) definitions(layers []inventory.Layer) (all [][]event.Variable) {
	stream := h.run.stream
	byName := map[string][]event.Variable{}
	for _, layer := range slices.Backward(layers) {
		names, values := view.Entries(&stream.Secrets, layer.Vars)
		for i, key := range layer.Vars.Keys() {
			pos := layer.Vars.KeyPos(key)
			v := event.Variable{Name: names[i], Origin: layer.Origin, Pos: stream.Place(pos), Value: view.Brief(&stream.Secrets, values[i], view.OneLine)}
			if h.isEncrypted(pos.File) {
				v.Value = emit.Mask
			}
			byName[v.Name] = append(byName[v.Name], v)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all
}

// isEncrypted reports whether a whole file is a vault, all of whose values are secrets, however short.
func (h *Hosts) isEncrypted(path string) bool {
	known, isKnown := h.encrypted.Load(path)
	if !isKnown {
		text, _ := bounded.ReadFile(path) // a script's output is no file
		known = templating.IsVaulted(text)
		h.encrypted.Store(path, known)
	}
	return known.(bool)
}
