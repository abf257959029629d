package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"playhead/cmd/playhead/internal/editor"
	"playhead/runner/history"
	"playhead/runner/remote"
	"playhead/runner/steer"
)

func dapCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dap",
		Short: "Debug from an editor, by the Debug Adapter Protocol",
		Long:  "Speak the Debug Adapter Protocol on standard input and output. An editor starts this, and then launches a run\n(\"args\", \"cwd\") or attaches to one (\"run\").",
		Args:  argumentCount(0, 0, "dap takes no argument; the editor's launch configuration has the run's"),
		RunE: func(command *cobra.Command, _ []string) error {
			return editor.Serve(command.Context(), os.Stdin, os.Stdout, editorRuns{command.Context()})
		},
	}
}

// editorRuns implements editor.Runs.
type editorRuns struct{ ctx context.Context }

func (e editorRuns) Launch(args []string, dir string) (steer.Handle, error) {
	var s settings
	listener, socket, err := s.listen()
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	child := &exec.Cmd{Args: append([]string{"playhead", "run", "--detach"}, args...), Dir: dir, Stderr: &complaint}
	handle, err := s.startAndJoin(child, listener, socket)
	if _, said := errors.AsType[exitStatus](err); said {
		return nil, errors.New(strings.TrimSpace(complaint.String()))
	}
	return handle, err
}

func (e editorRuns) Attach(name, dir string) (steer.Handle, error) {
	var args []string
	if name != "" {
		args = []string{name}
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	run, err := history.FindLive(e.ctx, args, dir)
	if err != nil {
		return nil, err
	}
	return remote.Dial(e.ctx, run.Socket, steer.Steers)
}
