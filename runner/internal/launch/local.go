package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"playhead/runner/internal/launch/session"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/wait"
)

// agentGrace is how long an agent gets to end by itself once its input is closed. It outlasts the agent's own wind-down.
const agentGrace = wire.WindDown + time.Second

// Local starts processes on this machine.
type Local struct {
	Work  *sync.WaitGroup // counts the goroutines that follow each process
	Dir   string
	Shell string   // runs a Command's Line; /bin/sh if empty
	Env   []string // this process's own if nil
}

// Start implements Shell.
func (l Local) Start(ctx context.Context, c Command) (*Process, error) {
	argv := c.Argv
	if argv == nil {
		argv = []string{cmp.Or(l.Shell, "/bin/sh"), "-c", c.Line}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	if argv[0] == OwnExecutable() {
		cmd.Args[0] = os.Args[0]
	}
	cmd.Dir, cmd.Env = l.Dir, l.Env
	// A session of its own keeps the process off the operator's terminal, and from its Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: c.Terminal != NoTerminal}

	makeStreams := session.Pipes
	if c.Terminal != NoTerminal {
		makeStreams = terminalStreams
	}
	ours, theirs, err := makeStreams()
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
		err = cmd.Start()
	}
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, fmt.Errorf("cannot start a process in %s: %w", cmp.Or(l.Dir, "."), err)
	}

	p := &Process{Stdin: ours[0], Stdout: ours[1], Stderr: ours[2], Exited: make(chan struct{})}
	if c.Terminal != NoTerminal {
		p.Stderr = strings.NewReader("") // a terminal has one output
	}
	l.Work.Go(func() {
		_ = cmd.Wait() // the status says it all
		p.Status = session.ExitStatus(cmd.ProcessState)
		close(p.Exited)
	})
	l.Work.Go(func() {
		<-ctx.Done()
		if c.Transient {
			stop(cmd, p)
		}
		ours.Close()
		if !wait.For(p.Exited, agentGrace) {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have just exited
		}
	})
	return p, nil
}

// stop ends a command and its children, unless it is about to end by itself.
func stop(cmd *exec.Cmd, p *Process) {
	p.Stdin.Close()
	if !wait.For(p.Exited, 200*time.Millisecond) {
		session.End(cmd.Process.Pid)
	}
}

// terminalStreams is session.Pipes for a process on a raw terminal.
func terminalStreams() (ours, theirs session.Streams, err error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return ours, theirs, err
	}
	defer blocking.Close()
	master, err := session.Interruptible(blocking)
	if err == nil {
		_, err = term.MakeRaw(int(tty.Fd()))
	}
	return session.Streams{master, master}, session.Streams{tty, tty, tty}, err
}

// OwnExecutable names the running program; on Linux, even after a newer build has taken its place.
func OwnExecutable() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, _ := os.Executable() // opening "" reports the failure
	return path
}
