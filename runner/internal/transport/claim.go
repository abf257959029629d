package transport

import (
	"context"
	"encoding/json"
	"errors"

	"playhead/runner/internal/wire"
)

// Claim announces a run on the host of the calls that carry it. It is for one task's calls, one after another.
type Claim struct {
	wire.Claim
	// Strict guards a raw command too, at the cost of a round trip.
	Strict bool

	// Others is set when a call was refused, to the runs that are at work on the host. It is the host's text.
	Others []wire.Announcement
	// Passed is set when a guarded call was let through.
	Passed bool
}

// otherRuns is a door's refusal of a call, of which nothing has run.
type otherRuns []byte

func (otherRuns) Error() string { return "another run is at work on the host" }

// With returns the link for calls that carry a claim, which may be nil.
func (l Link) With(c *Claim) Link {
	l.claim = c
	return l
}

// settle takes in how a call with the claim has ended.
func (c *Claim) settle(err error) {
	refusal, refused := errors.AsType[otherRuns](err)
	switch {
	case c == nil || !c.Guard:
	case refused:
		_ = json.Unmarshal(refusal, &c.Others) // the call then fails with its error
	case err == nil:
		c.Guard, c.Passed = false, true
	}
}

// guardRaw asks the door about other runs before a command that goes past it. A host that cannot have a door has no announcements.
func (l Link) guardRaw(ctx context.Context) error {
	if l.claim == nil || !l.claim.Guard || !l.claim.Strict {
		return nil
	}
	if _, err := l.Call(ctx, wire.Request{Module: "ping"}, Streams{}); l.claim.Others != nil {
		return err
	}
	return nil
}

// AskAboutOthers sends the link's claim with no task. A failure is not remembered, since the host may yet be created or started.
func (l Link) AskAboutOthers(ctx context.Context) {
	if _, err := l.Call(ctx, wire.Request{Module: "ping"}, Streams{}); err != nil {
		l.machine().forgetFailure()
	}
}

func (p *Pool) noteAnnouncer(a *remoteAgent) {
	if _, known := p.announcers.LoadOrStore(a, true); !known {
		context.AfterFunc(a.ctx, func() { p.announcers.Delete(a) })
	}
}

// Leave takes the run's announcements back, and keeps its connections.
func (p *Pool) Leave() {
	if !p.enter() {
		return
	}
	defer p.work.Done()
	for key := range p.announcers.Range {
		a := key.(*remoteAgent)
		p.work.Go(func() { a.send(a.ctx, wire.Frame{Kind: wire.Leave}) })
	}
}
