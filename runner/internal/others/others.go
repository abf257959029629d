// Package others lets runs know of each other. It announces this run on its hosts, and decides what to do about another that is
// at work on a host which this one is about to change. Package door has the host's side.
package others

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/launch"
	"playhead/runner/internal/launch/session"
	"playhead/runner/internal/route"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/account"
	"playhead/runner/lib/lists"
	"playhead/runner/lib/wait"
)

// Policy says what a run does about another.
type Policy int

// The policies.
const (
	GoOn Policy = iota // after reporting it
	Ask
	Fail // the host, before changing it
)

// Options are what a Watch is made of.
type Options struct {
	Policy    Policy
	Number    int
	Began     time.Time // the same after a resume, which is then not kept away by what a killed process has left
	Playbooks []string
	Stream    *emit.Stream
	// Breaks reports whether the operator has asked to stop at every hazard, which makes the run ask although nobody is there yet.
	Breaks func() bool
	// Attended reports whether anyone is there to be asked, and Need is debug.Attendance.Need.
	Attended func() bool
	Need     func() (over func())
}

// Watch is for one run, and is safe for concurrent use. A nil *Watch announces nothing.
type Watch struct {
	Options
	own    wire.Announcement
	asking chan struct{} // held from a question to its answer, so that one answer is for all hosts

	mu       sync.Mutex      // guards the rest
	reached  map[string]bool // the hosts on which the run is announced
	silent   map[string]bool // those that could not be asked before a delegated task
	changing map[string]bool // the hosts that the run has begun to change
	accepted []string        // the IDs of the runs beside which it goes on
	awaited  map[string]bool // and of those for which it waits
}

// New starts a watch.
func New(o Options) *Watch {
	names := lists.Map(o.Playbooks, filepath.Base)
	id := sha256.Sum256(fmt.Append(nil, account.Operator(), o.Number, o.Began.UnixNano()))
	own := wire.Announcement{
		ID: hex.EncodeToString(id[:8]), Who: brief(account.Operator()), Process: os.Getpid(), Number: o.Number,
		Playbook: brief(strings.Join(names, ", ")), Since: o.Began.UnixMilli(),
	}
	return &Watch{
		Options: o, own: own, asking: make(chan struct{}, 1),
		reached: map[string]bool{}, silent: map[string]bool{}, changing: map[string]bool{}, awaited: map[string]bool{},
	}
}

func brief(text string) string { return emit.Cut(launch.Printable(text), 60) }

// Claim gives what a turn's calls are to carry, or nil if the turn does not count: it is in check mode, or is on a delegate
// or the controller.
func (w *Watch) Claim(t *turn.Prepared) *transport.Claim {
	if w == nil || t.Check || t.Module.Hostless || t.Delegated() {
		return nil
	}
	return w.claim(t.Route, t.MayChange())
}

// ClaimOwnHost is for a delegated turn that comes before any change to its own host, as a drain does. It gives the way to that
// host and what to ask it, or a nil claim. Only a run that would stop asks. Only under Fail does it log in to a host that it
// might otherwise leave alone, which comesToHost tells.
func (w *Watch) ClaimOwnHost(t *turn.Prepared, comesToHost func() bool) (transport.Endpoint, *transport.Claim) {
	if w == nil || !t.Delegated() || !t.MayChange() || w.Policy == GoOn && !w.Breaks() {
		return transport.Endpoint{}, nil
	}
	w.mu.Lock()
	host := t.Route.Host
	needless, reached := w.changing[host] || w.silent[host], w.reached[host]
	w.mu.Unlock()
	if needless || w.Policy != Fail && !reached && !comesToHost() {
		return transport.Endpoint{}, nil
	}
	own, err := t.Route.Undelegated()
	if err != nil || own.ByAnsible != "" {
		return transport.Endpoint{}, nil
	}
	own.Endpoint.Become = transport.Become{}
	return own.Endpoint, w.claim(own, true)
}

// Silent notes that a host did not answer what ClaimOwnHost gave, so that it is not waited for again.
func (w *Watch) Silent(host string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.silent[host] = true
}

func (w *Watch) claim(rt *route.Route, mayChange bool) *transport.Claim {
	if rt.Endpoint.Local && vars.IsLoopback(rt.Host) {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reached[rt.Host] = true
	begun := w.changing[rt.Host]
	claim := &transport.Claim{Claim: wire.Claim{Run: w.own, Scope: scopeOf(rt), Changes: begun || mayChange}, Strict: w.Policy == Fail}
	if !begun && mayChange {
		claim.Guard, claim.Accepted = true, slices.Clone(w.accepted)
	}
	return claim
}

// scopeOf tells apart the hosts that are all the controller's own kernel: those with a local connection, which are whatever their
// playbook makes of them, and those behind its ports.
func scopeOf(rt *route.Route) string {
	e := rt.Endpoint
	switch address, _ := netip.ParseAddr(e.Address); {
	case e.Local:
		return e.Dir + "\x00" + rt.Host
	case e.Carrier != nil:
		return rt.Identity()
	case address.IsLoopback() || e.Address == "localhost":
		return strconv.Itoa(e.Port)
	}
	return ""
}

// Passed notes that a host has let a guarded call through, so that its later ones need no guard.
func (w *Watch) Passed(host string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.changing[host] = true
}

// Meeting is a host's refusal of a call.
type Meeting struct {
	Host   string
	Others []wire.Announcement
	// Report sends the hazard, and reports whether the playbook wants to hear of it.
	Report func(message string) bool
}

// Meet decides about the runs that a host has named. An error fails the task. Otherwise the call is to be made again: at once, or
// if a run is named, after a wait.
func (w *Watch) Meet(ctx context.Context, m Meeting) (waitFor string, err error) {
	if err := wait.Acquire(ctx, w.asking); err != nil {
		return "", err
	}
	defer func() { <-w.asking }()
	for _, other := range m.Others {
		w.mu.Lock()
		accepted, awaited := slices.Contains(w.accepted, other.ID), w.awaited[other.ID]
		w.mu.Unlock()
		if !accepted && !awaited {
			if awaited, err = w.decide(ctx, m, other); err != nil {
				return "", err
			}
		}
		if awaited {
			waitFor = nameOf(other)
		}
	}
	return waitFor, nil
}

// mostAccepted bounds the other runs that are remembered, since a hostile host could name new ones for ever.
const mostAccepted = 1000

func (w *Watch) decide(ctx context.Context, m Meeting, other wire.Announcement) (wait bool, err error) {
	message := fmt.Sprintf("%s is at work on %s: %s, since %s.",
		nameOf(other), m.Host, brief(other.Playbook), time.UnixMilli(other.Since).Format(time.DateTime))
	switch {
	case w.wasStartedBy(other):
	case w.Policy == Fail:
		m.Report(message)
		return false, errors.New(message + " With --exclusive, this run leaves the host alone.")
	case m.Report(message) && (w.Policy == Ask && w.Attended() || w.Breaks()):
		if wait, err = w.ask(ctx, message, other); err != nil {
			return false, err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case len(w.accepted)+len(w.awaited) > mostAccepted:
		return false, errors.New("the host names more other runs than can be believed")
	case wait:
		w.awaited[other.ID] = true
	default:
		w.accepted = append(w.accepted, other.ID)
	}
	return wait, nil
}

func nameOf(run wire.Announcement) string {
	if run.Number > 0 {
		return fmt.Sprintf("run %d of %s", run.Number, brief(run.Who))
	}
	return "a run of " + brief(run.Who)
}

func (w *Watch) ask(ctx context.Context, message string, other wire.Announcement) (wait bool, err error) {
	question := event.Event{Kind: event.AsksAboutOtherRun, Text: message + "\n(w)ait for it to end, or (g)o on beside it? "}
	if other.Who == w.own.Who && other.Number > 0 {
		question.Command = "playhead attach " + strconv.Itoa(other.Number)
	}
	answered := w.Need()
	defer answered()
	for {
		answer, err := w.Stream.AskOne(ctx, emit.Everyone, question)
		if err != nil {
			return false, context.Cause(ctx)
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "w", "wait":
			return true, nil
		case "g", "go", "go on", "c", "continue":
			return false, nil
		}
	}
}

// wasStartedBy reports whether this run is a part of another, one of whose tasks or lookups has started it.
func (w *Watch) wasStartedBy(other wire.Announcement) bool {
	_, machine, _ := strings.Cut(w.own.Who, "@")
	if !strings.HasSuffix(other.Who, "@"+machine) {
		return false
	}
	for pid := os.Getppid(); pid > 0; {
		if pid == other.Process {
			return true
		}
		parent, _ := session.Describe(pid)
		pid = parent.Parent
	}
	return false
}
