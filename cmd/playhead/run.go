package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"playhead/runner"
)

func runCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:     "run [flags] PLAYBOOK...",
		Short:   "Run playbooks, with ansible-playbook's flags",
		Example: "  playhead run -i hosts site.yml\n  playhead run -i hosts --break failed site.yml\n  playhead run -i hosts --break 'delegated if host == \"web2\"' site.yml",
		Version: version,
		Args:    needsPlaybooks,
		RunE: func(command *cobra.Command, args []string) error {
			s.Playbooks = args
			return s.run(command)
		},
	}
	s.declareDebugger(command)
	s.declare(command)
	return command
}

func (s *settings) run(command *cobra.Command) error {
	if err := s.resolve(command); err != nil {
		return err
	}
	switch s.commands {
	case "":
	case "-":
		s.Commands = os.Stdin
	default:
		file, err := os.Open(s.commands)
		if err != nil {
			return fmt.Errorf("--commands: %w", err)
		}
		defer file.Close()
		s.Commands = file
	}
	run, err := s.start()
	if err != nil {
		return err
	}
	events := s.record(command, run)
	if s.ui == "tui" {
		exit, err := showGrid(events, run, os.Stdout)
		return cmp.Or[error](err, exitStatus(exit))
	}
	return exitStatus(follow(events, run, s.writer()))
}

func (s *settings) start() (*runner.Run, error) {
	if s.list != (runner.Listing{}) || s.syntaxCheck {
		return runner.List(context.Background(), s.Options, s.list, os.Stdout)
	}
	return runner.Start(context.Background(), s.Options)
}
