package main

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/remote"
	"playhead/runner/steer"
)

// A run that is to outlive its terminal is played by a second process. It inherits the run's socket, and reads its
// arguments from a pipe, since any account can see a command line and -e may hold a secret.
const (
	serveVariable     = "PLAYHEAD_SERVE"     // NUMBER:DESCRIPTOR:PATH of the run and its socket
	argumentsVariable = "PLAYHEAD_ARGUMENTS" // the pipe's descriptor
)

// programArguments gives the command line, from the pipe if this is a run's own process.
func programArguments() []string {
	descriptor, err := strconv.Atoi(os.Getenv(argumentsVariable))
	os.Unsetenv(argumentsVariable) // a task may run playhead too
	if err != nil {
		return os.Args[1:]
	}
	pipe := os.NewFile(uintptr(descriptor), "arguments")
	defer pipe.Close()
	var args []string
	if err := gob.NewDecoder(pipe).Decode(&args); err != nil {
		fmt.Fprintln(os.Stderr, "playhead: cannot read the run's arguments:", err)
		os.Exit(event.ExitError)
	}
	return args
}

// spawn starts the run's own process, and is its first client.
func (s *settings) spawn(listener *net.UnixListener, socket string) error {
	child := &exec.Cmd{Args: append([]string{"playhead"}, s.line.args...), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	handle, err := s.startAndJoin(child, listener, socket)
	if err != nil {
		return err
	}
	defer handle.Close()
	if s.detach {
		return s.waitForFirstPlay(handle)
	}
	return s.attach(handle, steer.Owns)
}

// startAndJoin gives an exitStatus if the process has ended at once, having said why itself.
func (s *settings) startAndJoin(child *exec.Cmd, listener *net.UnixListener, socket string) (steer.Handle, error) {
	if err := s.startProcess(child, listener, socket); err != nil {
		os.Remove(socket)
		return nil, err
	}
	handle, err := remote.Dial(context.Background(), socket, steer.Owns)
	if err == nil {
		go child.Wait() //nolint:errcheck // only so that it leaves no zombie; the events say how the run ended
		return handle, nil
	}
	os.Remove(socket)
	if failed, ok := errors.AsType[*exec.ExitError](child.Wait()); ok && failed.ExitCode() > 0 {
		return nil, exitStatus(failed.ExitCode())
	}
	return nil, err
}

func (s *settings) startProcess(child *exec.Cmd, listener *net.UnixListener, socket string) error {
	defer listener.Close()
	program, err := os.Executable()
	if err != nil {
		return err
	}
	file, err := listener.File()
	if err != nil {
		return err
	}
	defer file.Close()
	arguments, sender, err := os.Pipe()
	if err != nil {
		return err
	}
	defer arguments.Close()
	args := child.Args[1:]
	go func() {
		defer sender.Close()
		_ = gob.NewEncoder(sender).Encode(args) // a child that does not read them has failed, and says why
	}()
	// ExtraFiles would take the place of a descriptor that the operator has opened, as for --vault-password-file /dev/fd/3.
	var inherited [2]int
	for i, f := range []*os.File{file, arguments} {
		if inherited[i], err = syscall.Dup(int(f.Fd())); err != nil {
			return err
		}
		defer syscall.Close(inherited[i])
	}
	child.Path = program
	child.Args = []string{"playhead", "run", fmt.Sprintf("(number %d)", s.Number)}
	child.Env = append(child.Environ(),
		fmt.Sprintf("%s=%d:%d:%s", serveVariable, s.Number, inherited[0], socket),
		fmt.Sprintf("%s=%d", argumentsVariable, inherited[1]))
	return child.Start()
}

// waitForFirstPlay stays with a detached run until its first play has begun, so that passwords can be asked for and a playbook
// that does not load is reported. Then it prints the run's number.
func (s *settings) waitForFirstPlay(handle steer.Handle) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	loading, began := make(chan event.Event), false
	go func() {
		defer close(loading)
		for e := range handle.Subscribe(ctx) {
			began = e.Type == event.TypePlay || e.Type == event.TypeQuestion && !s.Interactive
			if began {
				return
			}
			loading <- e
		}
	}()
	s.ui = "plain"
	exit := follow(loading, handle, s.writer(), owner)
	if !began {
		return exitStatus(exit)
	}
	if _, err := handle.Do(ctx, steer.Detach{}); err != nil {
		return err
	}
	_, err := fmt.Println(s.Number)
	return err
}

// inherit takes the number and the socket that the process which started this one has made, if one did.
func (s *settings) inherit() (listener *net.UnixListener, socket string, inherited bool) {
	parts := strings.SplitN(os.Getenv(serveVariable), ":", 3)
	os.Unsetenv(serveVariable) // a task may run playhead too
	if len(parts) != 3 {
		return nil, "", false
	}
	s.Number, _ = strconv.Atoi(parts[0])
	descriptor, _ := strconv.Atoi(parts[1])
	file := os.NewFile(uintptr(descriptor), parts[2])
	defer file.Close()
	found, _ := net.FileListener(file) // anything but a socket means that the variable is not ours
	listener, inherited = found.(*net.UnixListener)
	return listener, parts[2], inherited
}

// serve plays a run with no terminal, and stays after its end for as long as anyone steers.
func (s *settings) serve(listener *net.UnixListener, socket string, setUp setup) error {
	defer os.Remove(socket)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)

	s.Interactive = true
	s.Linger = true
	s.Forecast = !s.detach
	s.Wait = cmp.Or(s.Wait, runner.Day)
	s.AfterPasswords = func() { _, _ = syscall.Setsid() } // which fails only for a group's leader
	run, cleanUp, err := s.start(setUp)
	if err != nil {
		return err
	}
	defer cleanUp()
	server := remote.Serve(listener, run.Connect)
	go obeySignals(signals, run)
	go func() {
		select {
		case <-run.Loaded():
		case <-run.Ended():
		}
		closeStandardStreams()
	}()
	passWarnings(s.record(run, run.Subscribe(context.Background())), run)
	server.Linger()
	run.Release()
	server.Close()
	return nil
}

// passWarnings reads recorded events to their end, and tells the run's clients of the recorder's own notices.
func passWarnings(recorded <-chan event.Event, run *runner.Run) {
	for e := range recorded {
		if e.Type == event.TypeNotice && e.Seq == 0 {
			run.Warn(e.Message)
		}
	}
}

// closeStandardStreams lets go of the terminal, or of a pipe whose reader waits for its end.
func closeStandardStreams() {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer null.Close()
	for stream := range 3 {
		_ = unix.Dup2(int(null.Fd()), stream) // the stream then stays as it is
	}
}
