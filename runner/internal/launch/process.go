// Package launch starts work under an account: through a login shell and sudo, su or doas, past banners
// and password prompts, with the agent installed on the way if need be. The controller uses it to start
// a door over SSH, and the door to start its workers.
package launch

import (
	"context"
	"io"
	"strings"
	"unicode"
)

// Shell starts commands on one machine as its login account.
type Shell interface {
	// Start runs cmd until it exits or ctx ends. The caller must end ctx in either case.
	Start(ctx context.Context, cmd Command) (*Process, error)
}

// Command is what a Shell starts.
type Command struct {
	Line      string   // for the login shell
	Argv      []string // instead of Line, for a Local shell only
	Terminal  Terminal
	Transient bool // not an agent: it ends by itself, and closing its input does not stop it
}

// Terminal says whether a command gets a terminal, and of what kind.
type Terminal int

const (
	// NoTerminal gives the command pipes.
	NoTerminal Terminal = iota
	// RawTerminal passes every byte unchanged.
	RawTerminal
	// CookedTerminal is what `ssh -tt` gives, without echo.
	CookedTerminal
)

// StatusUnknown stands for the exit status when the connection ended without giving one.
const StatusUnknown = -1

// Process is a command that has been started.
type Process struct {
	Stdin          io.WriteCloser
	Stdout, Stderr io.Reader
	Exited         chan struct{}
	Status         int // set before Exited is closed
}

// UnreachableError is a failure to reach a machine, or to stay connected to it.
type UnreachableError struct {
	Reason         string
	OutcomeUnknown bool // the work had been sent, and may have run
}

func (e *UnreachableError) Error() string {
	if e.OutcomeUnknown {
		return e.Reason + "; the task had been sent, so its outcome is unknown"
	}
	return e.Reason
}

// Printable makes a host's text one short line that cannot drive a terminal.
func Printable(text string) string {
	const limit = 500
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(runes) > limit {
		return "…" + string(runes[len(runes)-limit:])
	}
	return string(runes)
}
