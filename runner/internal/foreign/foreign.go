// Package foreign runs what playhead does not have itself: modules from library/ directories and collections, and the
// plugins that are written in Python. It uses the operator's own Ansible, and starts nothing until one is needed.
package foreign

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"playhead/runner/internal/config"
	"playhead/templating"
)

// Bridge finds and runs the foreign modules and plugins of one run. It is safe for concurrent use.
type Bridge struct {
	Options
	// Installation finds the operator's Ansible, once.
	Installation func() Installation

	run          context.Context
	began        time.Time
	playbookDirs []string
	helper       helper
	rejected     func() ([]string, error)

	current     atomic.Pointer[ownPlugins]
	known       sync.Map // "KIND NAME" → true, for the plugins that Python has found
	varsRead    sync.Map // varsKey → func() (*templating.Dict, error)
	pythons     sync.Map // route.Identity → the path that Ansible has discovered there
	sockets     sync.Map // the path of each persistent connection → true
	answers     sync.Map // the name asked for and its collections → *found
	connections sync.Map // a plugin's name → route.ConnectionPlugin
	groups      sync.Map // an action group's name → its members

	mu       sync.Mutex
	seen     map[string]bool
	listings map[string][]string // the plugins of each directory that has been searched
	modules  map[string]*program // by playbook.Module's Name
	programs map[string]*program // by path
}

// Options are what a Bridge needs of its run.
type Options struct {
	Config    *config.Config
	Vault     *templating.Vault
	Native    Native
	Playbooks []string
	Notice    func(templating.Pos, string)
}

// New returns a Bridge. What it does for the whole run ends with run.
func New(run context.Context, o Options) *Bridge {
	b := &Bridge{
		Options: o, run: run, began: time.Now(),
		seen: map[string]bool{}, listings: map[string][]string{}, modules: map[string]*program{}, programs: map[string]*program{},
	}
	for _, path := range o.Playbooks {
		dir, _ := filepath.Abs(filepath.Dir(path))
		b.playbookDirs = append(b.playbookDirs, dir)
	}
	b.Installation = sync.OnceValue(func() Installation { return findInstallation(run, b.environ()) })
	b.helper = helper{installation: b.Installation, environ: b.environ}
	b.rejected = sync.OnceValues(b.readRejected)
	b.listOwn(nil)
	return b
}

// Close ends the helper and its workers, if there are any.
func (b *Bridge) Close() {
	b.disconnect()
	b.helper.close()
}

// environ has Ansible read the same configuration as playhead did.
func (b *Bridge) environ() []string {
	directories, _ := json.Marshal(b.playbookDirs)
	// Deprecations are for the plugins' authors.
	env := append(os.Environ(), "ANSIBLE_DEPRECATION_WARNINGS=0", "PLAYHEAD_PLAYBOOK_DIRECTORIES="+string(directories))
	if b.Config.File != "" {
		env = append(env, "ANSIBLE_CONFIG="+b.Config.File)
	}
	return env
}

func (b *Bridge) warn(message string) { b.Notice(templating.Pos{}, message) }

// ask has an idle worker serve a request.
func (b *Bridge) ask(ctx context.Context, r request, result any, l listener) error {
	w, err := b.helper.take()
	if err != nil {
		return err
	}
	defer b.helper.release(w)
	return b.askWorker(ctx, w, r, result, l)
}

// askFor has a request served by the worker of one task on one host, so that what a plugin remembers lasts as long as
// it does in Ansible. state may be nil.
func (b *Bridge) askFor(ctx context.Context, state *templating.PluginState, r request, result any, l listener) (err error) {
	if state == nil {
		return b.ask(ctx, r, result, l)
	}
	w, _ := state.Take().(*worker)
	if w == nil || !b.helper.has(w) {
		if w, err = b.helper.takeUnused(); err != nil {
			return err
		}
	}
	defer state.Keep(w)
	if err = b.askWorker(ctx, w, r, result, l); err == nil {
		b.helper.preload(request{Kind: r.Kind, Name: r.Name, Directories: b.own().directories})
	}
	return err
}

func (b *Bridge) askWorker(ctx context.Context, w *worker, r request, result any, l listener) error {
	r.Directories = b.own().directories
	if l.warn == nil {
		l.warn = b.warn
	}
	if l.answer == nil {
		l.answer = func(question) (any, error) { return nil, errors.New("there is no task here") }
	}
	return w.ask(ctx, r, result, l)
}

// cached gives the value that is stored under a key, or else finds and stores one. An error is not stored.
func cached[T any](values *sync.Map, key string, find func() (T, error)) (T, error) {
	if value, known := values.Load(key); known {
		return value.(T), nil
	}
	value, err := find()
	if err == nil {
		values.Store(key, value)
	}
	return value, err
}
