package runner

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/config"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

const (
	exitUsage   = 2 // a flag has a bad value
	exitOptions = 5 // -e gives something other than variables
)

// unparsed gives a fault at a line of a variable file the status of bad YAML.
func unparsed(err error) error {
	if fault, ok := errors.AsType[*templating.Error](err); ok && fault.Pos.Line > 0 {
		return schedule.Unreadable(err)
	}
	return err
}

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
	e.Store.OnPassword = r.hidePassword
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
			if err := schedule.CheckConnections(p); err != nil {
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
