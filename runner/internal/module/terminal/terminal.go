// Package terminal runs an interactive shell in a worker, so that it has a task's account, environment and directory.
package terminal

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"playhead/runner/internal/launch/session"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// Name is what a request calls this module. No playbook can.
const Name = "_terminal"

// The files that the controller offers, both endless. What the terminal shows goes back as a fetched file.
const (
	Keys  = iota // what the operator types
	Sizes        // a Size, big-endian, whenever the window changes
)

// Size is that of a terminal, in characters.
type Size struct{ Columns, Rows uint16 }

// Request is the arguments of a call.
type Request struct {
	Command string `opt:"command" json:"command,omitempty"` // for the shell; without one the shell is interactive
	Dir     string `opt:"dir,path" json:"dir,omitempty"`
	Columns int    `opt:"columns" json:"columns"`
	Rows    int    `opt:"rows" json:"rows"`
}

// Module gives the shell's exit status as rc.
var Module = host.Define(spec.Spec{Name: Name}, run)

func run(c *host.Call, r *Request) error {
	if _, err := os.Stat(cmp.Or(r.Dir, ".") + "/."); err != nil {
		// That may be why the task failed, so the operator still gets a shell.
		fmt.Fprintf(c.Controller, "Cannot change to the task's directory %s: %v\r\n", r.Dir, errors.Unwrap(err))
		r.Dir = ""
	}
	cmd := exec.Command(shellOf(c), "-i")
	if r.Command != "" {
		cmd.Args = []string{cmd.Args[0], "-c", r.Command}
	}
	cmd.Dir, cmd.Env = r.Dir, c.Environ()
	blocking, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(r.Columns), Rows: uint16(r.Rows)})
	if err != nil {
		return fmt.Errorf("cannot start %s on a terminal: %w", cmd.Path, err)
	}
	master, err := session.Interruptible(blocking)
	blocking.Close()
	if err != nil {
		_ = cmd.Wait() // it has been hung up on
		return err
	}
	defer master.Close()
	stop := context.AfterFunc(c.Context, func() {
		master.Close() // an interactive shell ignores TERM, but not a hang-up
		session.End(cmd.Process.Pid)
	})
	defer stop()

	go follow(c, Keys, func(keys io.Reader) { _, _ = io.Copy(master, keys) })
	go follow(c, Sizes, func(sizes io.Reader) { resize(master, sizes) })
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		_, _ = io.Copy(c.Controller, master) // a terminal ends with an error
	}()
	_ = cmd.Wait() // the status says it all
	// A background job may hold the terminal open for ever.
	_ = master.SetReadDeadline(time.Now().Add(time.Second))
	<-shown

	c.Set("rc", session.ExitStatus(cmd.ProcessState))
	return nil
}

// shellOf passes over nologin and false, since a service's account can run tasks and so may have a shell.
func shellOf(c *host.Call) string {
	account, _ := c.UserByID(os.Geteuid())
	for _, shell := range []string{account.Shell, "/bin/bash"} {
		if host.Exists(shell) && !strings.HasSuffix(shell, "/nologin") && !strings.HasSuffix(shell, "/false") {
			return shell
		}
	}
	return "/bin/sh"
}

// follow reads one of the controller's streams. Reading fails once the call is over.
func follow(c *host.Call, index int, read func(io.Reader)) {
	if stream, err := c.Controller.Open(index); err == nil {
		read(stream)
	}
}

func resize(master *os.File, sizes io.Reader) {
	descriptor, err := master.SyscallConn() // Fd would make it block
	if err != nil {
		return
	}
	var size Size
	for binary.Read(sizes, binary.BigEndian, &size) == nil {
		_ = descriptor.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: size.Columns, Row: size.Rows})
		})
	}
}
