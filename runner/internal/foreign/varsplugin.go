package foreign

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"playhead/inventory"
	"playhead/runner/internal/config"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

// VarsPlugins lists what supplies variables for hosts and groups.
func (b *Bridge) VarsPlugins() ([]inventory.VarsPlugin, error) { return b.own().varsPlugins() }

func (b *Bridge) listVarsPlugins(files []string) ([]inventory.VarsPlugin, error) {
	enabled := b.Config.List(config.VarsEnabled)
	others := slices.DeleteFunc(slices.Clone(enabled), func(name string) bool { return fqcn.Short(name) == "host_group_vars" })
	plugins := []inventory.VarsPlugin{}
	if len(files) == 0 && len(others) == 0 {
		if len(enabled) > 0 {
			plugins = append(plugins, inventory.VarsPlugin{SourcesOnly: b.Config.Text(config.VarsStage) == "inventory"})
		}
		return plugins, nil
	}
	var listed []struct {
		Name          string
		Native, Early bool
	}
	if err := b.ask(b.run, request{Op: "vars plugins"}, &listed, listener{}); err != nil {
		return nil, fmt.Errorf("the vars plugins (%s) cannot be loaded: %w", strings.Join(slices.Concat(files, others), ", "), err)
	}
	for _, found := range listed {
		plugin := inventory.VarsPlugin{Name: found.Name, SourcesOnly: found.Early}
		if found.Native {
			plugin.SourcesOnly = b.Config.Text(config.VarsStage) == "inventory"
		} else {
			plugin.Read = func(directory string, of inventory.Entity) (*templating.Dict, error) {
				return b.readVars(found.Name, directory, of)
			}
		}
		plugins = append(plugins, plugin)
	}
	return plugins, nil
}

type varsKey struct{ plugin, directory, entity string }

// readVars asks a plugin once in a run about each directory and entity.
func (b *Bridge) readVars(plugin, directory string, of inventory.Entity) (*templating.Dict, error) {
	reader := variables{env: &templating.Env{Vault: b.Vault}}
	own, _ := reader.opened(of.Vars) // a plugin that needs a vault value which is shut fails for want of it
	key := varsKey{plugin, directory, encode([]any{of.Name, of.IsGroup, own, vars.Strings(of.Groups)})}
	read, _ := b.varsRead.LoadOrStore(key, sync.OnceValues(func() (*templating.Dict, error) {
		var result string
		err := b.ask(b.run, request{Op: "vars", Name: plugin, Path: directory, Arguments: key.entity}, &result, listener{answer: reader.answer})
		if err != nil {
			return nil, fmt.Errorf("the vars plugin '%s' failed for %s: %w", plugin, of.Name, err)
		}
		return decoder{source: plugin, vault: b.Vault}.dict(result)
	}))
	return read.(func() (*templating.Dict, error))()
}
