package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"playhead/runner"
)

func execCommand() *cobra.Command {
	var s settings
	var poll int
	s.AdHoc = &runner.AdHoc{}
	command := &cobra.Command{
		Use:     "exec [flags] PATTERN",
		Short:   "Run one module on some hosts, with the flags of ansible",
		Long:    "Run one module on the hosts of a pattern. The grid puts the hosts that give the same answer together;\nelsewhere the output is that of ansible.",
		Example: "  playhead exec web -a uptime\n  playhead exec web -m shell -a 'df -h | grep /var'\n  playhead exec db -b -m service -a 'name=postgresql state=restarted'",
		Args: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) != 1 || strings.TrimSpace(args[0]) == "":
				return usageError{errors.New("name one pattern of hosts, such as all, and give the command with -a")}
			case command.Flags().Changed("tree"):
				return usageError{errors.New("--tree is not supported; --ui json has each host's result")}
			case command.Flags().Changed("module-name") && s.AdHoc.Module == "":
				return usageError{errors.New("--module-name is empty")}
			}
			return nil
		},
		PreRunE: s.resolve,
		RunE: func(command *cobra.Command, args []string) error {
			s.AdHoc.Pattern = args[0]
			s.flags = givenFlags(command)
			if command.Flags().Changed("poll") {
				s.AdHoc.Poll = &poll
			}
			return s.run(noSetup)
		},
	}
	f := command.Flags()
	f.StringVarP(&s.AdHoc.Module, "module-name", "m", "", "the `MODULE` to run (default command)")
	f.StringVarP(&s.AdHoc.Args, "args", "a", "", "its `ARGUMENTS`: a command, NAME=VALUE pairs, or a JSON object")
	f.BoolVarP(&s.AdHoc.OneLine, "one-line", "o", false, "print each host's answer on one line")
	f.IntVarP(&s.AdHoc.Async, "background", "B", 0, "run it in the background, for at most these `SECONDS`")
	f.IntVarP(&poll, "poll", "P", 0, "with -B, look this many `SECONDS` apart; 0 does not wait (default 15)")
	f.IntVar(&s.AdHoc.Timeout, "task-timeout", 0, "fail it after these `SECONDS`")
	f.StringVar(&s.AdHoc.Dir, "playbook-dir", "", "take group_vars, roles and files from this `DIRECTORY`")
	f.StringP("tree", "t", "", "")
	_ = f.MarkHidden("tree") // it was declared just now
	s.declare(command)
	s.declareDebugger(command)
	command.ValidArgsFunction = cobra.NoFileCompletions
	_ = command.RegisterFlagCompletionFunc("module-name", completeModule)
	return command
}
