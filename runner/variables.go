package runner

import (
	"fmt"
	"path/filepath"
	"strings"

	"playhead/runner/internal/config"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// magic is the variables that describe the whole run.
func (r *Run) magic(sources []string) *templating.Dict {
	e := r.engine
	magic := templating.DictOf(
		"ansible_check_mode", e.Check, "ansible_diff_mode", e.Config.Flag(config.Diff),
		"ansible_forks", e.Config.Number(config.Forks), "ansible_verbosity", e.Config.Number(config.Verbosity),
		"ansible_run_tags", vars.Strings(e.Tags), "ansible_skip_tags", vars.Strings(e.SkipTags),
		"ansible_inventory_sources", vars.Strings(sources), "ansible_playbook_python", "/usr/bin/python3", "ansible_config_file", nil,
		"ansible_version", templating.DictOf("string", "2.20.3", "full", "2.20.3", "major", 2, "minor", 20, "revision", 3),
	)
	if e.Config.File != "" {
		magic.Set("ansible_config_file", e.Config.File)
	}
	if r.options.Limit != "" {
		magic.Set("ansible_limit", r.options.Limit)
	}
	if managed := e.Config.Text(config.Managed); managed != "" {
		e.Store.Defaults = []vars.Layer{{Origin: "ansible.cfg", Vars: templating.DictOf("ansible_managed", templating.Trust(managed, templating.Pos{File: e.Config.File}))}}
	}
	return magic
}

func (r *Run) readExtraVars() error {
	e := r.engine
	for _, given := range r.options.ExtraVars {
		var v any
		var err error
		switch path, isFile := strings.CutPrefix(given, "@"); {
		case isFile:
			path, _ = filepath.Abs(playbook.ExpandHome(path))
			v, err = templating.LoadYAML(path, e.Env.Vault)
		case strings.HasPrefix(given, "{") || strings.HasPrefix(given, "["):
			v, err = templating.ParseYAML([]byte(given), "", e.Env.Vault)
		case strings.HasPrefix(given, "/") || strings.HasPrefix(given, "."):
			err = fmt.Errorf("a file needs an @ before it, as in -e @%s", given)
		default:
			v, err = playbook.Pairs(templating.Trust(given, templating.Pos{}), false)
		}
		if err != nil {
			return unparsed(fmt.Errorf("-e: %w", err))
		}
		extra, ok := v.(*templating.Dict)
		if !ok && v != nil {
			return &schedule.Fatal{Err: fmt.Errorf("-e: extra variables must be a dictionary, not a %s", templating.TypeName(v)), Exit: exitOptions}
		}
		e.Store.Extra = append(e.Store.Extra, vars.Layer{Origin: "-e", Vars: extra})
	}
	return nil
}
