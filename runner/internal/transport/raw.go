package transport

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/shlex"
)

// RawResult is what a command printed, and how it ended.
type RawResult struct {
	Stdout, Stderr []byte
	Status         int
}

const (
	// rawLimit is how much of one raw command's output is kept. Past it, only rawSample is.
	rawLimit  = 32 << 20
	rawSample = 4 << 10
	// rawLinger is how long output may pause, once the command has exited, before whatever still holds
	// it open is taken for a daemon.
	rawLinger = time.Second
)

// rawRunaway is how much a raw command may print before it is stopped. Tests lower it.
var rawRunaway int64 = 2 << 30

// ErrOutputCut comes with the result of a raw command that ran to its end, but printed more than is kept.
var ErrOutputCut = fmt.Errorf("the command printed more than %d MB", rawLimit>>20)

type rawChunk struct {
	stream int
	text   []byte // nil at the stream's end
}

func (c *connection) raw(ctx context.Context, become Become, line string, input []byte, s Streams) (RawResult, error) {
	session, end := context.WithCancelCause(c.ctx)
	defer end(nil)

	g, err := begin(c.pool, func() (g *launch.Greeting, err error) {
		err = launch.WithTerminalIfNeeded(become, func(tty launch.Terminal) error {
			if input == nil && !c.local {
				tty = launch.CookedTerminal
			}
			g = launch.NewGreeting(session, become, c.sessionTimeout())
			err := c.startRaw(g, become, line, input, tty)
			if err != nil {
				g.Cancel(err)
			}
			return err
		})
		return g, err
	}).wait(ctx)
	if err != nil {
		return RawResult{}, err
	}

	chunks := make(chan rawChunk)
	for stream := range g.Streams {
		c.pool.work.Go(func() {
			if stream == launch.Stderr {
				<-g.Drained
			}
			pump(session, g.Streams[stream], stream, chunks)
		})
	}
	result, err := c.collect(ctx, g, chunks, s)
	if ctx.Err() != nil {
		end(nil)
		awaitExit(c.ctx, g.Process, cancelGrace) // so that the next task does not overlap it
	}
	return result, err
}

// awaitExit reports whether the process has exited within the limit.
func awaitExit(ctx context.Context, p *launch.Process, limit time.Duration) bool {
	select {
	case <-p.Exited:
		return true
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return false
}

// startRaw returns once the command itself is running, and the streams hold only its own output.
func (c *connection) startRaw(g *launch.Greeting, become Become, line string, input []byte, tty launch.Terminal) error {
	elevated := become != (Become{})
	if tty != launch.CookedTerminal {
		line = stopOnDisconnect(line, len(input))
	}
	if elevated {
		// sudo quotes a command that it refuses, so the marked line must not appear in it whole.
		announce := fmt.Sprintf(`echo %s":"%s`, g.Marker, wire.Ready)
		if tty == launch.NoTerminal {
			announce += "; " + announce + " >&2"
		}
		line = "exec " + become.Wrap(announce+"; "+line)
	} else if tty != launch.CookedTerminal {
		line = "exec " + become.Wrap(line)
	}
	if err := g.Start(c.shell, launch.Command{Line: line, Terminal: tty, Transient: true}); err != nil {
		return err
	}
	c.pool.work.Go(func() {
		defer close(g.Drained)
		if elevated && tty == launch.NoTerminal {
			_, _ = g.Next(launch.Stderr) // a failure shows on stdout too
		}
	})
	if elevated {
		if _, err := g.Next(launch.Stdout); err != nil {
			return g.Explain()
		}
	}
	g.Finish()
	c.pool.work.Go(func() { _, _ = g.Process.Stdin.Write(input) }) // a command need not read its input
	return nil
}

// stopOnDisconnect makes a script that gives the command exactly size bytes of input, and stops it if the
// session's input then ends while it runs. Without a terminal to hang up, nothing else would.
func stopOnDisconnect(line string, size int) string {
	feed := "true"
	if size > 0 {
		feed = fmt.Sprint("head -c ", size)
	}
	const watch = "(exec <&3 >/dev/null 2>&1; cat; kill -0 $$ && trap : TERM && kill -TERM 0 && sleep 3 && kill -KILL 0)"
	return fmt.Sprintf("exec 3<&0; { %s; %s & } | /bin/sh -c %s 3<&-", feed, watch, shlex.Quote(line))
}

func pump(ctx context.Context, r io.Reader, stream int, chunks chan<- rawChunk) {
	buffer := make([]byte, 32<<10)
	for {
		chunk := rawChunk{stream: stream}
		if n, _ := io.ReadAtLeast(r, buffer, 1); n > 0 {
			chunk.text = bytes.Clone(buffer[:n])
		}
		select {
		case chunks <- chunk:
		case <-ctx.Done():
			return
		}
		if chunk.text == nil {
			return
		}
	}
}

func (c *connection) collect(ctx context.Context, g *launch.Greeting, chunks <-chan rawChunk, s Streams) (RawResult, error) {
	var output [2][]byte
	var printed int64
	var quiet <-chan time.Time
	exited := g.Process.Exited
	for open := len(output); open > 0 || exited != nil; {
		select {
		case chunk := <-chunks:
			if chunk.text == nil {
				open--
				continue
			}
			printed += int64(len(chunk.text))
			if printed > rawRunaway {
				return RawResult{}, fmt.Errorf("the command was stopped for printing more than %d MB; send its output to a file", rawRunaway>>20)
			}
			if printed <= rawLimit {
				output[chunk.stream] = append(output[chunk.stream], chunk.text...)
				s.show(chunk.stream, chunk.text)
			}
		case <-exited:
			exited = nil
		case <-quiet:
			open = 0
		case <-ctx.Done():
			return RawResult{}, context.Cause(ctx)
		case <-g.Context.Done():
			return RawResult{}, lost(context.Cause(g.Context))
		}
		if exited == nil {
			quiet = time.After(rawLinger)
		}
	}
	if g.Process.Status == launch.StatusUnknown {
		return RawResult{}, lost(c.loss(""))
	}
	result := RawResult{Stdout: output[launch.Stdout], Stderr: output[launch.Stderr], Status: g.Process.Status}
	if printed > rawLimit {
		result.Stdout = result.Stdout[:min(len(result.Stdout), rawSample)]
		result.Stderr = result.Stderr[:min(len(result.Stderr), rawSample)]
		return result, ErrOutputCut
	}
	return result, nil
}
