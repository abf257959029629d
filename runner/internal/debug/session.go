// Package debug stops a run and lets an operator look inside and fix it. It takes typed requests and gives typed
// replies; words and key presses belong to its clients.
//
// Each host's work passes a Point before and after a task. A host that must stop waits there. Once no host
// is at work any more the stop is announced, so one stop gathers all the hosts that hit it.
package debug

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/undo"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/lists"
	"playhead/templating"
)

// Parts is what of a run the debugger works with.
type Parts struct {
	Outline *outline.Outline
	Stream  *emit.Stream
	Store   *vars.Store
	Ledger  *ledger.Ledger
	Loader  *playbook.Loader
	Env     templating.Env
	// LoadInventory reads the inventory. The group_vars and host_vars that replaces has used stay as they were; it may be nil.
	LoadInventory func(replaces *inventory.Inventory) (*inventory.Inventory, error)
	Life          *lifetime.Run
	Forks         *forks.Limit
	Preparer      *turn.Preparer
	Executor      *execute.Executor
	Forecaster    *lookahead.Forecaster
	Attendance    *Attendance
	Restorer      *undo.Restorer
	IsUndo        bool
	Ended         <-chan struct{} // closed after the run's end
}

type pace int

const (
	running  pace = iota
	pausing       // by `pause`, which `continue` can call off
	stepping      // stop at whatever comes next
	passing       // stop at whatever lies outside each host's span
)

// span is what `next` or `finish` runs through.
type span struct {
	row  int
	node *playbook.Node
}

// Session is the debugger of one run.
type Session struct {
	run Parts

	armed     atomic.Bool // false while no breakpoint or step could stop a host, which keeps Pass cheap
	reviewing atomic.Bool
	approved  sync.Map // Change → true

	// commanding is held by whoever uses the held jobs or lets them go. It is taken before mu.
	commanding sync.Mutex
	moves      moves  // guarded by commanding
	left       func() // tells the attendance that the announced stop is over; guarded by commanding

	mu          sync.Mutex // guards the rest
	arrived     sync.Cond  // a host was held
	pace        pace
	spans       map[string]span // by host; under "" for the hosts that were not at the stop
	interrupted bool            // a breakpoint was hit on the way through the spans
	breaks      []*breakpoint
	numbered    int
	working     int // how many goroutines are at work
	held        []*Point
	stopped     int             // how many of held have a reason of their own
	changed     bool            // held has changed since the stop was announced
	focus       string          // the host that was stepped, which is then the one that a stop is about
	undisturbed context.Context // see Undisturbed
	disturb     context.CancelFunc
}

// New starts a session for a run whose own goroutine counts as working.
func New(run Parts, step, review bool) *Session {
	s := &Session{run: run, working: 1, disturb: func() {}}
	s.arrived.L = &s.mu
	if step {
		s.pace = stepping
	}
	s.reviewing.Store(review)
	s.rearm()
	context.AfterFunc(run.Life.Waiting(), s.abandon)
	return s
}

// rearm takes in a change to what could stop a host. It needs mu.
func (s *Session) rearm() {
	s.armed.Store(s.pace != running || len(s.breaks) > 0 || len(s.held) > 0)
	s.disturb()
}

// Armed reports whether a breakpoint or a step could stop any host.
func (s *Session) Armed() bool { return s.armed.Load() }

// Reviewing reports whether each change waits for approval.
func (s *Session) Reviewing() bool { return s.reviewing.Load() }

// Busy says that one more goroutine is at work. A stop is announced only when none is.
func (s *Session) Busy() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.working++
}

// Idle says that a goroutine has finished, or waits for others.
func (s *Session) Idle() {
	s.mu.Lock()
	s.working--
	settled := s.settled()
	s.mu.Unlock()
	if settled {
		s.announce()
	}
}

func (s *Session) settled() bool { return s.working == 0 && s.stopped > 0 && s.changed }

func stopEvent(kind event.Type, stop *event.Stop) event.Event {
	selected := stop.Holds[max(0, slices.IndexFunc(stop.Holds, func(h event.Hold) bool { return h.Host == stop.Selected }))]
	e := event.Event{Type: kind, Row: selected.Row, Task: selected.Task, Host: selected.Host, Item: selected.Item, Pos: selected.Pos, Stop: stop}
	if selected.Route != nil && selected.Route.Machine() != selected.Host {
		e.Delegate = selected.Route.Machine()
	}
	return e
}

// announce tells of a stop at which all work has ceased.
func (s *Session) announce() {
	s.commanding.Lock()
	defer s.commanding.Unlock()
	s.mu.Lock()
	if !s.settled() {
		s.mu.Unlock()
		return
	}
	s.changed = false
	s.breaks = lists.Filter(s.breaks, (*breakpoint).isNumbered)
	s.mu.Unlock()

	s.run.Stream.Send(stopEvent(event.TypeStop, s.stop()))
	s.run.Forecaster.Refresh()
	s.left = s.run.Attendance.Need()
}

// stop describes the hosts that are held, or is nil if none is. It needs commanding.
func (s *Session) stop() *event.Stop {
	s.mu.Lock()
	held := slices.Clone(s.held)
	s.mu.Unlock()
	holds := lists.Map(held, (*Point).hold)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, p := range held {
		p.shown = holds[i]
	}
	return s.shownStop()
}

// shownStop is stop, from what each host showed last. It needs mu.
func (s *Session) shownStop() *event.Stop {
	first := s.first()
	if first == nil {
		return nil
	}
	return &event.Stop{Selected: first.host(), Holds: lists.Map(s.held, func(p *Point) event.Hold { return p.shown })}
}

// isAtRest reports whether a stop has been announced, and nothing runs. It needs mu.
func (s *Session) isAtRest() bool { return s.working == 0 && s.stopped > 0 && !s.changed }

// first is the point that a request which names no host is about. It needs mu.
func (s *Session) first() *Point {
	stopped, _ := lists.Find(s.held, (*Point).stopped)
	return cmp.Or(s.point(s.focus), stopped)
}

func (s *Session) point(host string) *Point {
	p, _ := lists.Find(s.held, func(p *Point) bool { return p.host() == host })
	return p
}

// release releases hosts from the stop, and with the last of them those that only waited. It needs both locks.
func (s *Session) release(points []*Point, verdict Verdict) bool {
	going := map[*Point]Verdict{}
	for _, p := range points {
		going[p] = verdict
		if p.stopped() {
			s.stopped--
		}
	}
	var staying, leaving []*Point
	for _, p := range s.held {
		if _, goes := going[p]; goes || s.stopped == 0 {
			leaving = append(leaving, p)
		} else {
			staying = append(staying, p)
		}
	}
	if len(leaving) == 0 {
		return false
	}
	if s.left != nil {
		s.left()
	}
	s.held, s.changed, s.left = staying, true, nil
	s.working += len(leaving)
	s.rearm()
	s.run.Stream.Send(event.Event{Type: event.TypeResume, Hosts: hostsOf(leaving)})
	for _, p := range leaving {
		p.release <- going[p]
	}
	return true
}

// abandon lets every host go, because the run was stopped.
func (s *Session) abandon() {
	s.commanding.Lock()
	defer s.commanding.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(s.held, Abandon)
}
