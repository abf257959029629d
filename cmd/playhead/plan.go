package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/report"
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
			w := &planWriter{writer: s.writer(), asJSON: s.ui == "json", said: map[string]bool{}}
			exit := exitStatus(follow(run.Subscribe(command.Context()), run, w, owner))
			if exit == 0 && strict && len(w.hazards) > 0 {
				return exitError
			}
			return exit
		},
	}
	command.Flags().BoolVar(&strict, "strict", false, "exit 1 if there is any hazard")
	command.Flags().BoolVar(&s.Gather, "gather", false, "gather facts first, and change nothing")
	s.declare(command)
	return command
}

// planWriter prints each note once, then the grid, then the hazards, and last what the plan could not see.
type planWriter struct {
	writer
	asJSON          bool
	events, hazards []event.Event
	said            map[string]bool
	unseen          string
}

func (w *planWriter) Write(e event.Event) {
	w.events = append(w.events, e)
	if e.Type == event.TypeHazard {
		w.hazards = append(w.hazards, e)
	}
	switch {
	case w.asJSON || e.Type == event.TypeError:
		w.writer.Write(e)
	case e.Type == event.TypeNotice && e.Kind == event.NoticeUnseen:
		w.unseen = e.Message
	case e.Type == event.TypeNotice && !w.said[e.Message]:
		w.said[e.Message] = true
		w.writer.Write(e)
	case e.Type == event.TypeEnd:
		_ = tui.Plan(w.events, os.Stdout) // as with plain output, a reader may leave early
		for _, hazard := range w.hazards {
			w.writer.Write(hazard)
		}
		if w.unseen != "" {
			fmt.Println("\n" + report.Harmless(w.unseen))
		}
	}
}
