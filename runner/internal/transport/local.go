package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// How long a local process gets to end by itself once its input is closed.
const (
	transientGrace = 200 * time.Millisecond
	localGrace     = 4 * time.Second // longer than an agent's own wind-down
)

// localShell starts processes on the controller.
type localShell struct {
	pool *Pool
	dir  string
}

func (l localShell) start(ctx context.Context, c command) (*process, error) {
	argv := c.argv
	if argv == nil {
		argv = []string{"/bin/sh", "-c", c.line}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	if argv[0] == ownExecutable() {
		cmd.Args[0] = os.Args[0]
	}
	cmd.Dir = l.dir
	// A session of its own keeps the process off the operator's terminal, and from its Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: c.terminal != noTerminal}

	attach := attachPipes
	if c.terminal != noTerminal {
		attach = attachTerminal
	}
	p := &process{exited: make(chan struct{})}
	ours, theirs, err := attach(cmd, p)
	if err == nil {
		err = cmd.Start()
	}
	closeAll(theirs)
	if err != nil {
		closeAll(ours)
		return nil, fmt.Errorf("cannot start a process in %s on the controller: %w", cmp.Or(l.dir, "."), err)
	}

	l.pool.work.Go(func() {
		_ = cmd.Wait() // the status says it all
		p.status = cmd.ProcessState.ExitCode()
		if ws, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ws.Signaled() {
			p.status = 128 + int(ws.Signal())
		}
		close(p.exited)
	})
	l.pool.work.Go(func() {
		<-ctx.Done()
		closeAll(ours)
		if c.transient {
			signalGroup(cmd, p, transientGrace, syscall.SIGTERM)
		}
		signalGroup(cmd, p, localGrace, syscall.SIGKILL)
	})
	return p, nil
}

// signalGroup signals the process and its children, unless it exits within the delay.
func signalGroup(cmd *exec.Cmd, p *process, delay time.Duration, signal syscall.Signal) {
	select {
	case <-p.exited:
	case <-time.After(delay):
	}
	if !isClosed(p.exited) {
		_ = syscall.Kill(-cmd.Process.Pid, signal) // it may have just exited
	}
}

func attachPipes(cmd *exec.Cmd, p *process) (ours, theirs []*os.File, err error) {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW
	p.stdin, p.stdout, p.stderr = inW, outR, errR
	return []*os.File{inW, outR, errR}, []*os.File{inR, outW, errW}, errors.Join(inErr, outErr, errErr)
}

func attachTerminal(cmd *exec.Cmd, p *process) (ours, theirs []*os.File, err error) {
	blocking, tty, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	theirs = []*os.File{tty}
	master, err := interruptible(blocking)
	if err != nil {
		return nil, theirs, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	p.stdin, p.stdout, p.stderr = master, master, strings.NewReader("")
	_, err = term.MakeRaw(int(tty.Fd()))
	return []*os.File{master}, theirs, err
}

// interruptible returns a copy of f whose Close ends a Read that is waiting.
func interruptible(f *os.File) (*os.File, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(f.Fd()))
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	if err := syscall.SetNonblock(fd, true); err != nil {
		syscall.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
