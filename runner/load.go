package runner

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"playhead/inventory"
	"playhead/runner/internal/config"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// exitUsage is the status for a flag's bad value.
const exitUsage = 2

// load reads all that the run needs, so that a fault is found before any host is changed.
func (r *Run) load() error {
	e, o := r.engine, r.options
	for _, notice := range e.Config.Notices {
		r.stream.Notice(notice.Pos, notice.Message)
	}
	for _, path := range o.Playbooks {
		if _, err := os.Stat(path); err != nil && strings.Count(path, ".") < 2 {
			return fmt.Errorf("there is no playbook %s", path)
		}
	}
	e.Store = &vars.Store{Merge: e.Config.Text(config.HashBehaviour) == "merge", InjectFacts: e.Config.Flag(config.InjectFacts)}
	e.Router = &route.Router{Store: e.Store, Config: e.Config, Stream: r.stream}
	e.Watcher = &hazard.Watcher{Store: e.Store, Stream: r.stream, Silenced: commaList(o.Silence)}
	e.StartAt, e.Check, e.Forecasts = o.StartAtTask, o.Check, o.Steered || o.Plan
	e.Tags, e.SkipTags = commaList(append(e.Config.List(config.RunTags), o.Tags...)), commaList(append(e.Config.List(config.SkipTags), o.SkipTags...))
	if e.Tags == nil {
		e.Tags = []string{"all"}
	}
	e.Env.Warn, e.Env.Setting, e.Env.NoEffects = r.stream.Notice, e.Config.Value, o.Plan
	e.Env.MatchHosts = func(pattern string) ([]string, error) { return e.Store.Inventory().Match(pattern) }
	r.connect()
	r.findModules()

	for _, part := range []func() error{r.checkSilence, r.readPasswords, r.readExtraVars, r.readInventory, r.readPlaybooks, r.readFactCache, r.setBreaks} {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func commaList(values []string) []string {
	var list []string
	for part := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if part = strings.TrimSpace(part); part != "" && !slices.Contains(list, part) {
			list = append(list, part)
		}
	}
	return list
}

func (r *Run) checkSilence() error {
	for _, kind := range r.engine.Watcher.Silenced {
		if kind != "all" && !slices.Contains(hazard.Kinds, kind) {
			fault := &templating.Error{Msg: "there is no hazard of the kind '" + kind + "'", Hint: "the kinds are " + strings.Join(hazard.Kinds, ", ")}
			return &schedule.Fatal{Err: fault, Exit: exitUsage}
		}
	}
	return nil
}

func (r *Run) connect() {
	options := transport.Options{Warn: r.stream.Warn}
	if r.options.Interactive {
		options.Ask = r.stream.Ask
	}
	if r.options.KnownHosts != "" {
		options.Isolated = &transport.Isolated{KnownHostsFile: r.options.KnownHosts}
	}
	r.engine.Pool = transport.NewPool(options)
	r.closers = append(r.closers, r.engine.Pool.Close)
}

func (r *Run) readInventory() error {
	e := r.engine
	sources := slices.Clone(r.options.Inventory)
	if sources == nil && r.options.KnownHosts == "" {
		sources = e.Config.Paths(config.Inventory, ",")
		if e.Config.Setting(config.Inventory).Name == "" {
			sources = slices.DeleteFunc(sources, func(path string) bool { _, err := os.Stat(path); return err != nil })
		}
	}
	for i, source := range sources {
		if !strings.Contains(source, ",") {
			sources[i], _ = filepath.Abs(playbook.ExpandHome(source))
		}
	}
	e.LoadInventory = func() (*inventory.Inventory, error) {
		return inventory.Load(sources, inventory.Options{Vault: e.Env.Vault, Warn: r.stream.Warn, Mismatch: r.mismatch, Merge: e.Store.Merge, Plugin: r.listInventory})
	}
	inv, err := e.LoadInventory()
	if err != nil {
		return err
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
		r.stream.Warn("the inventory is empty, so there is only localhost, which 'all' does not match; name an inventory with -i")
	case len(limited) == 0 && !vars.IsLoopback(e.Limit):
		return fmt.Errorf("--limit %s leaves none of the inventory's hosts", r.options.Limit)
	}
	return nil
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
		extra, ok := v.(*templating.Dict)
		if err == nil && !ok && v != nil {
			err = fmt.Errorf("extra variables must be a dictionary, not a %s", templating.TypeName(v))
		}
		if err != nil {
			return fmt.Errorf("-e: %w", err)
		}
		e.Store.Extra = append(e.Store.Extra, vars.Layer{Origin: "-e", Vars: extra})
	}
	return nil
}

func (r *Run) readPlaybooks() error {
	e := r.engine
	e.Loader.Vault, e.Loader.Notice, e.Loader.Read, e.Loader.Render = e.Env.Vault, r.stream.Notice, r.stream.Source, r.renderStatic
	e.Loader.RolesPath, e.Loader.CollectionsPath = e.Config.Paths(config.RolesPath, ":"), e.Config.Paths(config.CollectionsPath, ":")
	e.Loader.PrivateRoleVars = e.Config.Flag(config.PrivateRoleVars)
	for _, path := range r.options.Playbooks {
		book, err := e.Loader.Load(path)
		if err != nil {
			return schedule.Unreadable(err)
		}
		e.Playbooks = append(e.Playbooks, book)
		for _, p := range book.Plays {
			if err := checkConnections(p); err != nil {
				return schedule.Unreadable(err)
			}
			written, pos := p.Option("strategy")
			if _, known := schedule.Strategy(templating.Str(written)); written != nil && !known && !strings.Contains(templating.Str(written), "{") {
				return schedule.NoStrategy(templating.Str(written), pos)
			}
		}
	}
	return nil
}

// renderStatic renders what is needed while a playbook is read, when there is no host.
func (r *Run) renderStatic(v any, at *playbook.Node) (any, error) {
	e := r.engine
	env := e.Env
	env.SearchPath = at.SearchPath()
	var unread error
	scope := sync.OnceValue(func() (scope *vars.Scope) {
		scope, unread = e.Store.Play(at.Play, e.Loader.Quiet(), e.Env).Frame(at).Scope(nil)
		return scope
	})
	v, err := env.Render(v, lazyScope(scope))
	if unread != nil {
		return nil, unread
	}
	return v, err
}

// lazyScope reads no vars_files until a template asks for a variable.
type lazyScope func() *vars.Scope

func (l lazyScope) Lookup(name string) (any, bool) { return l().Lookup(name) }
func (l lazyScope) Names() []string                { return l().Names() }

func (r *Run) setBreaks() error {
	for _, spec := range r.options.Breaks {
		if err := r.engine.Session.Break(spec); err != nil {
			return &schedule.Fatal{Err: fmt.Errorf("--break: %w", err), Exit: exitUsage}
		}
	}
	return nil
}
