package foreign

import (
	"context"
	"errors"
	"fmt"
	"os"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/route"
	"playhead/templating"
)

// HasConnection reports whether the playbook has a connection plugin of its own under a name.
func (b *Bridge) HasConnection(name string) bool { return b.own().file("connection", name) != "" }

// Connection describes a connection plugin. It fails for one that cannot be loaded.
func (b *Bridge) Connection(name string) (route.ConnectionPlugin, error) {
	if plugin, known := b.connections.Load(name); known {
		return plugin.(route.ConnectionPlugin), nil
	}
	var plugin route.ConnectionPlugin
	if err := b.ask(b.run, request{Op: "connection", Name: name}, &plugin, listener{}); err != nil {
		return plugin, err
	}
	b.connections.Store(name, plugin)
	return plugin, nil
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
	p := &launch.Process{Exited: make(chan struct{}), Status: launch.StatusUnknown}
	w, err := c.forkWithPipes(ctx, p)
	if err != nil {
		return nil, err
	}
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

// forkWithPipes starts a worker that holds the far ends of p's streams. The near ends close with ctx.
func (c carrier) forkWithPipes(ctx context.Context, p *launch.Process) (*worker, error) {
	var near, far []*os.File
	for stream := range 3 {
		ours, theirs, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		if stream == 0 {
			ours, theirs = theirs, ours
		}
		defer theirs.Close()
		context.AfterFunc(ctx, func() { ours.Close() })
		near, far = append(near, ours), append(far, theirs)
	}
	p.Stdin, p.Stdout, p.Stderr = near[0], near[1], near[2]
	return c.bridge.helper.fork(far...)
}
