// Package steer is the language in which clients talk to a run: a Handle, its Requests and their Replies.
//
// All of it is plain data, so a client works the same in the run's own process and over its socket. A request names
// its hosts: which one is selected, and what is watched, belongs to each client.
package steer

import (
	"context"
	"io"

	"playhead/runner/event"
)

// Handle is one client's hold on a run. Its methods are safe for concurrent use.
type Handle interface {
	// Subscribe gives every event from the first, however late it is called, and never holds up the run.
	// The channel is closed after the end event, when ctx ends, or when the run's process is lost.
	Subscribe(ctx context.Context) <-chan event.Event
	// Do carries out one request. A refusal is an *event.Problem.
	Do(ctx context.Context, r Request) (Reply, error)
	// Shell joins a terminal to a shell by a cell's route, until the shell ends, and gives its exit status.
	Shell(ctx context.Context, cell Cell, t Terminal) (int, error)
	// Close says that this client has left. The run goes on.
	Close()
}

// Role says what a client may do.
type Role int

// A stop waits for as long as the run has a client that steers.
const (
	Watches Role = iota // it may look, but changes nothing and evaluates nothing that has an effect
	Answers             // it may also answer questions and stop the run, but is not there for the debugger's stops
	Steers
	Owns // it steers and it started the run, which pauses if this client is lost before it has detached
)

// Cell is one host at one task. A Row of 0 is wherever the host is now.
type Cell struct {
	Host     string
	Row      int
	Delegate string // as in Run
}

// Target names the cell in a request. With no Host, it is the one that the stop is about.
func (c Cell) Target() Target {
	if c.Host == "" {
		return Target{Row: c.Row}
	}
	return Target{Hosts: []string{c.Host}, Row: c.Row}
}

// Terminal is the operator's end of a shell.
type Terminal struct {
	In      io.Reader
	Out     io.Writer
	Name    string // $TERM
	Size    Size
	Resizes <-chan Size
}

// Size is a terminal's, in characters.
type Size struct{ Columns, Rows int }

// StopMode is one of the ways to end a run early. Each gives exit status 99, and a later one overrides an earlier.
type StopMode int

// The ways to stop, from the one that does most before the end.
const (
	Cleanup StopMode = iota + 1 // as Drain, but run the `always` sections of the blocks that hosts are in
	Drain                       // let running tasks finish, and start no more
	Kill                        // end running tasks now, on the hosts too
)
