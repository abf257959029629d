package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/console"
	"playhead/runner/event"
	"playhead/runner/report"
)

func whyCommand() *cobra.Command {
	s := settings{ui: "plain"}
	command := &cobra.Command{
		Use:   "why [flags] HOST VAR [PLAYBOOK...]",
		Short: "Say what a host's variable is, and where that comes from",
		Long: "List every definition of a host's variable, the winner first, without a run. With a playbook, it does so again\n" +
			"wherever the value or its source changes. No host is contacted unless --gather is given.",
		Example: "  playhead why web2 release -i prod\n  playhead why web2 app.cache.size -i prod site.yml",
		Args:    argumentCount(2, math.MaxInt, "name a host and a variable"),
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, args []string) error {
			host := args[0]
			s.Playbooks = args[2:]
			var answers []string
			run, err := runner.Why(command.Context(), s.Options, host, args[1], func(f runner.Finding) {
				text := console.Explain(f.Origin, host)
				if len(s.Playbooks) > 0 {
					text = placeOf(f) + "\n" + text
				}
				answers = append(answers, report.Harmless(text)+"\n")
			})
			if err != nil {
				return err
			}
			exit := follow(run.Subscribe(command.Context()), run, troubleWriter{s.writer()}, owner)
			fmt.Print(strings.Join(answers, "\n"))
			return exitStatus(exit)
		},
	}
	command.Flags().SortFlags = false
	s.declareSources(command)
	command.Flags().BoolVar(&s.Gather, "gather", false, "gather facts first, and change nothing")
	s.declareVault(command)
	return command
}

func placeOf(f runner.Finding) string {
	if f.Task == "" {
		return "At the end of the play '" + f.Play + "':"
	}
	return "From '" + f.Task + "' on, at " + f.Pos.String() + " in the play '" + f.Play + "':"
}

// troubleWriter passes on only a plan's errors and its plain warnings.
type troubleWriter struct{ writer }

func (w troubleWriter) Write(e event.Event) {
	if e.Type == event.TypeError || e.Type == event.TypeNotice && e.Kind == "" {
		w.writer.Write(e)
	}
}
