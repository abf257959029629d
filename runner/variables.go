package runner

import (
	"fmt"
	"path/filepath"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

// magic is the variables that describe the whole run.
func (r *Run) magic(sources []string) *templating.Dict {
	magic := templating.DictOf(
		"ansible_check_mode", r.options.Check, "ansible_diff_mode", r.config.Flag(config.Diff),
		"ansible_forks", r.config.Number(config.Forks), "ansible_verbosity", r.config.Number(config.Verbosity),
		"ansible_run_tags", vars.Strings(r.selection.Tags.Only), "ansible_skip_tags", vars.Strings(r.selection.Tags.Skip),
		"ansible_inventory_sources", vars.Strings(sources), "ansible_playbook_python", r.python(), "ansible_config_file", nil,
		"ansible_version", r.version(),
	)
	if r.config.File != "" {
		magic.Set("ansible_config_file", r.config.File)
	}
	if r.options.Limit != "" {
		magic.Set("ansible_limit", r.options.Limit)
	}
	return magic
}

// python and version describe the installed Ansible. Finding it can take half a second, so they wait for a reader.
func (r *Run) python() any {
	return templating.Later(func() any { return r.foreign.Installation().Python })
}

func (r *Run) version() any {
	return templating.Later(func() any {
		installed := r.foreign.Installation()
		major, minor, revision := installed.Numbers()
		return templating.DictOf("string", installed.Version, "full", installed.Version, "major", major, "minor", minor, "revision", revision)
	})
}

// duplicateKey obeys duplicate_dict_key.
func (r *Run) duplicateKey(at templating.Pos, key string) error {
	switch r.config.Text(config.DuplicateKeys) {
	case "error":
		return &templating.Error{Pos: at, Msg: "this dictionary has the key '" + key + "' twice, and duplicate_dict_key is error", Hint: "remove one of them"}
	case "warn":
		r.stream.Notice(at, "this dictionary has the key '"+key+"' twice, and only this one counts")
	}
	return nil
}

func (r *Run) readExtraVars() error { return r.addExtra(r.options.ExtraVars) }

func (r *Run) addExtra(values []string) error {
	store := r.store
	for _, given := range values {
		extra, err := r.parseExtra(given)
		if err != nil {
			return err
		}
		store.Extra = append(store.Extra, vars.Layer{Origin: "-e", Vars: extra})
	}
	return nil
}

// parseExtra reads one value of -e.
func (r *Run) parseExtra(given string) (*templating.Dict, error) {
	var v any
	var err error
	switch path, isFile := strings.CutPrefix(given, "@"); {
	case isFile:
		path, _ = filepath.Abs(tilde.Expand(path))
		v, err = r.env.Reader().Load(path)
	case strings.HasPrefix(given, "{") || strings.HasPrefix(given, "["):
		v, err = r.env.Reader().Parse([]byte(given), "")
	case strings.HasPrefix(given, "/") || strings.HasPrefix(given, "."):
		err = fmt.Errorf("a file needs an @ before it, as in -e @%s", given)
	default:
		v, err = playbook.Pairs(templating.Trust(given, templating.Pos{}), false)
	}
	if err != nil {
		return nil, unparsed(fmt.Errorf("-e: %w", err))
	}
	extra, ok := v.(*templating.Dict)
	if v == nil {
		return nil, &lifetime.Fatal{Err: fmt.Errorf("-e %s holds no variables; if that is meant, write {} in it", given), Exit: event.ExitExtraVars}
	}
	if !ok {
		return nil, &lifetime.Fatal{Err: fmt.Errorf("-e: extra variables must be a dictionary, not a %s", templating.TypeName(v)), Exit: event.ExitExtraVars}
	}
	return extra, nil
}
