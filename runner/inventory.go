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
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/bom"
	"playhead/runner/lib/bounded"
	"playhead/runner/lib/tilde"
)

// inventorySources gives those of -i or else of the configuration, with absolute paths.
func (r *Run) inventorySources() []string {
	sources := slices.Clone(r.options.Inventory)
	if sources == nil && r.options.KnownHosts == "" {
		sources = r.config.Paths(config.Inventory, ",")
		if !r.config.IsSet(config.Inventory) {
			sources = slices.DeleteFunc(sources, func(path string) bool { _, err := os.Stat(path); return err != nil })
		}
	}
	for i, source := range sources {
		if !strings.Contains(source, ",") {
			sources[i], _ = filepath.Abs(tilde.Expand(source))
		}
	}
	return sources
}

func (r *Run) readInventory() error {
	r.sources = r.inventorySources()
	err := r.resetInventory()
	if err != nil {
		return err
	}
	if r.selection.Limit, err = expandLimit(r.options.Limit); err != nil {
		return err
	}
	r.store.Magic = r.magic(r.sources)

	inv := r.store.Inventory()
	isEmpty := len(playbook.List(inv.Groups().Value("all"))) == 0
	switch limited, err := outline.Match(inv, "all", r.selection.Limit); {
	case err != nil:
		return err
	case isEmpty && r.config.Flag(config.UnparsedFails):
		return errors.New("no inventory could be read, and unparsed_is_failed is set")
	case isEmpty:
		if !r.config.Flag(config.LocalhostWarning) && !r.config.Flag(config.UnparsedWarning) {
			break
		}
		r.stream.Warn("the inventory is empty, so there is only localhost, which 'all' does not match; name an inventory with -i")
	case len(limited) == 0 && !vars.IsLoopback(r.selection.Limit):
		return fmt.Errorf("--limit %s leaves none of the inventory's hosts", r.options.Limit)
	}
	return nil
}

// resetInventory gives the run the inventory that its sources have, without what any task has added.
func (r *Run) resetInventory() error {
	inv, err := r.loadInventory(nil)
	if err != nil {
		return unparsed(err)
	}
	r.firstInventory = inv
	r.store.SetInventory(inv)
	return nil
}

func (r *Run) loadInventory(replaces *inventory.Inventory) (*inventory.Inventory, error) {
	return inventory.Load(r.sources, r.inventoryOptions(replaces))
}

// refreshInventory does the work of meta: refresh_inventory.
func (r *Run) refreshInventory(play *outline.Play) error {
	if r.options.Plan {
		r.store.MarkUnknown("groups", "refresh_inventory")
		return nil
	}
	inv, err := r.loadInventory(r.store.Inventory())
	if err != nil {
		return err
	}
	if err := inv.AddVarsDir(play.Written.Dir); err != nil {
		return err
	}
	r.ledger.ReplaceInventory(inv)
	return nil
}

func (r *Run) inventoryOptions(replaces *inventory.Inventory) inventory.Options {
	// A list that was set to nothing is not the default.
	list := func(name config.Name) []string { return append([]string{}, r.config.List(name)...) }
	return inventory.Options{
		Context: r.env.Context, Reader: r.env.Reader(), Warn: r.stream.Warn, Mismatch: r.mismatch, Merge: r.store.Merge,
		Python:  r.python(),
		Formats: list(config.InventoryPlugins), IgnoredEndings: list(config.IgnoredEndings), IgnoredPatterns: list(config.IgnoredPatterns),
		YAMLEndings: list(config.YAMLInventoryEndings), VarsEndings: list(config.YAMLEndings), Precedence: list(config.Precedence),
		Strict: r.config.Flag(config.AnyUnparsedFails), QuietScripts: !r.config.Flag(config.ScriptStderr),
		SafeNames: slices.Contains([]string{"always", "silently"}, r.config.Text(config.GroupNames)),
		Plugin:    r.listInventory, VarsPlugins: r.foreign.VarsPlugins, Replaces: replaces,
	}
}

func (r *Run) mismatch(message string) error {
	switch r.config.Text(config.PatternMismatch) {
	case "error":
		return errors.New(message)
	case "warning":
		r.stream.Warn(message)
	}
	return nil
}

// matchLimit gives the hosts that a --limit chooses.
func matchLimit(limit string, match func(pattern string) ([]string, error)) (map[string]bool, error) {
	pattern, err := expandLimit(limit)
	if err != nil {
		return nil, err
	}
	matched, err := match(pattern)
	chosen := map[string]bool{}
	for _, host := range matched {
		chosen[host] = true
	}
	return chosen, err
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
			if parts[i], err = patternsByLine(path, bom.Trim(string(text))); err != nil {
				return "", err
			}
		}
	}
	return strings.Join(parts, ",") + ",", nil
}

// patternsByLine joins the lines of a file for --limit. As in Ansible, each line is one pattern, so a comment names no host.
func patternsByLine(path, text string) (string, error) {
	var patterns []string
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			continue
		}
		if strings.Contains(line, ",") {
			return "", fmt.Errorf("%s:%d: a file for --limit takes no commas: put each host on a line of its own", path, i+1)
		}
		patterns = append(patterns, line)
	}
	return strings.Join(patterns, ","), nil
}
