package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/debug"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/ledger"
	"playhead/runner/lib/wait"
	"playhead/runner/steer"
)

// Day is how long a run that was left alone waits at a stop.
const Day = 24 * time.Hour

// client is one client's handle, in the run's own process.
type client struct {
	run   *Run
	id    emit.Client
	role  steer.Role
	first bool // it started the run, so what the debugger tells it is part of the run's record
	leave func()

	breaks sync.Map // the numbers of the breakpoints that go with it
}

// Connect gives another client a handle.
func (r *Run) Connect(role steer.Role) steer.Handle { return r.connect(role, role == steer.Owns) }

func (r *Run) connect(role steer.Role, first bool) *client {
	c := &client{run: r, id: emit.Client(r.clients.Add(1)), role: role, first: first, leave: func() {}}
	if role >= steer.Steers {
		c.leave = r.attendance.Join()
	}
	return c
}

func (c *client) Subscribe(ctx context.Context) <-chan event.Event {
	return c.run.stream.Log.Subscribe(ctx, c.id)
}

func (c *client) Close() {
	for number := range c.breaks.Range {
		_, _ = c.Do(context.Background(), steer.Delete{Breakpoint: number.(int)}) // it may have been deleted already
	}
	c.leave()
	c.run.attached.remove(c.run.stream, int(c.id))
}

func (c *client) Do(ctx context.Context, r steer.Request) (reply steer.Reply, err error) {
	defer c.run.life.Survive(nil)
	reply, err = c.do(ctx, r)
	return reply, c.refusal(err)
}

// refusal words an error, without secrets.
func (c *client) refusal(err error) error {
	if err == nil {
		return nil
	}
	stream := c.run.stream
	return stream.Mask(event.Event{Type: event.TypeError, Problem: stream.Problem(err, nil, "")}).Stored().Problem
}

// do answers what needs no debugger itself, so that it works while the run is still loading.
func (c *client) do(ctx context.Context, request steer.Request) (steer.Reply, error) {
	run := c.run
	switch r := request.(type) {
	case steer.Say:
		return c.say(r.Answer), nil
	case steer.Introduce:
		run.attached.add(run.stream, event.Client{ID: int(c.id), Name: r.Operator, Watches: c.role == steer.Watches})
		return steer.Reply{Client: int(c.id)}, nil
	case steer.Prompt:
		answer, err := run.stream.AskOne(ctx, c.id, event.Event{Text: r.Text, Kind: event.AsksCommand})
		return steer.Reply{Value: answer}, err
	case steer.Answer:
		return steer.Reply{}, c.answer(r)
	case steer.Stop:
		return steer.Reply{}, c.stop(r.Mode)
	case steer.Detach:
		if c.first {
			run.attendance.WaitAtLeast(Day)
		}
		return steer.Reply{}, nil
	case steer.Status:
		return c.status(ctx, r)
	}
	session, err := run.awaitSession(ctx)
	if err != nil {
		return steer.Reply{}, err
	}
	if !c.first && c.role >= steer.Steers && leadsToStop(request) {
		run.attendance.WaitAtLeast(Day)
	}
	if r, isRun := request.(steer.Run); isRun && r.All && wait.IsClosed(run.ended) {
		tookPart := ledger.Only(run.ledger.Hosts(), func(h *ledger.Host) bool { return h.Row() != 0 })
		request = steer.Run{Target: steer.Target{Hosts: ledger.Names(tookPart)}, Module: r.Module, Arguments: r.Arguments, OnHosts: true}
	}
	reply, err := session.Do(ctx, c.role, request)
	if r, isBreak := request.(steer.Break); isBreak && r.Own && err == nil {
		c.breaks.Store(reply.Breaks[0].Number, true)
	}
	return reply, err
}

// leadsToStop reports whether, after a request, the run waits at a stop although the client that made it has vanished.
func leadsToStop(request steer.Request) bool {
	switch r := request.(type) {
	case steer.Pause, steer.Break, steer.Until, steer.Next, steer.Step, steer.Finish, steer.Cancel, steer.Review:
		return true
	case steer.Release:
		return r.Verdict == steer.Try
	}
	return false
}

func (c *client) say(answer event.Event) steer.Reply {
	to := c.id
	if c.first && !answer.Private {
		to = emit.Everyone
	}
	e := event.Event{Type: event.TypeAnswer, Command: answer.Command, Text: answer.Text, Message: answer.Message, Problem: answer.Problem, Private: answer.Private}
	return steer.Reply{Said: c.run.stream.SendTo(to, e) != 0}
}

func (c *client) answer(r steer.Answer) error {
	if !c.run.stream.Answer(c.id, c.role >= steer.Answers, r.Question, r.Text) {
		return errors.New("that question is not open to this client")
	}
	return nil
}

func (c *client) stop(mode steer.StopMode) error {
	switch {
	case c.role < steer.Answers:
		return debug.ErrWatching
	case mode < steer.Cleanup || mode > steer.Kill:
		return errors.New("there is no such way to stop")
	}
	c.run.life.Stop(mode)
	return nil
}

func (c *client) status(ctx context.Context, r steer.Status) (reply steer.Reply, err error) {
	if wait.IsClosed(c.run.loaded) {
		reply, err = c.run.session.Do(ctx, c.role, r)
	}
	reply.Ended = wait.IsClosed(c.run.ended)
	reply.Seq = c.run.stream.Log.Len()
	reply.Question, reply.Asks = c.run.stream.OpenQuestion()
	return reply, err
}

func (c *client) Shell(ctx context.Context, cell steer.Cell, terminal steer.Terminal) (int, error) {
	session, err := c.run.awaitSession(ctx)
	if err != nil {
		return 0, c.refusal(err)
	}
	status, err := session.Shell(ctx, c.role, cell, terminal)
	return status, c.refusal(err)
}

// awaitSession waits until the run has loaded.
func (r *Run) awaitSession(ctx context.Context) (*debug.Session, error) {
	select {
	case <-r.loaded:
	case <-r.ended:
	case <-ctx.Done():
	}
	if !wait.IsClosed(r.loaded) {
		return nil, errors.New("the playbook is not loaded")
	}
	return r.session, nil
}
