package transport

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	stdout = iota
	stderr

	// heardLimit is how much of what a host prints outside the protocol is kept for a message.
	heardLimit = 8 << 10
)

// greeting is the start of a session: it reads past login banners to the lines that carry its
// marker, and answers become's password prompt on the way.
type greeting struct {
	conn     *connection
	become   Become
	marker   string
	ctx      context.Context // the session's life
	cancel   context.CancelCauseFunc
	process  *process
	streams  [2]*bufio.Reader
	timer    *time.Timer
	patience time.Duration
	drained  chan struct{} // closed when nothing more will be heard on stderr

	mu       sync.Mutex
	heard    [2][]byte
	answered bool
	finished bool
}

func (c *connection) newGreeting(ctx context.Context, become Become) *greeting {
	// A login runs shell start-up files and PAM, which take longer than a handshake.
	g := &greeting{conn: c, become: become, marker: rand.Text()[:16], patience: 3 * c.timeout, drained: make(chan struct{})}
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g
}

func (g *greeting) start(cmd command) (err error) {
	if g.process, err = g.conn.shell.start(g.ctx, cmd); err != nil {
		return err
	}
	g.streams = [2]*bufio.Reader{bufio.NewReader(g.process.stdout), bufio.NewReaderSize(g.process.stderr, 512)}
	g.timer = time.AfterFunc(g.patience, func() {
		if g.become != (Become{}) {
			g.cancel(fmt.Errorf("%s did not start the work as %s within %v%s", g.become.Method, g.become.User, g.patience, g.lastWords()))
			return
		}
		g.cancel(&UnreachableError{Reason: fmt.Sprintf("the login shell did not start the work within %v%s", g.patience, g.lastWords())})
	})
	context.AfterFunc(g.ctx, func() { g.timer.Stop() })
	return nil
}

func (g *greeting) extend() { g.timer.Reset(g.patience) }

// finish ends the wait. Nothing that is printed afterwards is taken for a prompt.
func (g *greeting) finish() {
	g.timer.Stop()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.finished, g.heard = true, [2][]byte{}
}

// next returns what follows the marker on the stream's next marked line.
func (g *greeting) next(stream int) (string, error) {
	r, mark := g.streams[stream], []byte(g.marker+":")
	var line []byte
	told := 0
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
		} else if r.Buffered() > 0 && len(line) < heardLimit {
			continue
		}
		g.hear(stream, line[told:])
		if b == '\n' {
			line = line[:0]
		} else if len(line) >= heardLimit {
			line = append(line[:0], line[heardLimit/2:]...)
		}
		told = len(line)
	}
}

// overhear follows stderr to its end.
func (g *greeting) overhear() {
	defer close(g.drained)
	for {
		if _, err := g.next(stderr); err != nil {
			return
		}
	}
}

func (g *greeting) hear(stream int, text []byte) {
	g.mu.Lock()
	heard := append(g.heard[stream], text...)
	g.heard[stream] = heard[max(0, len(heard)-heardLimit):]
	prompted := !g.finished && g.become != (Become{}) && passwordPrompt.Match(heard[bytes.LastIndexByte(heard, '\n')+1:])
	again := g.answered
	if prompted {
		g.heard[stream], g.answered = nil, true
	}
	g.mu.Unlock()

	switch {
	case !prompted:
	case g.become.Password == "":
		g.cancel(g.become.missingPassword())
	case again:
		g.cancel(g.become.wrongPassword())
	default:
		_, _ = io.WriteString(g.process.stdin, g.become.Password+"\n") // if the session has ended, its output tells why
	}
}

// settle waits a moment for the last of stderr and the exit status, once stdout has ended.
func (g *greeting) settle() (status int) {
	limit := time.After(time.Second)
	for _, done := range []<-chan struct{}{g.drained, g.process.exited} {
		select {
		case <-done:
		case <-limit:
			return statusUnknown
		case <-g.ctx.Done():
			return statusUnknown
		}
	}
	return g.process.status
}

// explain says why the session ended before the work began.
func (g *greeting) explain() error {
	status := g.settle()
	if err := context.Cause(g.ctx); err != nil {
		return err
	}
	g.mu.Lock()
	said, answered := string(g.heard[stdout])+string(g.heard[stderr]), g.answered
	g.mu.Unlock()
	if err := g.become.refusal(said, answered); err != nil {
		return err
	}
	switch {
	case status == statusUnknown:
		return &UnreachableError{Reason: "the connection closed before the work began" + g.lastWords()}
	case g.become != (Become{}):
		return fmt.Errorf("cannot run as %s through %s (exit status %d)%s", g.become.User, g.become.Method, status, g.lastWords())
	}
	return fmt.Errorf("the agent did not start (exit status %d)%s; it needs a POSIX /bin/sh, which raw does not", status, g.lastWords())
}

// lastWords is the end of what the host printed, ready to be added to a message.
func (g *greeting) lastWords() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	said := string(g.heard[stdout]) + "\n" + string(g.heard[stderr])
	if g.become.Password != "" {
		said = strings.ReplaceAll(said, g.become.Password, "********")
	}
	if said = printable(said); said == "" {
		return ""
	}
	return ": " + said
}

// printable makes a host's text one short line that cannot drive a terminal.
func printable(text string) string {
	const limit = 500
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(runes) > limit {
		return "…" + string(runes[len(runes)-limit:])
	}
	return string(runes)
}
