package debug

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/lib/lists"
	"playhead/runner/steer"
	"playhead/templating"
)

// This file has the requests that work while hosts are running.

// Controls is how the operator has told the run to go on.
func (s *Session) Controls() event.Controls {
	return event.Controls{Forks: s.run.Forks.Size(), QuitAfterBatch: s.run.Life.QuitsAfterBatch(), Review: s.Reviewing()}
}

func (s *Session) controlled(kind, fix string) (steer.Reply, error) {
	s.run.Ledger.ReportFix(event.Event{Kind: kind, Text: fix}, "")
	s.run.Stream.Send(event.Event{Type: event.TypeControls, Controls: new(s.Controls())})
	return steer.Reply{Fix: fix}, nil
}

func (s *Session) setForks(_ context.Context, r steer.Forks) (steer.Reply, error) {
	if r.Count < 1 {
		return steer.Reply{}, errors.New("forks takes a number, at least 1")
	}
	s.run.Forks.Resize(r.Count)
	return s.controlled("", "forks "+strconv.Itoa(r.Count))
}

func (s *Session) setReview(_ context.Context, r steer.Review) (steer.Reply, error) {
	s.mu.Lock()
	s.reviewing.Store(r.On)
	s.rearm()
	s.mu.Unlock()
	if r.On {
		return s.controlled(event.FixPace, "review on")
	}
	return s.controlled(event.FixPace, "review off")
}

func (s *Session) quitAfterBatch(_ context.Context, r steer.QuitAfterBatch) (steer.Reply, error) {
	s.run.Life.SetQuitAfterBatch(r.On)
	if r.On {
		return s.controlled(event.FixPace, "quit after batch")
	}
	return s.controlled(event.FixPace, "stay")
}

// atWork gives the hosts that a request names, or else the ones that are at work if there is no doubt which is meant.
func (s *Session) atWork(r steer.Target) ([]string, error) {
	if len(r.Hosts) > 0 && !r.All {
		return r.Hosts, nil
	}
	working := s.run.Life.Working()
	slices.Sort(working)
	switch {
	case len(working) == 0:
		return nil, errors.New("no host has a task running")
	case len(working) > 1 && !r.All:
		return nil, &templating.Error{Msg: event.Names(working) + " have tasks running", Hint: "select one first, as with: host " + working[0]}
	}
	return working, nil
}

func (s *Session) cancel(ctx context.Context, r steer.Cancel) (steer.Reply, error) {
	names, err := s.atWork(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	reply := steer.Reply{Fix: "cancel"}
	for _, name := range names {
		h, err := s.host(name)
		if err != nil {
			return reply, err
		}
		row := h.Row()
		if (r.Row == 0 || r.Row == row) && s.run.Life.Host(h.Name).Cancel() {
			reply.Hosts = append(reply.Hosts, h.Name)
			s.recordAt(row, []string{h.Name}, reply.Fix)
		}
	}
	if reply.Hosts == nil {
		return reply, errors.New("no task is running there for " + event.Names(names))
	}
	s.awaitHeld(ctx, reply.Hosts)
	return reply, nil
}

// awaitHeld returns once cancelled hosts have stopped, so that the client's next request finds them there.
func (s *Session) awaitHeld(ctx context.Context, hosts []string) {
	const longest = 20 * time.Second // a command gets a few seconds to end by itself
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	stopWaking := context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.arrived.Broadcast()
	})
	defer stopWaking()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, host := range hosts {
		for s.point(host) == nil && ctx.Err() == nil {
			s.arrived.Wait()
		}
	}
}

func (s *Session) drop(_ context.Context, r steer.Drop) (steer.Reply, error) {
	hosts, err := s.toDrop(r.Target)
	if err != nil {
		return steer.Reply{}, err
	}
	reply := steer.Reply{Hosts: ledger.Names(hosts), Fix: "drop"}
	for _, h := range hosts {
		s.recordAt(h.Row(), []string{h.Name}, reply.Fix)
		s.run.Life.Host(h.Name).Drop()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	held := lists.Filter(s.held, func(p *Point) bool { return slices.Contains(hosts, p.Task.Host) })
	if len(held) > 0 {
		s.focus, reply.Released = "", s.release(held, Drop)
	}
	return reply, nil
}

func (s *Session) toDrop(r steer.Target) ([]*ledger.Host, error) {
	names := r.Hosts
	if len(names) == 0 || r.All {
		points, err := s.targets(r)
		names = hostsOf(points)
		if errors.Is(err, errNotStopped) {
			names, err = s.atWork(r)
		}
		if err != nil {
			return nil, err
		}
	}
	var hosts []*ledger.Host
	for _, name := range names {
		h, err := s.host(name)
		if err != nil {
			return nil, err
		}
		if h.Out() {
			return nil, errors.New(h.Name + " is out of the run already")
		}
		hosts = append(hosts, h)
	}
	return hosts, nil
}

func (s *Session) forecast(context.Context, steer.Forecast) (steer.Reply, error) {
	s.run.Forecaster.Start()
	return steer.Reply{}, nil
}

func (s *Session) wake(context.Context, steer.Wake) (steer.Reply, error) {
	if !s.run.Executor.EndPauses() {
		return steer.Reply{}, errors.New("no pause task is waiting out its time")
	}
	reply := steer.Reply{Fix: "end the pause early"}
	s.recordAt(0, nil, reply.Fix)
	return reply, nil
}
