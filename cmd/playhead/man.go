package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"playhead/runner/console"
	"playhead/runner/event"
)

func manCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "man",
		Short: "Print the manual page, in roff",
		Args:  cobra.NoArgs,
		Run:   func(command *cobra.Command, _ []string) { writeManual(command.OutOrStdout(), command.Root()) },
	}
}

func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n", "\n\\&").Replace(text)
}

func writeManual(w io.Writer, root *cobra.Command) {
	entry := func(term, text string) { fmt.Fprintf(w, ".TP\n\\fB%s\\fR\n%s\n", roff(term), roff(text)) }
	fmt.Fprintf(w, ".TH PLAYHEAD 1 \"\" \"playhead %s\"\n.SH NAME\nplayhead \\- %s\n.SH DESCRIPTION\n%s\n.SH COMMANDS\n", root.Version, root.Short, roff(root.Long))
	told := map[string]bool{}
	for _, name := range []string{"run", "plan", "exec", "why", "resume", "undo", "again", "attach", "runs", "replay", "diff", "export", "dap", "demo", "doc", "completion"} {
		command, _, _ := root.Find([]string{name})
		fmt.Fprintf(w, ".SS \"playhead %s\"\n%s.\n", roff(command.Use), roff(command.Short))
		if name != "run" && command.Flags().Lookup("limit") != nil && command.Flags().Lookup("inventory") != nil {
			fmt.Fprintln(w, "It takes the flags of run that apply, and these.")
		}
		command.Flags().VisitAll(func(f *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(f)
			term := "--" + f.Name
			if value != "" && value != "string" && value != "count" {
				term += " " + value
			}
			if f.Shorthand != "" {
				term = "-" + f.Shorthand + ", " + term
			}
			if !told[term+usage] && !f.Hidden {
				told[term+usage] = true
				entry(term, usage)
			}
		})
	}
	fmt.Fprintln(w, ".SH DEBUGGER COMMANDS\nType them after a colon in the grid, where ? lists the keys, or give them with \\-\\-commands.")
	for _, c := range console.Commands() {
		entry(c.Usage(), c.Help)
	}
	fmt.Fprintln(w, ".SH EXIT STATUS")
	for _, status := range event.ExitStatuses {
		entry(strconv.Itoa(status.Status), strings.ReplaceAll(status.Means, "`", "")+".")
	}
	fmt.Fprintln(w, ".SH FILES")
	entry("ansible.cfg, ~/.ssh/config", "Read as Ansible and ssh read them.")
	entry("$XDG_STATE_HOME/playhead", "The recordings of recent runs, and the journals of those that can be resumed.")
	entry("$XDG_DATA_HOME/playhead/key", "The key that seals both.")
}
