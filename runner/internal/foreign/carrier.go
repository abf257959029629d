package foreign

import (
	"context"
	"errors"
	"fmt"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/launch/session"
	"playhead/runner/internal/route"
	"playhead/templating"
)

// HasConnection reports whether the playbook has a connection plugin of its own under a name.
func (b *Bridge) HasConnection(name string) bool { return b.own().file("connection", name) != "" }

// Connection describes a connection plugin. It fails for one that cannot be loaded.
func (b *Bridge) Connection(name string) (route.ConnectionPlugin, error) {
	return cached(&b.connections, name, func() (plugin route.ConnectionPlugin, err error) {
		err = b.ask(b.run, request{Op: "connection", Name: name}, &plugin, listener{})
		return plugin, err
	})
}

// Carrier returns what starts commands through a connection plugin. The same settings give the same one.
func (b *Bridge) Carrier(plugin string, variables, login *templating.Dict) launch.Shell {
	return carrier{b, plugin, encode(templating.Data{Value: []any{variables, login}})}
}

// carrier is comparable, so that an endpoint which has one is still a key.
type carrier struct {
	bridge   *Bridge
	plugin   string
	settings string
}

// Start gives the command a worker of its own, which lasts as long as the command.
func (c carrier) Start(ctx context.Context, cmd launch.Command) (*launch.Process, error) {
	if cmd.Terminal == launch.RawTerminal {
		return nil, fmt.Errorf("this become needs a terminal, and the connection plugin '%s' has none", c.plugin)
	}
	ours, theirs, err := session.Pipes()
	context.AfterFunc(ctx, ours.Close)
	var w *worker
	if err == nil {
		w, err = c.bridge.helper.fork(theirs[:]...)
	}
	theirs.Close()
	if err != nil {
		return nil, err
	}
	p := &launch.Process{Stdin: ours[0], Stdout: ours[1], Stderr: ours[2], Exited: make(chan struct{}), Status: launch.StatusUnknown}
	r := request{Op: "carry", Name: c.plugin, Path: cmd.Line, Arguments: c.settings}
	if cmd.Terminal == launch.CookedTerminal {
		r.Kind = "no input"
	}
	started, failed := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(p.Exited)
		defer w.Close()
		failed <- c.bridge.askWorker(ctx, w, r, &p.Status, listener{answer: func(question) (any, error) {
			close(started)
			return nil, nil
		}})
	}()
	select {
	case <-started:
		return p, nil
	case err := <-failed:
		if err == nil {
			return p, nil
		}
		if lost, ok := errors.AsType[*launch.UnreachableError](err); ok {
			return nil, lost
		}
		return nil, fmt.Errorf("the connection plugin '%s' failed: %w", c.plugin, err)
	}
}
