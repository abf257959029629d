package host

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"playhead/runner/internal/launch/session"
)

// Process is a program that another process has started for a call, in a session of its own.
type Process struct {
	ID   int
	Wait func() (status int, err error)
}

// RunElsewhere is Run for a command that start has another process begin, with these standard streams. Of the command it takes only
// the input, which is not read if start fails.
func (c *Call) RunElsewhere(command Command, start func(session.Streams) (Process, error)) (Output, error) {
	ours, theirs, err := session.Pipes()
	if err != nil {
		return Output{}, err
	}
	defer ours.Close()
	process, err := start(theirs)
	theirs.Close()
	if err != nil {
		return Output{}, err
	}

	ctx, stop := context.WithCancel(c.Context)
	defer stop()
	stdout, stderr := &capture{stop: stop}, &capture{stop: stop}
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(stdout, ours[1]) }) // it ends with the program, or with the deadline below
	reading.Go(func() { _, _ = io.Copy(stderr, ours[2]) })
	go func() {
		_, _ = io.Copy(ours[0], command.Stdin) // a program need not read it
		ours[0].Close()
	}()
	ended := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		session.End(process.ID)
		close(ended)
	})
	status, err := process.Wait()
	if !spare() {
		<-ended
	}
	deadline := time.Now().Add(lingerTime)
	err = errors.Join(err, ours[1].SetReadDeadline(deadline), ours[2].SetReadDeadline(deadline))
	reading.Wait()
	return c.conclude(command.Args[0], stdout, stderr, status, err)
}
