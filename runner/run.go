// Package runner runs playbooks. It knows nothing of terminals: whoever wants to see or steer a run is a client of it,
// through a steer.Handle.
//
// A program that uses it must call agent.Main first thing in main, since local tasks start that same program.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/foreign"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/job"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/others"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/route"
	"playhead/runner/internal/stale"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/undo"
	"playhead/runner/internal/undone"
	"playhead/runner/internal/vars"
	"playhead/runner/steer"
	"playhead/templating"
)

// Run is one run of some playbooks. It is also the handle of the client that started it.
type Run struct {
	steer.Handle

	options    Options
	config     *config.Config
	store      *vars.Store
	loader     *playbook.Loader
	env        templating.Env
	stream     *emit.Stream
	life       *lifetime.Run
	attendance *debug.Attendance
	router     *route.Router
	watcher    *hazard.Watcher
	pool       *transport.Pool
	began      time.Time // when its first process did
	others     *others.Watch
	foreign    *foreign.Bridge

	journal        *ledger.Journal
	releaseJournal func() // nil unless the run lingers
	// These are set while the run loads.
	sources   []string // of the inventory
	selection outline.Options
	ledger    *ledger.Ledger
	outline   *outline.Outline
	performer *job.Runner
	session   *debug.Session
	undone    *undone.List
	changes   *undo.Store
	restorer  *undo.Restorer
	undoing   *undoing       // nil unless the run is an undo
	checker   *stale.Checker // nil unless the run is resumed
	choice    Choice         // the operator's, about stale tasks
	readEarly sync.Map       // the variables of the environment that were read before there was a checker

	firstInventory *inventory.Inventory // as it was before any task
	cachedFacts    []cachedFacts
	closers        []func() // for when the last task has ended

	clients  atomic.Int64
	attached attached
	loaded   chan struct{}
	ended    chan struct{}
	release  func()

	vaultPasswords  []string
	notNative       sync.Map // in a plan, the name of each module that was announced → true
	brokenPasswords sync.Map // *templating.Text → true
}

// Start begins a run. Only an error in the configuration is returned; any other comes as an error event.
// Cancelling ctx is a request to stop with steer.Kill.
func Start(ctx context.Context, o Options) (*Run, error) {
	r, err := newRun(ctx, o)
	if err != nil {
		return nil, err
	}
	switch {
	case o.Plan:
		go r.work(r.plan)
	case o.Undo != nil:
		go r.work(r.undo)
	default:
		go r.work(r.play)
	}
	return r, nil
}

// Listing chooses what List prints.
type Listing = outline.Listing

// List is Start for ansible-playbook's --list-* flags: it writes to out, and runs nothing. With an empty Listing it
// only checks the playbooks' syntax.
func List(ctx context.Context, o Options, what Listing, out io.Writer) (*Run, error) {
	if o.AdHoc != nil { // only its hosts count
		o.AdHoc = &AdHoc{Pattern: o.AdHoc.Pattern, Module: "ping"}
	}
	if what.Tags && len(o.Tags)+len(o.SkipTags) == 0 {
		o.Tags = []string{"all", "never"}
	}
	r, err := newRun(ctx, o)
	if err != nil {
		return nil, err
	}
	go r.work(func() (int, error) {
		endIdle := r.life.Idle()
		defer endIdle()
		if o.AdHoc != nil {
			return 0, r.listAdHocHosts(out)
		}
		return 0, r.outline.List(out, what)
	})
	return r, nil
}

func newRun(ctx context.Context, o Options) (*Run, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	o.Dir = cmp.Or(o.Dir, here)
	settings, err := o.configure()
	if err != nil {
		return nil, err
	}
	if o.AdHoc != nil {
		o.Playbooks = make([]string, 1)
		o.AdHoc, o.Playbooks[0] = o.AdHoc.settle(settings)
	}
	vault := templating.NewVault()
	stream, life := emit.New(o.Dir, vault, o.Interactive), lifetime.New(ctx)
	store := &vars.Store{Merge: settings.Text(config.HashBehaviour) == "merge", InjectFacts: settings.Flag(config.InjectFacts)}
	stream.InInventory = store.HasHost
	r := &Run{
		options: o, stream: stream, life: life, loaded: make(chan struct{}), ended: make(chan struct{}),
		config: settings, store: store, selection: outline.Options{Tags: o.tags(settings), StartAt: o.StartAtTask},
		env:     templating.Env{Context: life.Work(), Vault: vault, Warn: stream.Notice, Setting: settings.Value, NoEffects: o.Plan},
		router:  &route.Router{Store: store, Config: settings, Stream: stream},
		watcher: &hazard.Watcher{Store: store, Stream: stream, Silenced: playbook.SplitCommas(o.Silence)},
		pool:    transport.NewPool(o.transport(stream)),
	}
	r.env.OnEffect = r.pool.NoteChange
	r.env.OnEnv = r.readsEnv
	r.findModules()
	r.release = sync.OnceFunc(func() {
		r.pool.Close()
		r.foreign.Close()
		r.changes.Close()
	})
	r.attendance = debug.NewAttendance(o.Wait, r.leftAlone, r.giveUp)
	r.began = time.Now()
	if o.Resume != nil {
		r.began = o.Resume.Began
	}
	r.others = r.watchOthers()
	store.OnPassword = r.hidePassword
	store.OnHidden = func(value any) {
		stream.AddHidden(value)
		r.changes.Hide(value)
	}
	if o.Wait > 0 {
		stream.OnQuestion = r.attendance.Need
	}
	r.Handle = r.connect(o.role(), true)
	return r, nil
}

func (r *Run) leftAlone(timeout time.Duration) {
	if timeout > 0 && r.options.Number > 0 && !r.options.Linger && !r.life.Stopped() {
		r.stream.Warn(fmt.Sprintf("the run waits for up to %v; to steer it: playhead attach %d", timeout, r.options.Number))
	}
}

func (r *Run) giveUp(waited time.Duration) {
	if r.life.Stopped() {
		return // the client stopped the run before it left
	}
	if waited == 0 {
		r.stream.Warn("the run is at a stop and there are no more commands, so it ends here")
	} else {
		r.stream.Warn("the run has waited for " + waited.String() + " and nobody has attached, so it ends here")
	}
	r.life.Stop(steer.Drain)
}

func (r *Run) work(do func() (int, error)) {
	r.stream.Send(event.Event{Type: event.TypeRun, Run: r.describe()})
	for _, attempt := range r.options.Attempts {
		r.stream.Send(event.Event{Type: event.TypeAttempt, Attempt: &attempt, Earlier: true})
	}
	exit, err := r.loadAnd(do)
	for _, closer := range r.closers {
		closer()
	}
	if r.options.Linger {
		r.pool.Leave()
	} else {
		r.release()
	}
	if err != nil {
		exit = r.report(err)
		r.options.Passwords.forgetIfWrong(err)
	}
	r.changes.Close()
	r.closeJournal(exit)
	exit = r.undoStatus(exit)
	r.stream.Send(event.Event{Type: event.TypeEnd, Exit: &exit})
	r.stream.Log.Close()
	close(r.ended)
}

func (r *Run) describe() *event.Run {
	o, settings := r.options, r.config
	directory, _ := os.Getwd() // it was there a moment ago
	undoes := 0
	if o.Undo != nil {
		undoes = o.Undo.Run
	}
	return &event.Run{
		Undoes:    undoes,
		Playbooks: o.Playbooks, Dir: o.Dir, Plan: o.Plan, Check: o.Check, Diff: settings.Flag(config.Diff),
		WorkDir: directory, Number: o.Number, Resumed: o.Resume != nil, Inventory: o.Inventory, Limit: o.Limit, Tags: playbook.SplitCommas(o.Tags), SkipTags: playbook.SplitCommas(o.SkipTags),
		AdHoc: o.AdHoc != nil && o.Undo == nil, OneLine: o.AdHoc != nil && o.AdHoc.OneLine,
		Style:     printStyle(settings),
		Verbosity: settings.Number(config.Verbosity), HideSkipped: !settings.Flag(config.ShowSkipped), HideOK: !settings.Flag(config.ShowOK),
	}
}

func (r *Run) loadAnd(do func() (int, error)) (exit int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.life.Stop(steer.Kill)
			err = lifetime.Crash(cause)
		}
	}()
	if err := r.load(); err != nil {
		return 0, err
	}
	close(r.loaded)
	return do()
}

// report tells of the error that has ended the run, and gives its exit status.
func (r *Run) report(err error) int {
	fatal, known := errors.AsType[*lifetime.Fatal](err)
	cutShort := errors.Is(err, context.Canceled) || errors.Is(err, lifetime.ErrStopped)
	if r.life.Stopped() && (!known || cutShort) {
		return event.ExitStopped
	}
	if !known {
		fatal = &lifetime.Fatal{Err: err, Exit: event.ExitError}
	}
	r.stream.Send(event.Event{Type: event.TypeError, Problem: r.stream.Problem(fatal.Err, fatal.At, "")})
	return fatal.Exit
}

// Loaded is closed once the run has read all that it was given, and found no error in it.
func (r *Run) Loaded() <-chan struct{} { return r.loaded }

// Ended is closed after the end event.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// Warn adds a notice to the run's events.
func (r *Run) Warn(message string) { r.stream.Warn(message) }

// Release waits for the end of a run that lingers, and closes its connections.
func (r *Run) Release() {
	<-r.ended
	r.release()
	if r.releaseJournal != nil {
		r.releaseJournal()
	}
}
