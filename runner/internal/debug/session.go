// Package debug stops a run and lets an operator look inside: breakpoints, stepping, and the table of commands.
//
// Each host's work passes a Point before and after a task. A host that must stop waits there. Once no host
// is at work any more the stop is announced, so one stop gathers all the hosts that hit it.
package debug

import (
	"slices"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Run is what the debugger needs from the scheduler.
type Run interface {
	// Known lists the nodes of every play, and of includes whose files can be known.
	Known() []*playbook.Node
	// Rows gives the rows of the current batch whose nodes match.
	Rows(match func(*playbook.Node) bool) []int
	// View looks at a host that is not at the stop.
	View(host string) (View, error)
	Gather(pattern string) (string, error)
	Reload(n *playbook.Node) (*playbook.Node, error)
	// Refresh foresees the coming tasks again, since what is known has changed.
	Refresh()
	Quit()
}

// Job is one host's work on one task, while it waits at a point.
type Job interface {
	Subject() *Subject
	Hold() event.Hold
	View() View
	// Yield lets other hosts have the job's fork until resume is called.
	Yield() (resume func())
	// Mend applies a change, if any, and prepares the task again.
	Mend(Mend)
	Preview() (string, error)
}

// Mend is a change to one job.
type Mend struct {
	Args     *templating.Dict
	Delegate string
	Node     *playbook.Node
}

// Point is a moment at which a host can stop.
type Point struct {
	Job   Job
	Host  string
	Order int // the host's place in the play
	Node  *playbook.Node
	Row   int
	Title string // the task's name, rendered, with its role

	After     bool
	Status    event.Status // after the task; before it, Skipped if its condition is false
	Delegated bool
	Entered   []*playbook.Node // the blocks, roles and imports that the host has entered since its last task
	Hazard    string           // the kind of a hazard that was found here
	Debugger  string           // the task's `debugger:` keyword
	Free      bool             // hosts do not wait for each other after a task

	reason  string // empty for a host that only waits because another stopped
	release chan Verdict
}

// Verdict is what a host does when it leaves a point.
type Verdict int

// The verdicts.
const (
	Proceed Verdict = iota
	Skip
	Retry
	Ignore
	Abandon // the run is ending: start nothing new
)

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

// Script gives the next command at a stop, or false if there is none. It returns once the run is told to end.
type Script func() (string, bool)

// Session is the debugger of one run.
type Session struct {
	run    Run
	stream *emit.Stream
	script Script // nil if commands arrive by Execute
	ended  chan struct{}
	end    sync.Once

	armed atomic.Bool // false while nothing could stop a host, which keeps Pass cheap

	commanding sync.Mutex // held for the whole of a command or an announcement
	watches    []string
	released   bool // the current command let a host go

	mu       sync.Mutex
	pace     pace
	spans    map[string]span // by host; under "" for the hosts that were not at the stop
	cutShort bool            // a breakpoint was hit on the way through the spans
	breaks   []*breakpoint
	numbered int
	working  int
	held     []*Point
	stopped  int // how many of held have a reason
	news     bool
	selected string
}

// New starts a session for a run whose own goroutine counts as working.
func New(run Run, stream *emit.Stream, script Script, step bool) *Session {
	s := &Session{run: run, stream: stream, script: script, ended: make(chan struct{}), working: 1}
	if step {
		s.pace = stepping
	}
	s.rearm()
	return s
}

func (s *Session) rearm() { s.armed.Store(s.pace != running || len(s.breaks) > 0 || len(s.held) > 0) }

// Armed reports whether any host could stop, leaving the `debugger:` keyword aside.
func (s *Session) Armed() bool { return s.armed.Load() }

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

func (s *Session) settled() bool { return s.working == 0 && s.stopped > 0 && s.news }

// Pass holds a host at a point for as long as the operator wants, and says what it should then do.
func (s *Session) Pass(p *Point) Verdict {
	p.reason = s.reason(p)
	s.mu.Lock()
	waits := p.Free && !p.After && p.Status != event.Skipped && s.stopped > 0 && !s.finishing(p)
	if p.reason == "" && !waits || s.over() {
		s.mu.Unlock()
		return Proceed
	}
	s.mu.Unlock()

	resume := p.Job.Yield()
	defer resume()
	hold := p.hold()
	s.mu.Lock()
	if s.over() || p.reason == "" && s.stopped == 0 {
		s.mu.Unlock()
		return Proceed
	}
	p.release = make(chan Verdict, 1)
	at, _ := slices.BinarySearchFunc(s.held, p, func(a, b *Point) int { return a.Order - b.Order })
	s.held, s.news = slices.Insert(s.held, at, p), true
	if p.reason != "" {
		s.stopped++
		s.cutShort = s.cutShort || p.reason != "step"
	}
	s.rearm()
	s.stream.Send(stopEvent(event.TypeHeld, hold, []event.Hold{hold}))
	s.mu.Unlock()
	s.Idle()
	return <-p.release
}

// finishing reports whether a host has yet to end its span, which it does although quicker hosts have stopped.
func (s *Session) finishing(p *Point) bool {
	span := s.spanOf(p.Host)
	return s.pace == passing && !s.cutShort && (p.Row == span.row || p.Node.Within(span.node))
}

func (s *Session) spanOf(host string) span {
	if own, ok := s.spans[host]; ok {
		return own
	}
	return s.spans[""]
}

func (p *Point) hold() event.Hold {
	hold := p.Job.Hold()
	if hold.Reason, hold.After = p.reason, p.After; p.reason == "" {
		hold.Reason = "waiting for the others"
	}
	return hold
}

func (s *Session) reason(p *Point) string {
	s.mu.Lock()
	pace, breaks, span := s.pace, s.breaks, s.spanOf(p.Host)
	s.mu.Unlock()

	if pace == passing && !p.After && p.Row == span.row {
		return ""
	}
	for _, b := range breaks {
		if reason := b.hit(p); reason != "" {
			return reason
		}
	}
	switch {
	case p.After:
		return keywordHit(p)
	case p.Status == event.Skipped || pace == running || pace == passing && p.Node.Within(span.node):
		return ""
	case pace == pausing:
		return "pause"
	}
	return "step"
}

func stopEvent(kind event.Type, selected event.Hold, holds []event.Hold) event.Event {
	e := event.Event{
		Type: kind, Row: selected.Row, Task: selected.Task, Host: selected.Host, Item: selected.Item, Pos: selected.Pos,
		Stop: &event.Stop{Selected: selected.Host, Holds: holds},
	}
	if selected.Route != nil && selected.Route.Machine() != selected.Host {
		e.Delegate = selected.Route.Machine()
	}
	return e
}

// announce tells of a stop at which all work has ceased, and then reads the script if there is one.
func (s *Session) announce() {
	s.commanding.Lock()
	defer s.commanding.Unlock()
	s.mu.Lock()
	if !s.settled() {
		s.mu.Unlock()
		return
	}
	s.news = false
	s.breaks = slices.DeleteFunc(slices.Clone(s.breaks), func(b *breakpoint) bool { return b.number == 0 })
	if s.point(s.selected) == nil {
		s.selected = ""
	}
	s.mu.Unlock()

	s.describe()
	s.run.Refresh()
	s.showWatches()
	for s.released = false; s.script != nil && !s.released && !s.over(); {
		if line, ok := s.script(); ok {
			s.execute(line)
		} else if !s.over() {
			s.stream.Warn("the run is at a stop and there are no more commands, so it ends here")
			s.run.Quit()
		}
	}
}

// describe sends the whole stop as it now stands.
func (s *Session) describe() {
	s.mu.Lock()
	held, name := slices.Clone(s.held), s.current()
	s.mu.Unlock()
	if len(held) == 0 {
		return
	}
	holds := make([]event.Hold, len(held))
	for i, p := range held {
		holds[i] = p.hold()
	}
	e := stopEvent(event.TypeStop, holds[max(0, slices.IndexFunc(holds, func(h event.Hold) bool { return h.Host == name }))], holds)
	e.Stop.Selected = name
	s.stream.Send(e)
}

// current is the selected host: the operator's choice, or else the first that caused the stop.
func (s *Session) current() string {
	if s.selected != "" {
		return s.selected
	}
	for _, p := range s.held {
		if p.reason != "" {
			return p.Host
		}
	}
	return ""
}

func (s *Session) point(host string) *Point {
	if i := slices.IndexFunc(s.held, func(p *Point) bool { return p.Host == host }); i >= 0 {
		return s.held[i]
	}
	return nil
}

// let releases hosts from the stop, and with the last of them those that only waited. The caller holds mu.
func (s *Session) let(points []*Point, verdict Verdict) {
	going := map[*Point]Verdict{}
	for _, p := range points {
		if going[p] = verdict; p.reason != "" {
			s.stopped--
		}
	}
	var hosts []string
	var staying, leaving []*Point
	for _, p := range s.held {
		if _, goes := going[p]; goes || s.stopped == 0 {
			hosts, leaving = append(hosts, p.Host), append(leaving, p)
		} else {
			staying = append(staying, p)
		}
	}
	if len(leaving) == 0 {
		return
	}
	s.held, s.working, s.news, s.released = staying, s.working+len(leaving), true, true
	s.rearm()
	s.stream.Send(event.Event{Type: event.TypeResume, Hosts: hosts})
	for _, p := range leaving {
		p.release <- going[p]
	}
}

// End lets every host go and stops no more. It does not wait for a command that is under way.
func (s *Session) End() {
	s.end.Do(func() {
		close(s.ended)
		go func() {
			s.commanding.Lock()
			defer s.commanding.Unlock()
			s.mu.Lock()
			defer s.mu.Unlock()
			s.let(s.held, Abandon)
		}()
	})
}

func (s *Session) over() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}
