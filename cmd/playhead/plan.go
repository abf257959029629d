package main

import (
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/report"
	"playhead/runner/state"
	"playhead/tui"
)

func planCommand() *cobra.Command {
	var s settings
	var strict bool
	command := &cobra.Command{
		Use:   "plan [flags] PLAYBOOK...",
		Short: "Show what would run where, contacting no host, and start it from there",
		Long: "Show which hosts would run which tasks, with routes and hazards, contacting no host. On a terminal it is the grid,\n" +
			"in which you choose hosts, tags and variables, and start a run. As text, a long plan folds like rows unless -v is given.",
		Example: "  playhead plan -i hosts site.yml\n  playhead plan -i hosts --strict site.yml",
		Args:    argumentCount(1, math.MaxInt, "name a playbook"),
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, args []string) error {
			s.Playbooks, s.Plan = args, true
			if s.ui == "tui" {
				return s.showPlan(givenFlags(command), strict)
			}
			run, err := runner.Start(command.Context(), s.Options)
			if err != nil {
				return err
			}
			w := &planWriter{writer: s.writer(), asJSON: s.ui == "json", verbose: s.Verbosity > 0, run: state.New()}
			exit := exitStatus(follow(run.Subscribe(command.Context()), run, w, owner))
			if exit == 0 && strict && len(w.run.Hazards) > 0 {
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

// planWriter prints the notices, then the grid, then the hazards, and last what the plan could not see.
type planWriter struct {
	writer
	asJSON, verbose bool
	run             *state.Run
	unseen          string
}

func (w *planWriter) Write(e event.Event) {
	w.run.Fold(&e)
	switch {
	case w.asJSON || e.Type == event.TypeError:
		w.writer.Write(e)
	case e.Type == event.TypeNotice && e.Kind == event.NoticeUnseen:
		w.unseen = e.Message
	case e.Type == event.TypeNotice && (e.Kind != event.NoticeNotNative || w.verbose):
		w.writer.Write(e)
	case e.Type == event.TypeEnd:
		w.finish()
	}
}

func (w *planWriter) finish() {
	if modules := w.run.NotNative(); modules != "" && !w.verbose {
		w.writer.Write(event.Event{Type: event.TypeNotice, Message: modules + "; -v says what each needs"})
	}
	_ = w.Flush()                                   // as with plain output, a reader may leave early
	_ = tui.PrintPlan(w.run, !w.verbose, os.Stdout) // likewise
	for _, hazard := range w.run.Hazards {
		w.writer.Write(hazard)
	}
	_ = w.Flush()
	if w.unseen != "" {
		fmt.Println("\n" + report.Harmless(w.unseen))
	}
}
