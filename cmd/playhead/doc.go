package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"playhead/runner"
	"playhead/runner/lib/fqcn"
	"playhead/templating"
)

func docCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "doc [MODULE]",
		Short:             "List the modules, or show one's options",
		Args:              argumentCount(0, 1, "name one module"),
		ValidArgsFunction: completeModule,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 {
				return showModule(command.OutOrStdout(), args[0])
			}
			for _, m := range runner.Modules() {
				fmt.Fprintf(command.OutOrStdout(), "%-23s %s\n", m.Name, m.Summary)
			}
			return nil
		},
	}
}

func completeModule(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return moduleNames(), cobra.ShellCompDirectiveNoFileComp
}

func moduleNames() (names []string) {
	for _, m := range runner.Modules() {
		names = append(append(names, m.Name), m.Aliases...)
	}
	return names
}

func showModule(out io.Writer, name string) error {
	m, ok := runner.FindModule(name)
	if !ok {
		hint := cmp.Or(templating.DidYouMean(fqcn.Base(name), moduleNames()), "'playhead doc' lists them")
		return fmt.Errorf("no built-in module is named '%s'; %s", name, hint)
	}
	const width, indent = 80, "      "
	fmt.Fprintf(out, "%s\n\n%s\n", m.FullName, ansi.Wordwrap(m.Summary+" "+moduleTraits(m), width, ""))
	for _, o := range m.Options {
		help := ansi.Wordwrap(optionHelp(o), width-len(indent), "")
		fmt.Fprintf(out, "\n  %s (%s)\n%s%s\n", optionNames(o), optionTraits(o), indent, strings.ReplaceAll(help, "\n", "\n"+indent))
	}
	return nil
}

// moduleTraits is all that there is to say about a module besides its summary and options.
func moduleTraits(m runner.Module) string {
	var sentences []string
	say := func(applies bool, sentence string) {
		if applies {
			sentences = append(sentences, sentence)
		}
	}
	say(len(m.Aliases) > 0, "Also named "+strings.Join(m.Aliases, " and ")+".")
	say(m.FreeForm, "It takes free-form text.")
	say(m.CheckMode && m.DiffMode, "It supports check mode and diffs.")
	say(m.CheckMode && !m.DiffMode, "It supports check mode.")
	say(!m.CheckMode, "Check mode skips it.")
	say(m.Note != "", m.Note)
	return strings.Join(sentences, " ")
}

func optionNames(o runner.ModuleOption) string {
	return strings.Join(append([]string{o.Name}, o.Aliases...), ", ")
}

func optionTraits(o runner.ModuleOption) string {
	if o.Required {
		return o.Type + ", required"
	} else if o.Default != "" {
		return o.Type + ", default " + o.Default
	}
	return o.Type
}

func optionHelp(o runner.ModuleOption) string {
	if len(o.Choices) > 0 {
		return o.Help + " One of: " + strings.Join(o.Choices, ", ") + "."
	}
	return o.Help
}
