// Package runner runs playbooks. It knows nothing of terminals: a Run sends events on one channel, and takes
// commands on its handle.
//
// A program that uses it must call agent.Main first thing in main, since local tasks start that same program.
package runner

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/foreign"
	"playhead/runner/internal/schedule"
	"playhead/templating"
)

// Run is the handle of a run. Its methods are safe for concurrent use.
type Run struct {
	options Options
	engine  *schedule.Run
	stream  *emit.Stream

	commands chan string
	loaded   chan struct{}
	ended    chan struct{}
	foreign  *foreign.Bridge
	closers  []func()

	brokenPasswords sync.Map // *templating.Text → true
}

// Start begins a run. Only a fault in the configuration is returned; any other comes as an error event.
// The caller must read Events to its end. Cancelling ctx is Stop(Kill).
func Start(ctx context.Context, o Options) (*Run, error) {
	r, err := newRun(ctx, o)
	if err != nil {
		return nil, err
	}
	go r.work(func() (int, error) {
		if o.Plan {
			return 0, r.engine.Plan()
		}
		return r.engine.Go()
	})
	return r, nil
}

// Listing chooses what List prints.
type Listing struct{ Hosts, Tasks, Tags bool }

// List is Start for ansible-playbook's --list-* flags: it writes to out, and runs nothing. With an empty Listing it
// only checks the playbooks' syntax.
func List(ctx context.Context, o Options, what Listing, out io.Writer) (*Run, error) {
	r, err := newRun(ctx, o)
	if err != nil {
		return nil, err
	}
	go r.work(func() (int, error) { return 0, r.engine.List(out, what.Hosts, what.Tasks, what.Tags) })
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
	vault := templating.NewVault()
	r := &Run{
		options: o, stream: emit.New(o.Dir, vault, o.Interactive),
		commands: make(chan string, 256), loaded: make(chan struct{}), ended: make(chan struct{}),
	}
	r.engine = &schedule.Run{Config: settings, Stream: r.stream, Env: templating.Env{Vault: vault}}
	r.engine.Begin(ctx, r.script(), o.Step)
	return r, nil
}

func (r *Run) work(do func() (int, error)) {
	settings := r.engine.Config
	r.stream.Send(event.Event{Type: event.TypeRun, Run: &event.Run{
		Playbooks: r.options.Playbooks, Dir: r.options.Dir, Plan: r.options.Plan, Check: r.options.Check,
		Verbosity: settings.Number(config.Verbosity), HideSkipped: !settings.Flag(config.ShowSkipped), HideOK: !settings.Flag(config.ShowOK),
	}})
	exit, err := r.loadAnd(do)
	for _, closer := range r.closers {
		closer()
	}
	fatal, known := errors.AsType[*schedule.Fatal](err)
	switch {
	case err == nil:
	case !known && r.engine.Stopped():
		exit = schedule.ExitStopped
	default:
		if !known {
			fatal = &schedule.Fatal{Err: err, Exit: schedule.ExitError}
		}
		exit = fatal.Exit
		r.stream.Send(event.Event{Type: event.TypeError, Problem: r.stream.Problem(fatal.Err, fatal.At, "")})
	}
	r.stream.Send(event.Event{Type: event.TypeEnd, Exit: &exit})
	r.stream.Close()
	close(r.ended)
}

func (r *Run) loadAnd(do func() (int, error)) (exit int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.Stop(Kill)
			err = schedule.Crash(cause)
		}
	}()
	if err := r.load(); err != nil {
		return 0, err
	}
	close(r.loaded)
	go r.obey()
	return do()
}

// script gives the source of the commands that are read at stops, or nil if they come by Command.
func (r *Run) script() func(context.Context) (string, bool) {
	switch o := r.options; {
	case o.Commands != nil:
		lines := bufio.NewScanner(o.Commands)
		return func(ctx context.Context) (string, bool) {
			read := make(chan bool, 1)
			go func() { read <- lines.Scan() }()
			select {
			case ok := <-read:
				return lines.Text(), ok
			case <-ctx.Done():
				return "", false
			}
		}
	case o.Steered:
		return nil
	}
	return func(ctx context.Context) (string, bool) {
		line, err := r.stream.Ask(ctx, "(playhead) ", false)
		return line, err == nil
	}
}

func (r *Run) obey() {
	for {
		select {
		case line := <-r.commands:
			r.engine.Command(line)
		case <-r.ended:
			return
		}
	}
}

// Events gives what happens, in order. It is closed after the end event. The run waits while its reader is behind.
func (r *Run) Events() <-chan event.Event { return r.stream.Events }

// Command gives the debugger one line, without waiting. What it says comes as an answer event.
func (r *Run) Command(line string) {
	select {
	case r.commands <- line:
	case <-r.ended:
	}
}

// Answer replies to the last question event.
func (r *Run) Answer(text string) { r.stream.Answer(text) }

// Stop ends the run early. A gentler mode may be followed by a harsher one.
func (r *Run) Stop(mode StopMode) {
	r.engine.Stop(map[StopMode]schedule.Ending{Drain: schedule.Drain, Cleanup: schedule.Cleanup, Kill: schedule.Kill}[mode])
}

// Variables lists one level of a host's variables, with secrets masked: all their names for an empty path, or else
// the entries of the value that the path leads to. It works after the run has ended too.
func (r *Run) Variables(host string, path []string) ([]event.Variable, error) {
	if err := r.ready(); err != nil {
		return nil, err
	}
	return r.engine.Session.Variables(host, path)
}

// Route says where the task of a row would run for a host, as things stand. It contacts nothing.
func (r *Run) Route(row int, host string) (*event.Route, error) {
	if err := r.ready(); err != nil {
		return nil, err
	}
	return r.engine.Route(row, host)
}

func (r *Run) ready() error {
	select {
	case <-r.loaded:
		return nil
	default:
		return errors.New("the playbook is not loaded")
	}
}
