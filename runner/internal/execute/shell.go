package execute

import (
	"context"
	"io"

	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
	"playhead/runner/steer"
	"playhead/templating"
)

// Shell joins a terminal to a shell by a turn's route, with its task's environment and directory.
// The caller ends the terminal's input once Shell has returned.
func (x *Executor) Shell(ctx context.Context, s *turn.HostTask, t *turn.Prepared, operator steer.Terminal) (int, error) {
	env, err := s.Environment(t.Scope)
	if err != nil {
		return 0, err
	}
	env["TERM"] = operator.Name
	directory, _ := templating.AsString(t.Args.Value("chdir"))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	shell := x.pool.Link(t.Route.Endpoint).OpenTerminal(ctx, transport.TerminalOptions{Dir: directory, Env: env, Columns: operator.Size.Columns, Rows: operator.Size.Rows})
	defer x.TimePassed()
	defer shell.Close()
	go func() {
		_, _ = io.Copy(shell, operator.In) // it ends with either side
		cancel()
	}()
	go func() {
		for {
			select {
			case size := <-operator.Resizes:
				_ = shell.Resize(size.Columns, size.Rows) // it fails only once the shell has ended
			case <-ctx.Done():
				return
			}
		}
	}()
	if _, err := io.Copy(operator.Out, shell); err != nil {
		cancel()
	}
	return shell.Wait()
}
