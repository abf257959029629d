package main

import (
	"context"
	"fmt"
	"math"
	"net"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"playhead/cmd/playhead/internal/demo"
	"playhead/runner"
	"playhead/runner/console"
	"playhead/runner/history"
	"playhead/runner/recording"
	"playhead/runner/remote"
	"playhead/runner/steer"
	"playhead/tui"
)

func runCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:     "run [flags] PLAYBOOK...",
		Short:   "Run playbooks, with ansible-playbook's flags",
		Example: "  playhead run -i hosts site.yml\n  playhead run -i hosts --break failed site.yml\n  playhead run -i hosts --break 'delegated if host == \"web2\"' site.yml",
		Version: version,
		Args:    argumentCount(1, math.MaxInt, "name a playbook"),
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, args []string) error {
			s.Playbooks = args
			s.flags = givenFlags(command)
			return s.run(noSetup)
		},
	}
	s.declareDebugger(command)
	s.declare(command)
	command.Flags().BoolVar(&s.asAnsible, asAnsibleFlag, false, "")
	_ = command.Flags().MarkHidden(asAnsibleFlag) // it was declared just now
	return command
}

func (s *settings) printList(setUp setup) error {
	cleanUp, err := setUp()
	if err != nil {
		return err
	}
	defer cleanUp()
	run, err := runner.List(context.Background(), s.Options, s.list, os.Stdout)
	if err != nil {
		return err
	}
	return exitStatus(follow(run.Subscribe(context.Background()), run, s.writer(), owner))
}

// setup readies what a run needs in the process that plays it.
type setup func() (cleanUp func(), err error)

func noSetup() (cleanUp func(), err error) { return func() {}, nil }

// run plays a run where it belongs. One in the grid, or a detached one, lives in a process of its own, so that it
// outlives the terminal. Any other stays in this process, and listens for clients all the same.
func (s *settings) run(setUp setup) error {
	if s.runsNothing() {
		return s.printList(setUp)
	}
	listener, socket, inherited := s.inherit()
	if inherited {
		return s.serve(listener, socket, setUp)
	}
	if s.ephemeral {
		return s.playHere(nil, setUp)
	}
	listener, socket, err := s.listen()
	switch {
	case err != nil && s.detach:
		return fmt.Errorf("--detach: nothing could attach to the run: %w", err)
	case err != nil && s.Number == 0:
		s.warning = "this run has no journal, so it cannot be resumed, and nothing can attach to it: " + err.Error()
		return s.playHere(nil, setUp)
	case err != nil:
		s.warning = "nothing can attach to this run: " + err.Error()
		return s.playHere(nil, setUp)
	case s.ui == "tui" || s.detach:
		return s.spawn(listener, socket)
	}
	defer os.Remove(socket)
	return s.playHere(listener, setUp)
}

// listen gives the run its number, unless it is resumed, and its socket.
func (s *settings) listen() (listener *net.UnixListener, socket string, err error) {
	if s.Number == 0 {
		if s.Number, err = recording.NextNumber(); err != nil {
			return nil, "", err
		}
	}
	return history.Listen(s.Number)
}

// start starts the run in this process. cleanUp is for when the run has ended.
func (s *settings) start(setUp setup) (run *runner.Run, cleanUp func(), err error) {
	if cleanUp, err = setUp(); err != nil {
		return nil, nil, err
	}
	s.Explain = !s.recorder.off || s.ui == "tui"
	s.Notes = s.recorder.note(s.Notes)
	if s.Number > 0 && s.Resume == nil {
		s.Journal, _ = recording.JournalPath(s.Number) // the number came from the same directory
	}
	if s.Resume != nil {
		s.earlier, s.Attempts = history.Attempts(context.Background(), s.Number)
	}
	if s.Number > 0 && !s.recorder.off && !demo.IsStaged(&s.Options) { // the demo's hosts end with it
		s.Changes, _ = recording.ChangesPath(s.Number)
	}
	run, err = runner.Start(context.Background(), s.Options)
	if err != nil {
		cleanUp()
		return nil, nil, err
	}
	if s.warning != "" {
		run.Warn(s.warning)
	}
	return run, cleanUp, nil
}

// playHere plays a run in the foreground. listener may be nil.
func (s *settings) playHere(listener *net.UnixListener, setUp setup) error {
	source, done, err := s.openCommands()
	if err != nil {
		return err
	}
	defer done()
	s.Steered = s.ui == "tui" || source != nil || s.Interactive
	s.Forecast = s.ui == "tui"
	s.StdoutCallback = s.ui == "plain" && !s.Plan
	s.Linger = s.ui == "tui"
	run, cleanUp, err := s.start(setUp)
	if err != nil {
		return err
	}
	defer cleanUp()
	defer run.Release()
	if listener != nil {
		defer remote.Serve(listener, run.Connect).Close()
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	events := s.record(run, run.Subscribe(ctx))
	if s.ui == "tui" {
		var recorded sync.WaitGroup
		defer recorded.Wait()
		recorded.Go(func() { passWarnings(events, run) })
		return s.showGrid(tui.Live{Handle: run, Role: steer.Owns, InProcess: true})
	}
	as := owner
	if source != nil {
		as = scriptedOwner
	} else if s.Interactive {
		source = console.Prompt(run)
	}
	if source != nil {
		go func() {
			defer run.Close()
			console.New(run, s.shell(run)).AtStops(ctx, source, as == scriptedOwner)
		}()
	}
	return exitStatus(follow(events, run, s.writer(), as))
}

// openCommands gives the source of --commands, or nil.
func (s *settings) openCommands() (source console.Source, done func(), err error) {
	switch s.commands {
	case "":
		return nil, func() {}, nil
	case "-":
		return console.Lines(os.Stdin), func() {}, nil
	}
	file, err := os.Open(s.commands)
	if err != nil {
		return nil, nil, fmt.Errorf("--commands: %w", err)
	}
	return console.Lines(file), func() { file.Close() }, nil
}

func stop(handle steer.Handle, mode steer.StopMode) {
	_, _ = handle.Do(context.Background(), steer.Stop{Mode: mode}) // it may have ended
}

// shell gives what opens a shell on this terminal from the debugger's prompt, or nil if there is no terminal.
func (s *settings) shell(handle steer.Handle) func(context.Context, steer.Cell) error {
	if !s.Interactive || !onTerminal(os.Stdout) {
		return nil
	}
	return func(ctx context.Context, cell steer.Cell) error { return tui.Shell(ctx, handle, cell) }
}
