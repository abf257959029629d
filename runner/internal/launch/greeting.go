package launch

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"time"
)

// The indexes of a greeting's streams.
const (
	Stdout = iota
	Stderr
)

// outputLimit is how much of what a host prints outside the protocol is kept for a message.
const outputLimit = 8 << 10

// Greeting is the start of a session: it reads past login banners to the lines that carry its
// marker, and answers become's password prompt on the way.
type Greeting struct {
	Marker  string
	Context context.Context // the session's life
	Cancel  context.CancelCauseFunc
	Process *Process
	Streams [2]*bufio.Reader
	Drained chan struct{} // closed when nothing more will come on stderr

	become  Become
	timer   *time.Timer
	timeout time.Duration

	mu       sync.Mutex
	output   [2][]byte
	answered bool
	finished bool
}

// NewGreeting readies a session that lasts until ctx ends. It is given up after timeout without progress.
func NewGreeting(ctx context.Context, become Become, timeout time.Duration) *Greeting {
	g := &Greeting{become: become, Marker: fmt.Sprintf("%016x", rand.Uint64()), timeout: timeout, Drained: make(chan struct{})}
	g.Context, g.Cancel = context.WithCancelCause(ctx)
	return g
}

// Start runs the command that is to print the marked lines.
func (g *Greeting) Start(shell Shell, cmd Command) (err error) {
	if g.Process, err = shell.Start(g.Context, cmd); err != nil {
		return err
	}
	g.Streams = [2]*bufio.Reader{bufio.NewReader(g.Process.Stdout), bufio.NewReaderSize(g.Process.Stderr, 512)}
	g.timer = time.AfterFunc(g.timeout, func() {
		if g.become != (Become{}) {
			g.Cancel(fmt.Errorf("%s did not start the work as %s within %v%s", g.become.Method, g.become.User, g.timeout, g.LastOutput()))
			return
		}
		g.Cancel(&UnreachableError{Reason: fmt.Sprintf("the login shell did not start the work within %v%s", g.timeout, g.LastOutput())})
	})
	context.AfterFunc(g.Context, func() { g.timer.Stop() })
	return nil
}

func (g *Greeting) extend() { g.timer.Reset(g.timeout) }

// Finish ends the wait. Nothing that is printed afterwards is taken for a prompt.
func (g *Greeting) Finish() {
	g.timer.Stop()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.finished, g.output = true, [2][]byte{}
}

// Next returns what follows the marker on the stream's next marked line.
func (g *Greeting) Next(stream int) (string, error) {
	r, mark := g.Streams[stream], []byte(g.Marker+":")
	var line []byte
	noted := 0
	for {
		b, err := r.ReadByte()
		if err != nil {
			return "", err
		}
		line = append(line, b)
		if b == '\n' {
			if _, said, ok := bytes.Cut(line, mark); ok {
				return string(bytes.TrimSpace(said)), nil
			}
		} else if r.Buffered() > 0 && len(line) < outputLimit {
			continue
		}
		g.noteOutput(stream, line[noted:])
		if b == '\n' {
			line = line[:0]
		} else if len(line) >= outputLimit {
			line = append(line[:0], line[outputLimit/2:]...)
		}
		noted = len(line)
	}
}

// readStderr follows stderr to its end.
func (g *Greeting) readStderr() {
	defer close(g.Drained)
	for {
		if _, err := g.Next(Stderr); err != nil {
			return
		}
	}
}

func (g *Greeting) noteOutput(stream int, text []byte) {
	g.mu.Lock()
	output := append(g.output[stream], text...)
	g.output[stream] = output[max(0, len(output)-outputLimit):]
	prompted := !g.finished && g.become != (Become{}) && IsPasswordPrompt(string(output[bytes.LastIndexByte(output, '\n')+1:]))
	again := g.answered
	if prompted {
		g.output[stream], g.answered = nil, true
	}
	g.mu.Unlock()

	switch {
	case !prompted:
	case g.become.Password == "":
		g.Cancel(g.become.missingPassword())
	case again:
		g.Cancel(g.become.wrongPassword())
	default:
		_, _ = io.WriteString(g.Process.Stdin, g.become.Password+"\n") // if the session has ended, its output tells why
	}
}

// Settle waits a moment for the last of stderr and the exit status, once stdout has ended.
func (g *Greeting) Settle() (status int) {
	limit := time.After(time.Second)
	for _, done := range []<-chan struct{}{g.Drained, g.Process.Exited} {
		select {
		case <-done:
		case <-limit:
			return StatusUnknown
		case <-g.Context.Done():
			return StatusUnknown
		}
	}
	return g.Process.Status
}

// Explain says why the session ended before the work began.
func (g *Greeting) Explain() error {
	status := g.Settle()
	if err := context.Cause(g.Context); err != nil {
		return err
	}
	g.mu.Lock()
	said, answered := string(g.output[Stdout])+string(g.output[Stderr]), g.answered
	g.mu.Unlock()
	if err := g.become.refusal(said, answered); err != nil {
		return err
	}
	switch {
	case status == StatusUnknown:
		return &UnreachableError{Reason: "the connection closed before the work began" + g.LastOutput()}
	case g.become != (Become{}):
		return fmt.Errorf("cannot run as %s through %s (exit status %d)%s", g.become.User, g.become.Method, status, g.LastOutput())
	}
	return fmt.Errorf("the agent did not start (exit status %d)%s; it needs a POSIX /bin/sh, which raw does not", status, g.LastOutput())
}

// LastOutput is the end of what the host printed, ready to be added to a message.
func (g *Greeting) LastOutput() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	said := string(g.output[Stdout]) + "\n" + string(g.output[Stderr])
	if g.become.Password != "" {
		said = strings.ReplaceAll(said, g.become.Password, "********")
	}
	said = Printable(said)
	if said == "" {
		return ""
	}
	return ": " + said
}
