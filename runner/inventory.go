package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/inventory"
	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
)

func (r *Run) readInventory() error {
	e := r.engine
	sources := slices.Clone(r.options.Inventory)
	if sources == nil && r.options.KnownHosts == "" {
		sources = e.Config.Paths(config.Inventory, ",")
		if !e.Config.IsSet(config.Inventory) {
			sources = slices.DeleteFunc(sources, func(path string) bool { _, err := os.Stat(path); return err != nil })
		}
	}
	for i, source := range sources {
		if !strings.Contains(source, ",") {
			sources[i], _ = filepath.Abs(playbook.ExpandHome(source))
		}
	}
	e.LoadInventory = func() (*inventory.Inventory, error) { return inventory.Load(sources, r.inventoryOptions()) }
	inv, err := e.LoadInventory()
	if err != nil {
		return unparsed(err)
	}
	e.Store.SetInventory(inv)
	if e.Limit, err = expandLimit(r.options.Limit); err != nil {
		return err
	}
	e.Store.Magic = r.magic(sources)

	all, _ := inv.Groups().Get("all")
	switch limited, err := e.Match("all"); {
	case err != nil:
		return err
	case len(playbook.List(all)) == 0 && e.Config.Flag(config.UnparsedFails):
		return errors.New("no inventory could be read, and unparsed_is_failed is set")
	case len(playbook.List(all)) == 0:
		if !e.Config.Flag(config.LocalhostWarning) && !e.Config.Flag(config.UnparsedWarning) {
			break
		}
		r.stream.Warn("the inventory is empty, so there is only localhost, which 'all' does not match; name an inventory with -i")
	case len(limited) == 0 && !vars.IsLoopback(e.Limit):
		return fmt.Errorf("--limit %s leaves none of the inventory's hosts", r.options.Limit)
	}
	return nil
}

func (r *Run) inventoryOptions() inventory.Options {
	e := r.engine
	// A list that was set to nothing is not the default.
	list := func(name config.Name) []string { return append([]string{}, e.Config.List(name)...) }
	return inventory.Options{
		Context: e.Env.Context, Reader: e.Env.Reader(), Warn: r.stream.Warn, Mismatch: r.mismatch, Merge: e.Store.Merge,
		Python:  r.python(),
		Formats: list(config.InventoryPlugins), IgnoredEndings: list(config.IgnoredEndings), IgnoredPatterns: list(config.IgnoredPatterns),
		YAMLEndings: list(config.YAMLInventoryEndings), VarsEndings: list(config.YAMLEndings), Precedence: list(config.Precedence),
		Strict: e.Config.Flag(config.AnyUnparsedFails), QuietScripts: !e.Config.Flag(config.ScriptComplaints),
		SafeNames: slices.Contains([]string{"always", "silently"}, e.Config.Text(config.GroupNames)),
		Plugin:    r.listInventory, VarsPlugins: r.foreign.VarsPlugins, Replaces: e.Store.Inventory(),
	}
}

func (r *Run) mismatch(message string) error {
	switch r.engine.Config.Text(config.PatternMismatch) {
	case "error":
		return errors.New(message)
	case "warning":
		r.stream.Warn(message)
	}
	return nil
}

// expandLimit replaces each @FILE by the hosts that it lists.
func expandLimit(limit string) (string, error) {
	if !strings.Contains(limit, "@") {
		return limit, nil
	}
	parts := strings.Split(limit, ",")
	for i, part := range parts {
		if path, ok := strings.CutPrefix(strings.TrimSpace(part), "@"); ok {
			text, err := os.ReadFile(path)
			if err != nil {
				return "", fmt.Errorf("cannot read the hosts for --limit: %w", err)
			}
			parts[i] = strings.Join(strings.Fields(strings.TrimPrefix(string(text), "\ufeff")), ",")
		}
	}
	return strings.Join(parts, ",") + ",", nil
}
