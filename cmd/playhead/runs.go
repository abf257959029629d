package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"playhead/runner/history"
	"playhead/runner/lib/tilde"
	"playhead/runner/report"
)

func runsCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:     "runs",
		Short:   "List running, paused and past runs",
		Long:    "List running, paused and past runs, the newest first. On a terminal, pick one to open, attach to, resume, undo or compare.",
		Example: "  playhead runs\n  playhead runs --ui json",
		Args:    argumentCount(0, 0, "runs takes no argument; open one with 'playhead replay RUN'"),
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, _ []string) error {
			runs, err := history.List(command.Context())
			switch {
			case err != nil:
				return err
			case s.ui == "json":
				return printRunsAsJSON(runs)
			case s.ui == "plain" || len(runs) == 0:
				return printRuns(runs)
			}
			return showHome(true)
		},
	}
	command.Flags().StringVar(&s.ui, "ui", "auto", "auto, tui, plain or json; auto is the home screen on a terminal and plain otherwise")
	return command
}

var runHeadings = []string{"RUN", "STATE", "BEGAN", "TOOK", "PLAYBOOK", "HOSTS", "COMMIT", "DIRECTORY", "BY"}

func runColumns(r history.Run) []string {
	return []string{
		strconv.Itoa(r.Number), string(r.State), r.Time.Local().Format("2006-01-02 15:04"), r.Duration.Round(time.Second).String(),
		r.Options(onTerminal(os.Stdout)), cmp.Or(r.Hosts.String(), "-"), cmp.Or(r.Revision(), "-"), tilde.Shorten(r.Dir), cmp.Or(r.User, "-"),
	}
}

func printRuns(runs []history.Run) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(runHeadings, "\t"))
	for _, run := range runs {
		fmt.Fprintln(table, report.Harmless(strings.ReplaceAll(strings.Join(runColumns(run), "\t"), "\n", " ")))
	}
	return table.Flush()
}

func printRunsAsJSON(runs []history.Run) error {
	for _, run := range runs {
		if err := report.WriteLine(os.Stdout, run); err != nil {
			return err
		}
	}
	return nil
}
