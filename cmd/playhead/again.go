package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playhead/runner/event"
	"playhead/runner/history"
	"playhead/runner/lib/git"
	"playhead/runner/recording"
	"playhead/runner/report"
)

func againCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:   "again [flags] [RUN]",
		Short: "Start a new run with the options of an earlier one",
		Long: "Start a new run with the playbooks, options and ANSIBLE_* variables of an earlier one, by default the last of this\n" +
			"directory. A flag given here replaces the run's own, but -e adds to it. Breakpoints are not repeated.",
		Example: "  playhead again\n  playhead again 42 --check\n  playhead again 42 -l web2 -e release=1.4.3",
		Args:    atMostOneRun,
		RunE: func(command *cobra.Command, args []string) error {
			path, err := findRepeatable(args)
			if err != nil {
				return err
			}
			arguments, err := s.prepareRepeat(command, path)
			if err != nil {
				return fmt.Errorf("cannot repeat %s: %w", history.NameOf(path), err)
			}
			return nextCommand{args: arguments, fromScreen: lineOf(command).fromScreen}
		},
	}
	s.declareDebugger(command)
	s.declare(command)
	return command
}

// findRepeatable never takes another directory's run unless it is named.
func findRepeatable(args []string) (string, error) {
	path, err := history.FindRecording(args)
	if err != nil || len(args) > 0 {
		return path, err
	}
	here, _ := os.Getwd() // then no run was started here
	if summary, err := recording.Summarize(path); err != nil || summary.WorkDir != here {
		return "", errors.New("no run was started in this directory; name one from 'playhead runs'")
	}
	return path, nil
}

// prepareRepeat gives this process the run's directory and environment, says what has changed, and gives the command line.
func (s *settings) prepareRepeat(command *cobra.Command, path string) ([]string, error) {
	summary, err := recording.Summarize(path)
	if err != nil {
		return nil, err
	}
	if summary.Undoes != 0 { // whoever has just undone a deploy must name it to get it back
		return nil, fmt.Errorf("it is the undo of run %[1]d; to start that run again: playhead again %[1]d", summary.Undoes)
	}
	earlier, err := summary.Invocation()
	if err != nil {
		return nil, err
	}
	s.makePathsAbsolute()
	flags := flagValues{}
	maps.Copy(flags, earlier.Flags)
	maps.Copy(flags, givenFlags(command))
	flags[extraVarsFlag] = slices.Concat(earlier.Flags[extraVarsFlag], s.ExtraVars)
	for _, name := range earlier.Withheld {
		if !slices.ContainsFunc(s.ExtraVars, func(given string) bool { return strings.Contains(given, name) || strings.HasPrefix(given, "@") }) {
			return nil, fmt.Errorf("it was given %[1]s with -e, and a password is never stored; give it again, as in -e %[1]s=…", name)
		}
	}
	s.addSessionFlags(command, flags)
	reportEdits(command.Context(), path, summary)
	if err := goTo(summary.WorkDir, earlier.Env); err != nil {
		return nil, err
	}
	if earlier.Pattern == "" {
		return commandArguments("run", flags, earlier.Playbooks), nil
	}
	for name := range flags {
		if execCommand().Flags().Lookup(name) == nil {
			return nil, errors.New("it was an exec, which has no --" + name)
		}
	}
	return commandArguments("exec", flags, []string{earlier.Pattern}), nil
}

func (s *settings) addSessionFlags(command *cobra.Command, flags flagValues) {
	for _, name := range sessionFlags {
		if command.Flags().Changed(name) {
			flags[name] = []string{command.Flag(name).Value.String()}
		}
	}
	flags["break"] = s.Breaks
}

// reportEdits says on standard error whether the files are still those of a run.
func reportEdits(ctx context.Context, path string, summary recording.Summary) {
	name := history.NameOf(path)
	text := "Repeating " + name + " of " + strings.Join(summary.Playbooks, ", ") + "."
	if edited := history.EditedSince(ctx, path, summary); edited != nil {
		text += " Files have changed since: " + event.Names(edited) + "."
	}
	if summary.Commit != "" && len(summary.Playbooks) > 0 {
		dir := filepath.Dir(summary.Playbooks[0])
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(summary.WorkDir, dir)
		}
		if now := git.ReadStatus(dir).Commit; now != summary.Commit && now != "" {
			text += " The commit was " + git.ShortCommit(summary.Commit) + ", and is now " + git.ShortCommit(now) + "."
		}
	}
	fmt.Fprintln(os.Stderr, report.Harmless(text))
}
