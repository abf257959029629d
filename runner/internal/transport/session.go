package transport

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"playhead/runner/internal/launch/session"
	"playhead/runner/lib/wait"

	"playhead/runner/internal/launch"
)

// transientAtOnce leaves room for doors under sshd's default MaxSessions of 10.
const transientAtOnce = 8

// sshShell starts commands in sessions of one SSH connection.
type sshShell struct {
	conn         *connection
	client       *ssh.Client
	watchedConn  *watchedConn
	env          []envVariable
	forwardAgent bool
	transient    chan struct{}
	sessions     atomic.Int32
}

type envVariable struct{ Name, Value string }

// Start speaks the channel protocol itself, because ssh.Session waits a round trip for each request.
func (s *sshShell) Start(ctx context.Context, cmd launch.Command) (*launch.Process, error) {
	release := func() {}
	if cmd.Transient {
		if err := wait.Acquire(ctx, s.transient); err != nil {
			return nil, err
		}
		release = func() { <-s.transient }
	}
	channel, requests, err := s.openSession(ctx)
	if err != nil {
		release()
		return nil, err
	}
	s.sessions.Add(1)
	p := &launch.Process{Stdin: halfCloser{channel}, Stdout: channel, Stderr: channel.Stderr(), Exited: make(chan struct{}), Status: launch.StatusUnknown}
	s.conn.pool.work.Go(func() {
		watchExit(p, requests)
		s.sessions.Add(-1)
		release()
	})
	s.conn.pool.work.Go(func() {
		<-ctx.Done()
		if cmd.Transient && !wait.IsClosed(p.Exited) {
			s.stop(channel, p, cmd.Terminal != launch.NoTerminal)
		}
		channel.Close()
	})

	if cmd.Terminal != launch.NoTerminal {
		sendRequest(channel, "pty-req", ssh.Marshal(terminalRequest(cmd.Terminal)))
	}
	if s.forwardAgent {
		sendRequest(channel, "auth-agent-req@openssh.com", nil)
	}
	for _, variable := range s.env {
		sendRequest(channel, "env", ssh.Marshal(variable))
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	accepted, err := channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{cmd.Line}))
	if err != nil {
		return nil, &UnreachableError{Reason: "the connection was lost", OutcomeUnknown: cmd.Transient}
	}
	if !accepted {
		return nil, &UnreachableError{Reason: "the SSH server does not run commands for this account"}
	}
	return p, nil
}

// stop gives a command TERM, and KILL if it is still there after a few seconds. Where the server
// takes no signals, that is left to the hang-up that follows.
func (s *sshShell) stop(channel ssh.Channel, p *launch.Process, onTerminal bool) {
	if !onTerminal {
		_ = channel.CloseWrite() // see stopOnDisconnect
		awaitExit(s.conn.ctx, p, session.Grace+time.Second)
		return
	}
	for _, signal := range []string{"TERM", "KILL"} {
		taken, _ := channel.SendRequest("signal", true, ssh.Marshal(struct{ Name string }{signal}))
		if !taken || signal == "TERM" && awaitExit(s.conn.ctx, p, session.Grace) {
			return
		}
	}
}

// sendRequest sends a request that needs no answer. If the connection is broken, the next one that does will say so.
func sendRequest(channel ssh.Channel, name string, payload []byte) {
	_, _ = channel.SendRequest(name, false, payload)
}

// openSession waits for a place when the server's MaxSessions, which it does not announce, is reached.
func (s *sshShell) openSession(ctx context.Context) (ssh.Channel, <-chan *ssh.Request, error) {
	for unexplained := 0; ; {
		channel, requests, err := s.client.OpenChannel("session", nil)
		if err == nil {
			return channel, requests, nil
		}
		if !errors.As(err, new(*ssh.OpenChannelError)) {
			s.conn.cancel(errConnectionLost)
		}
		if errors.Is(context.Cause(s.conn.ctx), errConnectionLost) {
			return nil, nil, errNotStarted
		}
		if err := cmp.Or(context.Cause(s.conn.ctx), context.Cause(ctx)); err != nil {
			return nil, nil, err
		}
		if s.sessions.Load() == 0 {
			unexplained++
		}
		if unexplained > 10 {
			return nil, nil, &UnreachableError{Reason: "cannot open an SSH session: " + launch.Printable(err.Error())}
		}
		s.conn.stopIdleDoor()
		if err := wait.Sleep(ctx, 50*time.Millisecond); err != nil {
			return nil, nil, err
		}
	}
}

// watchExit returns when the session has closed.
func watchExit(p *launch.Process, requests <-chan *ssh.Request) {
	for request := range requests {
		_ = request.Reply(false, nil) // only a keepalive wants one
		if status, ok := exitStatus(request); ok && !wait.IsClosed(p.Exited) {
			p.Status = status
			close(p.Exited)
		}
	}
	if !wait.IsClosed(p.Exited) {
		close(p.Exited)
	}
}

func exitStatus(request *ssh.Request) (int, bool) {
	var exit struct{ Status uint32 }
	var killed struct {
		Signal string
		Rest   []byte `ssh:"rest"`
	}
	switch {
	case request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &exit) == nil:
		return int(exit.Status & 0xff), true
	case request.Type == "exit-signal" && ssh.Unmarshal(request.Payload, &killed) == nil:
		return 128 + int(unix.SignalNum("SIG"+killed.Signal)), true
	}
	return 0, false
}

type ptyRequest struct {
	Term                         string
	Columns, Rows, Width, Height uint32
	Modes                        string
}

func terminalRequest(kind launch.Terminal) ptyRequest {
	off := []byte{ssh.ECHO}
	if kind == launch.RawTerminal {
		off = append(off, ssh.ICANON, ssh.ISIG, ssh.IEXTEN, ssh.ECHONL, ssh.OPOST, ssh.ICRNL, ssh.INLCR, ssh.IGNCR,
			ssh.IXON, ssh.IXOFF, ssh.ISTRIP, ssh.PARMRK, ssh.IMAXBEL)
	}
	var modes []byte
	for _, mode := range off {
		modes = append(modes, mode, 0, 0, 0, 0)
	}
	return ptyRequest{Term: "dumb", Modes: string(append(modes, 0))}
}

type halfCloser struct{ ssh.Channel }

func (h halfCloser) Close() error { return h.CloseWrite() }
