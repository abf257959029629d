package main

import (
	"os"

	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/tui"
)

func planCommand() *cobra.Command {
	var s settings
	var strict bool
	command := &cobra.Command{
		Use:     "plan [flags] PLAYBOOK...",
		Short:   "Show routes and hazards, contacting no host",
		Example: "  playhead plan -i hosts site.yml\n  playhead plan -i hosts --strict site.yml",
		Args:    needsPlaybooks,
		RunE: func(command *cobra.Command, args []string) error {
			s.Playbooks, s.Plan = args, true
			if err := s.resolve(command); err != nil {
				return err
			}
			run, err := runner.Start(command.Context(), s.Options)
			if err != nil {
				return err
			}
			w := &planWriter{writer: s.writer(), asJSON: s.ui == "json"}
			exit := exitStatus(follow(run.Subscribe(command.Context()), run, w, owner))
			if exit == 0 && strict && w.hazards > 0 {
				return exitError
			}
			return exit
		},
	}
	command.Flags().BoolVar(&strict, "strict", false, "exit 1 if there is any hazard")
	s.declare(command)
	return command
}

// planWriter counts hazards, and holds the events back until the whole grid can be drawn.
type planWriter struct {
	writer
	asJSON  bool
	events  []event.Event
	hazards int
}

func (w *planWriter) Write(e event.Event) {
	if e.Type == event.TypeHazard {
		w.hazards++
	}
	if w.asJSON || e.Type == event.TypeNotice || e.Type == event.TypeError || e.Type == event.TypeHazard {
		w.writer.Write(e)
	}
	if w.events = append(w.events, e); e.Type == event.TypeEnd && !w.asJSON {
		_ = tui.Plan(w.events, os.Stdout) // as with plain output, a reader may leave early
	}
}
