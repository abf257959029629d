package launch

import (
	"cmp"
	"context"
	"errors"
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

	attach := attachPipes
	if c.Terminal != NoTerminal {
		attach = attachTerminal
	}
	p := &Process{Exited: make(chan struct{})}
	ours, theirs, err := attach(cmd, p)
	if err == nil {
		err = cmd.Start()
	}
	closeAll(theirs)
	if err != nil {
		closeAll(ours)
		return nil, fmt.Errorf("cannot start a process in %s: %w", cmp.Or(l.Dir, "."), err)
	}

	l.Work.Go(func() {
		_ = cmd.Wait() // the status says it all
		p.Status = cmd.ProcessState.ExitCode()
		if ws, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ws.Signaled() {
			p.Status = 128 + int(ws.Signal())
		}
		close(p.Exited)
	})
	l.Work.Go(func() {
		<-ctx.Done()
		if c.Transient {
			stop(cmd, p)
		}
		closeAll(ours)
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

func attachPipes(cmd *exec.Cmd, p *Process) (ours, theirs []*os.File, err error) {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	cmd.Stdin = inR
	cmd.Stdout = outW
	cmd.Stderr = errW
	p.Stdin = inW
	p.Stdout = outR
	p.Stderr = errR
	return []*os.File{inW, outR, errR}, []*os.File{inR, outW, errW}, errors.Join(inErr, outErr, errErr)
}

func attachTerminal(cmd *exec.Cmd, p *Process) (ours, theirs []*os.File, err error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	theirs = []*os.File{tty}
	master, err := session.Interruptible(blocking)
	if err != nil {
		return nil, theirs, err
	}
	cmd.Stdin = tty
	cmd.Stdout = tty
	cmd.Stderr = tty
	p.Stdin = master
	p.Stdout = master
	p.Stderr = strings.NewReader("")
	_, err = term.MakeRaw(int(tty.Fd()))
	return []*os.File{master}, theirs, err
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// OwnExecutable names the running program; on Linux, even after a newer build has taken its place.
func OwnExecutable() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, _ := os.Executable() // opening "" reports the failure
	return path
}
