package runner

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// unparsed gives an error at a line of a variable file the status of bad YAML.
func unparsed(err error) error {
	if problem, ok := errors.AsType[*templating.Error](err); ok && problem.Pos.Line > 0 {
		return lifetime.Unreadable(err)
	}
	return err
}

// load reads all that the run needs, so that an error is found before any host is changed.
func (r *Run) load() error {
	endIdle := r.life.Idle()
	defer endIdle()
	for _, notice := range r.config.Notices {
		r.stream.Notice(notice.Pos, notice.Message)
	}
	readPlays := r.readPlaybooks
	if r.options.Undo != nil {
		readPlays = r.readUndoPlays
	}
	for _, part := range []func() error{
		r.findPlaybooks, r.checkSilence, r.readPasswords, r.leaveTerminal, r.openJournal, r.openChanges, r.readExtraVars, r.readExtraAgain,
		r.readInventory, readPlays, r.readFactCache, r.assemble, r.setBreaks, r.noticeUnreadExtraVars,
	} {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) findPlaybooks() error {
	if r.options.AdHoc != nil {
		return r.provideAdHoc()
	}
	for _, path := range r.options.Playbooks {
		if _, err := os.Stat(path); err != nil && strings.Count(path, ".") < 2 && r.options.Undo == nil {
			return fmt.Errorf("there is no playbook %s", path)
		}
	}
	return nil
}

func (r *Run) leaveTerminal() error {
	if r.options.AfterPasswords != nil {
		r.options.AfterPasswords()
	}
	return nil
}

func (r *Run) checkSilence() error {
	for _, kind := range r.watcher.Silenced {
		if kind != "all" && !slices.Contains(hazard.Kinds, kind) {
			problem := &templating.Error{Msg: "there is no hazard of the kind '" + kind + "'", Hint: "the kinds are " + strings.Join(hazard.Kinds, ", ")}
			return &lifetime.Fatal{Err: problem, Exit: event.ExitUsage}
		}
	}
	return nil
}

func (r *Run) readPlaybooks() error {
	r.loader.Vault, r.loader.Notice, r.loader.Read = r.env.Vault, r.stream.Notice, r.stream.Source
	r.loader.Render = func(v any, at *playbook.Node) (any, error) { return r.renderStatic(r.env, v, at) }
	r.loader.Preview = func(v any, at *playbook.Node) (any, error) { return r.renderStatic(*view.Quiet(&r.env), v, at) }
	r.loader.RolesPath, r.loader.CollectionsPath = r.config.Paths(config.RolesPath, ":"), r.config.Paths(config.CollectionsPath, ":")
	r.loader.PrivateRoleVars = r.config.Flag(config.PrivateRoleVars)
	for _, path := range r.options.Playbooks {
		book, err := r.loader.Load(path)
		if err != nil {
			return lifetime.Unreadable(err)
		}
		r.selection.Playbooks = append(r.selection.Playbooks, book)
		for _, play := range book.Plays {
			if err := outline.CheckStrategy(play); err != nil {
				return lifetime.Unreadable(err)
			}
		}
	}
	return nil
}

// renderStatic renders what is needed while a playbook is read, when there is no host.
func (r *Run) renderStatic(playEnv templating.Env, v any, at *playbook.Node) (any, error) {
	env := playEnv
	env.SearchPath = at.SearchPath()
	var unread error
	scope := sync.OnceValue(func() (scope *vars.Scope) {
		scope, unread = r.store.Play(at.Play, r.loader.Quiet(), playEnv, nil).Frame(at.AsFirstRead()).Scope(nil)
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
		if err := r.session.Break(spec); err != nil {
			return &lifetime.Fatal{Err: fmt.Errorf("--break: %w", err), Exit: event.ExitUsage}
		}
	}
	return nil
}
