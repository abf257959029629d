// Package schedule takes hosts through plays: batches, strategies, blocks, handlers and includes.
//
// A walker recurses over a play's outline with a set of hosts. Under the linear strategy there is one walker for
// the whole batch; under free there is one for each host. Each task fans out into a job for each host, and
// whatever concerns other hosts is applied once all the jobs have ended, in the order of the play.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	runtimedebug "runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/action"
	"playhead/runner/internal/config"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// The exit statuses, which are Ansible's.
const (
	ExitError       = 1
	ExitFailed      = 2
	ExitUnreachable = 4
	ExitUnreadable  = 4
	ExitStopped     = 99
	ExitCrashed     = 250
)

// Fatal is an error that ends a run, with its exit status.
type Fatal struct {
	Err  error
	At   *playbook.Node
	Exit int
}

func (f *Fatal) Error() string { return f.Err.Error() }
func (f *Fatal) Unwrap() error { return f.Err }

// Ending says how far a run has been told to stop. A later one overrides an earlier.
type Ending int32

// The endings, from the gentlest.
const (
	Cleanup Ending = iota + 1
	Drain
	Kill
)

// Run is one run of some playbooks. The exported fields are set before Begin.
type Run struct {
	Playbooks []*playbook.Playbook
	Config    *config.Config
	Store     *vars.Store
	Loader    *playbook.Loader
	Router    *route.Router
	Stream    *emit.Stream
	Pool      *transport.Pool
	Watcher   *hazard.Watcher
	Env       templating.Env

	// LoadInventory reads the inventory again, for meta: refresh_inventory.
	LoadInventory func() (*inventory.Inventory, error)
	// Foreign runs a module that is not native.
	Foreign func(context.Context, *playbook.Node, *route.Route, *action.Task) (*templating.Dict, error)
	// InGroup reports whether a module that is not native belongs to an action group.
	InGroup func(module playbook.Module, group string) (bool, error)
	// CheckPlugins fails if a task's templates need an Ansible that is missing. AnnouncePlugins names what they need.
	CheckPlugins    func(*playbook.Node) error
	AnnouncePlugins func(*playbook.Node)
	// Secret reports whether an argument of a module is a password.
	Secret func(module playbook.Module, argument string) bool

	Limit, StartAt string
	Tags, SkipTags []string
	Check          bool
	Forecasts      bool

	Session *debug.Session

	ctx     context.Context // ends when the run is killed
	patient context.Context // ends at any stop: what only waits, waits on this
	kill    context.CancelCauseFunc
	hurry   context.CancelCauseFunc
	ending  atomic.Int32
	fatal   atomic.Pointer[Fatal]
	forks   chan struct{}

	verbosity, diffContext int

	lastRow atomic.Int64
	current atomic.Pointer[batch]

	mu       sync.Mutex
	byName   map[string]*host
	stats    map[string]*templating.Dict
	joins    []func(*inventory.Inventory) // made again after refresh_inventory
	reloaded map[*playbook.Node]*playbook.Node
	batches  []*batch // kept only with Forecasts, so that any cell's route can be asked for
	known    func() []*playbook.Node
}

var errStopped = errors.New("the run was stopped")

// Begin readies the run and its debugger. script gives the commands at stops, and may be nil.
func (r *Run) Begin(ctx context.Context, script func(context.Context) (string, bool), step bool) {
	r.ctx, r.kill = context.WithCancelCause(ctx)
	r.patient, r.hurry = context.WithCancelCause(r.ctx)
	r.forks = make(chan struct{}, max(1, r.Config.Number(config.Forks)))
	r.byName, r.stats, r.reloaded = map[string]*host{}, map[string]*templating.Dict{}, map[*playbook.Node]*playbook.Node{}
	r.verbosity, r.diffContext = r.Config.Number(config.Verbosity), r.Config.Number(config.DiffContext)
	r.known = sync.OnceValue(r.survey)
	var commands debug.Script
	if script != nil {
		commands = func() (string, bool) { return script(r.patient) }
	}
	r.Session = debug.New(r, r.Stream, commands, step)
}

// Ask puts a question to the operator, and gives up if the run is stopped.
func (r *Run) Ask(question string, secret bool) (string, error) {
	return r.Stream.Ask(r.patient, question, secret)
}

// Stopped reports whether the run was told to end early.
func (r *Run) Stopped() bool { return r.patient.Err() != nil }

// Stop ends the run early.
func (r *Run) Stop(ending Ending) {
	for was := r.ending.Load(); was < int32(ending) && !r.ending.CompareAndSwap(was, int32(ending)); {
		was = r.ending.Load()
	}
	r.hurry(errStopped)
	if ending == Kill {
		r.kill(errStopped)
	}
	r.Session.End()
}

// abort ends the run because of a fault in what it was given.
func (r *Run) abort(err error, at *playbook.Node, exit int) {
	r.fatal.CompareAndSwap(nil, &Fatal{err, at, exit})
	r.Stop(Drain)
}

// Go runs the playbooks and returns the exit status.
func (r *Run) Go() (int, error) {
	defer context.AfterFunc(r.ctx, func() { r.Stop(Kill) })()
	defer r.Session.End()
	if err := r.preflight(); err != nil {
		return ExitUnreadable, Unreadable(err)
	}
	for _, book := range r.Playbooks {
		exit := r.playbook(book)
		if fatal := r.fatal.Load(); fatal != nil {
			return fatal.Exit, fatal
		}
		r.writeRetryFile(book)
		r.recap()
		if r.Stopped() {
			return ExitStopped, nil
		}
		if exit != 0 {
			return exit, nil
		}
	}
	if r.StartAt != "" {
		r.Stream.Warn("no task is named '" + r.StartAt + "', so nothing ran; --start-at-task cannot see inside an include")
	}
	return 0, nil
}

// survive, when deferred, turns a panic into the end of the run, so that the terminal is restored, the hosts'
// processes are ended and the recording is whole.
func (r *Run) survive(at *playbook.Node) {
	if cause := recover(); cause != nil {
		r.abort(Crash(cause), at, ExitCrashed)
	}
}

// Crash words a panic, with the stack of the goroutine that calls it.
func Crash(cause any) error {
	return &Fatal{Err: fmt.Errorf("playhead has a fault of its own: %v\n%s", cause, runtimedebug.Stack()), Exit: ExitCrashed}
}

func (r *Run) playbook(book *playbook.Playbook) int {
	for _, written := range book.Plays {
		p, err := r.newPlay(book, written)
		if err == nil {
			err = p.prompt()
		}
		if err != nil && !r.Stopped() {
			r.abort(err, written.Root, exitFor(err))
		}
		if r.Stopped() {
			return ExitStopped
		}
		if over, exit := p.run(); exit != 0 {
			return exit
		} else if over {
			break
		}
	}
	exit := 0
	for _, h := range r.allHosts() {
		if h.unreachable {
			return ExitUnreachable
		}
		if h.failed {
			exit = ExitFailed
		}
	}
	return exit
}

// exitFor gives the status of a fault that is found outside any task.
func exitFor(err error) int {
	if fatal, ok := errors.AsType[*Fatal](err); ok {
		return fatal.Exit
	}
	if loading, ok := errors.AsType[*playbook.Error](err); ok && loading.NotFound {
		return ExitError
	}
	return ExitUnreadable
}

// Unreadable gives an error from loading playbooks its exit status.
func Unreadable(err error) error { return &Fatal{Err: err, Exit: exitFor(err)} }

func (r *Run) hostNamed(name string) *host {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.byName[name]
	if h == nil {
		h = &host{name: name, vars: r.Store.Host(name), tally: event.Tally{Host: name}}
		r.byName[name] = h
	}
	return h
}

func (r *Run) allHosts() []*host {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.byName), func(a, b *host) int { return strings.Compare(a.name, b.name) })
}

// envOf is what the templates of a node may use.
func (r *Run) envOf(n *playbook.Node) *templating.Env {
	env := r.Env
	env.SearchPath = n.SearchPath()
	return &env
}

// quiet is an Env for looking ahead, which runs nothing and says nothing.
func quiet(env *templating.Env) *templating.Env {
	silent := *env
	silent.NoEffects, silent.Warn = true, nil
	return &silent
}
