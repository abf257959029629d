package transport

import (
	"context"
	"io"
)

// shell starts commands on one machine as its login account.
type shell interface {
	// start runs cmd until it exits or ctx ends. The caller must end ctx in either case.
	start(ctx context.Context, cmd command) (*process, error)
}

type command struct {
	line      string   // for the login shell
	argv      []string // instead of line, on the controller only
	terminal  terminal
	transient bool // not an agent: it ends by itself
}

type terminal int

const (
	noTerminal     terminal = iota
	rawTerminal             // passes every byte unchanged
	cookedTerminal          // as `ssh -tt` gives, without echo
)

// statusUnknown stands for the exit status when the connection ended without giving one.
const statusUnknown = -1

type process struct {
	stdin          io.WriteCloser
	stdout, stderr io.Reader
	exited         chan struct{}
	status         int // set before exited is closed
}
