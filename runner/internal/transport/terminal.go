package transport

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/module/terminal"
	"playhead/runner/internal/wire"
)

// TerminalOptions say what a terminal runs.
type TerminalOptions struct {
	Command       string            // for the account's shell; without one the shell is interactive
	Dir           string            // where a task would start, if empty
	Env           map[string]string // over the account's own. Give TERM here.
	Columns, Rows int
}

// Terminal is a shell on a machine. Write gives it keys, and Read what it shows, ending with io.EOF.
// It must be read for the shell to go on.
type Terminal struct {
	keys, sizes *io.PipeWriter
	screen      *io.PipeReader
	hangUp      context.CancelFunc

	ended  chan struct{}
	status int
	err    error
}

// OpenTerminal starts a shell as a task would start: over the same connection, as the same account.
// It returns at once, and Wait reports a failure to start. Nothing of the options is on a command line but Command.
func (l Link) OpenTerminal(ctx context.Context, o TerminalOptions) *Terminal {
	t := &Terminal{ended: make(chan struct{})}
	ctx, t.hangUp = context.WithCancel(ctx)
	var offered [2]*io.PipeReader
	var shown *io.PipeWriter
	offered[terminal.Keys], t.keys = io.Pipe()
	offered[terminal.Sizes], t.sizes = io.Pipe()
	t.screen, shown = io.Pipe()
	context.AfterFunc(ctx, func() { shown.Close() })

	args, _ := json.Marshal(terminal.Request{Command: o.Command, Dir: o.Dir, Columns: o.Columns, Rows: o.Rows}) // only text and numbers
	req := wire.Request{Module: terminal.Name, Args: args, Env: o.Env, Files: []wire.File{{Size: -1}, {Size: -1}}}
	streams := Streams{Fetched: shown, Open: func(index int) (io.ReadCloser, error) { return offered[index], nil }}
	go func() {
		defer close(t.ended)
		defer t.hangUp()
		reply, err := l.During("").Call(ctx, req, streams)
		for _, r := range offered {
			r.Close()
		}
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		t.status, t.err = exitOf(reply, err)
	}()
	return t
}

func exitOf(reply json.RawMessage, err error) (int, error) {
	if err != nil {
		return launch.StatusUnknown, err
	}
	var result struct{ RC int }
	if err := wire.ReadResult(reply, &result); err != nil {
		return launch.StatusUnknown, errors.New(launch.Printable(err.Error()))
	}
	return result.RC, nil
}

func (t *Terminal) Read(p []byte) (int, error)  { return t.screen.Read(p) }
func (t *Terminal) Write(p []byte) (int, error) { return t.keys.Write(p) }

// Resize tells the shell its window's new size. Like Write, it waits until the shell has started or failed to.
func (t *Terminal) Resize(columns, rows int) error {
	return binary.Write(t.sizes, binary.BigEndian, terminal.Size{Columns: uint16(columns), Rows: uint16(rows)})
}

// Wait returns the shell's exit status, or why there is none.
func (t *Terminal) Wait() (status int, err error) {
	<-t.ended
	return t.status, t.err
}

// Close hangs up on the shell if it still runs, and waits for its end.
func (t *Terminal) Close() error {
	t.hangUp()
	<-t.ended
	return nil
}
