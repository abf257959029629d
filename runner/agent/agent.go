// Package agent is the program that runs on a host, as a door (see package door), a worker or an async job.
// A worker reads requests from its standard input, runs their modules side by side, and ends, with all that
// it is running, when that input does.
package agent

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"playhead/runner/internal/door"
	"playhead/runner/internal/module"
	"playhead/runner/internal/wire"
)

// Main serves and exits if the process was started as an agent, and otherwise returns at once.
// A program that runs playbooks calls it first, which lets that program be its own agent.
func Main() {
	var err error
	switch args := os.Args; {
	case len(args) >= 4 && slices.Contains([]string{wire.DoorFlag, wire.LocalDoorFlag, wire.WorkerFlag}, args[1]):
		err = serve(args[1], args[2], args[3], args[4:])
	case len(args) == 3 && args[1] == jobFlag:
		err = runJob(args[2], os.Stdin)
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "playhead agent:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(role, marker, directory string, options []string) error {
	// SIGPIPE is caught and not ignored, because commands would inherit the ignoring.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	debug.SetGCPercent(400)         // most workers end before their first collection
	debug.SetMemoryLimit(128 << 20) // a soft one, so that a large result is not held five times over

	var login *door.Login
	if role != wire.WorkerFlag {
		var sum string
		if len(options) > 0 {
			sum = options[0]
		}
		var err error
		if login, err = door.NewLogin(role == wire.LocalDoorFlag, directory, sum); err != nil {
			return err
		}
	}
	if slices.Contains(options, wire.OptionTemporary) {
		program, err := filepath.Abs(os.Args[0])
		if err != nil {
			return err
		}
		if runtime.GOOS == "linux" {
			removeProgram(program)
		} else {
			defer removeProgram(program) // async jobs are started by its name
		}
	}
	in, out, err := takeStandardStreams()
	if err != nil {
		return err
	}
	ready := func() { fmt.Fprintf(out, "%s:%s\n", marker, wire.Ready) } // if nobody listens, the input ends too
	if role == wire.WorkerFlag {
		enter(directory)
		ready()
		return newServer(out, module.Run).serve(ctx, in)
	}

	if err := os.Chdir("/"); err != nil { // so that it keeps no mount busy
		return err
	}
	runtime.GOMAXPROCS(1) // it only passes frames on
	ready()
	return door.Serve(ctx, login, in, out)
}

func removeProgram(path string) {
	os.Remove(path)
	os.Remove(filepath.Dir(path))
}

// enter moves to the directory where the login began, which a become account may be unable to enter.
func enter(directory string) {
	for _, dir := range []string{directory, os.Getenv("HOME"), "/"} {
		if os.Chdir(dir) == nil {
			os.Setenv("PWD", dir)
			os.Unsetenv("OLDPWD")
			return
		}
	}
}

// takeStandardStreams moves the protocol to descriptors that no child inherits and no stray print reaches.
func takeStandardStreams() (in, out *os.File, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer null.Close()
	var taken [2]*os.File
	for fd := range taken {
		moved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
		if err != nil {
			return nil, nil, err
		}
		if err := unix.Dup2(int(null.Fd()), fd); err != nil {
			return nil, nil, err
		}
		// Go then waits for it without a thread of its own. A terminal is left alone, since sudo shares it.
		if !term.IsTerminal(moved) {
			_ = unix.SetNonblock(moved, true) // it works either way
		}
		taken[fd] = os.NewFile(uintptr(moved), "controller")
	}
	return taken[0], taken[1], nil
}
