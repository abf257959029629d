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
	"playhead/runner/lib/bom"
	"playhead/runner/lib/bounded"
	"playhead/runner/lib/tilde"
)

func (r *Run) readInventory() error {
	p := r.project
	sources := slices.Clone(r.options.Inventory)
	if sources == nil && r.options.KnownHosts == "" {
		sources = p.Config.Paths(config.Inventory, ",")
		if !p.Config.IsSet(config.Inventory) {
			sources = slices.DeleteFunc(sources, func(path string) bool { _, err := os.Stat(path); return err != nil })
		}
	}
	for i, source := range sources {
		if !strings.Contains(source, ",") {
			sources[i], _ = filepath.Abs(tilde.Expand(source))
		}
	}
	p.LoadInventory = func(replaces *inventory.Inventory) (*inventory.Inventory, error) {
		return inventory.Load(sources, r.inventoryOptions(replaces))
	}
	inv, err := p.LoadInventory(nil)
	if err != nil {
		return unparsed(err)
	}
	p.Store.SetInventory(inv)
	if p.Limit, err = expandLimit(r.options.Limit); err != nil {
		return err
	}
	p.Store.Magic = r.magic(sources)

	all, _ := inv.Groups().Get("all")
	switch limited, err := p.Match("all"); {
	case err != nil:
		return err
	case len(playbook.List(all)) == 0 && p.Config.Flag(config.UnparsedFails):
		return errors.New("no inventory could be read, and unparsed_is_failed is set")
	case len(playbook.List(all)) == 0:
		if !p.Config.Flag(config.LocalhostWarning) && !p.Config.Flag(config.UnparsedWarning) {
			break
		}
		r.stream.Warn("the inventory is empty, so there is only localhost, which 'all' does not match; name an inventory with -i")
	case len(limited) == 0 && !vars.IsLoopback(p.Limit):
		return fmt.Errorf("--limit %s leaves none of the inventory's hosts", r.options.Limit)
	}
	return nil
}

func (r *Run) inventoryOptions(replaces *inventory.Inventory) inventory.Options {
	p := r.project
	// A list that was set to nothing is not the default.
	list := func(name config.Name) []string { return append([]string{}, p.Config.List(name)...) }
	return inventory.Options{
		Context: p.Env.Context, Reader: p.Env.Reader(), Warn: r.stream.Warn, Mismatch: r.mismatch, Merge: p.Store.Merge,
		Python:  r.python(),
		Formats: list(config.InventoryPlugins), IgnoredEndings: list(config.IgnoredEndings), IgnoredPatterns: list(config.IgnoredPatterns),
		YAMLEndings: list(config.YAMLInventoryEndings), VarsEndings: list(config.YAMLEndings), Precedence: list(config.Precedence),
		Strict: p.Config.Flag(config.AnyUnparsedFails), QuietScripts: !p.Config.Flag(config.ScriptComplaints),
		SafeNames: slices.Contains([]string{"always", "silently"}, p.Config.Text(config.GroupNames)),
		Plugin:    r.listInventory, VarsPlugins: r.foreign.VarsPlugins, Replaces: replaces,
	}
}

func (r *Run) mismatch(message string) error {
	switch r.project.Config.Text(config.PatternMismatch) {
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
			text, err := bounded.ReadFile(path)
			if err != nil {
				return "", fmt.Errorf("cannot read the hosts for --limit: %w", err)
			}
			parts[i] = strings.Join(strings.Fields(bom.Trim(string(text))), ",")
		}
	}
	return strings.Join(parts, ",") + ",", nil
}
