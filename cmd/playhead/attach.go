package main

import (
	"context"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/history"
	"playhead/runner/lib/account"
	"playhead/runner/lib/wait"
	"playhead/runner/remote"
	"playhead/runner/steer"
	"playhead/tui"
)

func attachCommand() *cobra.Command {
	var s settings
	var watch bool
	command := &cobra.Command{
		Use:     "attach [flags] [RUN]",
		Short:   "Watch and steer a run from another terminal",
		Long:    "Watch and steer a run that is going on, by default the newest that was started in this directory.\nLeaving does not end it.",
		Example: "  playhead attach\n  playhead attach 42 --watch\n  echo 'quit after batch' | playhead attach 42 --commands -",
		Args:    atMostOneRun,
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, args []string) error {
			role := steer.Steers
			if watch || s.ui != "tui" && s.commands == "" && !s.Interactive {
				role = steer.Watches
			}
			here, _ := os.Getwd() // then no run was started here
			run, err := history.FindLive(command.Context(), args, here)
			if err != nil {
				return s.afterTheEnd(command.Context(), args, err)
			}
			handle, err := remote.Dial(command.Context(), run.Socket, role)
			if err != nil {
				return s.afterTheEnd(command.Context(), args, err)
			}
			defer handle.Close()
			s.Number = run.Number
			return s.attach(handle, role)
		},
	}
	s.declareUI(command)
	command.Flags().BoolVar(&watch, "watch", false, "only look: this client cannot change the run")
	command.Flags().StringVar(&s.commands, "commands", "", "run the debugger commands in this `FILE` at once, then follow the run; - is standard input")
	return command
}

// afterTheEnd shows a named run that has ended before anyone could attach, and exits as it did.
func (s *settings) afterTheEnd(ctx context.Context, args []string, cause error) error {
	if len(args) == 0 || s.commands != "" {
		return cause
	}
	path, err := history.RecordingOf(args[0])
	if err != nil {
		return cause
	}
	return s.replay(ctx, path, true)
}

// attach is a client of a run in another process, until the run ends or the operator leaves.
func (s *settings) attach(handle steer.Handle, role steer.Role) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if s.ui == "tui" {
		go handle.Do(ctx, steer.Forecast{}) //nolint:errcheck // the grid then has no dashed arrows
		return s.showGrid(tui.Live{Handle: handle, Role: role})
	}
	_, _ = handle.Do(ctx, steer.Introduce{Operator: account.Session()}) // it is only a courtesy
	events := handle.Subscribe(ctx)
	source, done, err := s.openCommands()
	if err != nil {
		return err
	}
	defer done()
	as := guest
	if source != nil || role == steer.Watches {
		as = observer
	}
	detached := make(chan struct{})
	go func() {
		commands, ending := console.New(handle, s.shell(handle)), console.RunEnded
		if source != nil {
			defer handle.Close() // a later stop is not left to wait for this client
			ending = commands.AtOnce(ctx, source)
		} else if role == steer.Steers {
			ending = commands.AtStops(ctx, console.Prompt(handle), false)
		}
		if ending == console.Detached {
			s.sayGoodbye(ctx, handle, detached)
		}
	}()
	exit := follow(untilGoodbye(events, detached), handle, s.writer(), as)
	if wait.IsClosed(detached) {
		return nil
	}
	return exitStatus(exit)
}

const goodbye = "detach"

// sayGoodbye puts a last answer among the client's events, so that all its earlier ones are shown before it leaves.
func (s *settings) sayGoodbye(ctx context.Context, handle steer.Handle, detached chan<- struct{}) {
	close(detached)
	last := event.Event{Command: goodbye, Text: "the run goes on; to come back: playhead attach " + strconv.Itoa(s.Number)}
	_, _ = handle.Do(ctx, steer.Say{Answer: last}) // if the run has ended, so have its events
}

func untilGoodbye(events <-chan event.Event, detached <-chan struct{}) <-chan event.Event {
	out := make(chan event.Event, cap(events))
	go func() {
		defer close(out)
		for e := range events {
			event.Send(context.Background(), out, &e)
			if e.Type == event.TypeAnswer && e.Command == goodbye && wait.IsClosed(detached) {
				return
			}
		}
	}()
	return out
}
