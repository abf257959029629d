package transport

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"playhead/runner/internal/wire"
)

// RawResult is what a command printed, and how it ended.
type RawResult struct {
	Stdout, Stderr []byte
	Status         int
}

const (
	// rawLimit bounds what one raw command prints.
	rawLimit = 32 << 20
	// rawLinger is how long output may pause, once the command has exited, before whatever still holds
	// it open is taken for a daemon.
	rawLinger = time.Second
)

type rawChunk struct {
	stream int
	text   []byte // nil at the stream's end
}

func (c *connection) raw(ctx context.Context, become Become, line string, input []byte, s Streams) (RawResult, error) {
	session, end := context.WithCancelCause(c.ctx)
	defer end(nil)

	g, err := begin(c.pool, func() (g *greeting, err error) {
		err = withTerminalIfNeeded(become, func(tty terminal) error {
			if input == nil && !c.local {
				tty = cookedTerminal
			}
			g = c.newGreeting(session, become)
			err := startRaw(g, line, input, tty)
			if err != nil {
				g.cancel(err)
			}
			return err
		})
		return g, err
	}).wait(ctx)
	if err != nil {
		return RawResult{}, err
	}

	chunks := make(chan rawChunk)
	for stream := range g.streams {
		c.pool.work.Go(func() {
			if stream == stderr {
				<-g.drained
			}
			pump(session, g.streams[stream], stream, chunks)
		})
	}
	return collect(ctx, g, chunks, s)
}

// startRaw returns once the command itself is running, and the streams hold only its own output.
func startRaw(g *greeting, line string, input []byte, tty terminal) error {
	elevated := g.become != (Become{})
	if tty != cookedTerminal {
		line = tethered(line, len(input))
	}
	if elevated {
		// sudo quotes a command that it refuses, so the marked line must not appear in it whole.
		announce := fmt.Sprintf(`echo %s":"%s`, g.marker, wire.Ready)
		if tty == noTerminal {
			announce += "; " + announce + " >&2"
		}
		line = "exec " + g.become.wrap(announce+"; "+line)
	} else if tty != cookedTerminal {
		line = "exec " + g.become.wrap(line)
	}
	if err := g.start(command{line: line, terminal: tty, transient: true}); err != nil {
		return err
	}
	g.conn.pool.work.Go(func() {
		defer close(g.drained)
		if elevated && tty == noTerminal {
			_, _ = g.next(stderr) // a failure shows on stdout too
		}
	})
	if elevated {
		if _, err := g.next(stdout); err != nil {
			return g.explain()
		}
	}
	g.finish()
	g.conn.pool.work.Go(func() { _, _ = g.process.stdin.Write(input) }) // a command need not read its input
	return nil
}

// tethered makes a script that gives the command exactly size bytes of input, and kills it if the
// session's input then ends while it runs. Without a terminal to hang up, nothing else would.
func tethered(line string, size int) string {
	feed := "true"
	if size > 0 {
		feed = fmt.Sprint("head -c ", size)
	}
	const watch = "(exec <&3 >/dev/null 2>&1; cat; kill -0 $$ && kill -TERM 0)"
	return fmt.Sprintf("exec 3<&0; { %s; %s & } | /bin/sh -c %s 3<&-", feed, watch, quote(line))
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

func collect(ctx context.Context, g *greeting, chunks <-chan rawChunk, s Streams) (RawResult, error) {
	var output [2][]byte
	var quiet <-chan time.Time
	exited := g.process.exited
	for open := len(output); open > 0 || exited != nil; {
		select {
		case chunk := <-chunks:
			if chunk.text == nil {
				open--
				continue
			}
			if len(output[stdout])+len(output[stderr])+len(chunk.text) > rawLimit {
				return RawResult{}, fmt.Errorf("the command was stopped for printing more than %d MB; send its output to a file", rawLimit>>20)
			}
			output[chunk.stream] = append(output[chunk.stream], chunk.text...)
			s.show(chunk.stream, chunk.text)
		case <-exited:
			exited = nil
		case <-quiet:
			open = 0
		case <-ctx.Done():
			return RawResult{}, context.Cause(ctx)
		case <-g.ctx.Done():
			return RawResult{}, lost(context.Cause(g.ctx))
		}
		if exited == nil {
			quiet = time.After(rawLinger)
		}
	}
	if g.process.status == statusUnknown {
		return RawResult{}, lost(g.loss(""))
	}
	return RawResult{Stdout: output[stdout], Stderr: output[stderr], Status: g.process.status}, nil
}
