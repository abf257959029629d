package schedule

import (
	"slices"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
)

// batch is the hosts that go through a play together, and the play's outline for them.
type batch struct {
	*play
	hosts   []*host
	ordinal int

	gather   *step
	sections [3]section
	top      []*step

	halted   bool // too many hosts failed
	ended    atomic.Bool
	endsPlay atomic.Bool
	crowded  func() bool // two of the hosts are one machine

	forecasting sync.Mutex
	doubtful    atomic.Bool // some forecast was not sure

	outline sync.Mutex // guards what steps gain as the batch runs
	steps   map[int]*step
	skipped map[*playbook.Node]bool // before --start-at-task
}

type section struct {
	steps []*step
	flush *step
}

// newBatch lays out the play for some hosts, and announces it.
func (p *play) newBatch(hosts []*host, number, of int) (*batch, error) {
	b := &batch{play: p, hosts: hosts, ordinal: number, steps: map[int]*step{}}
	b.crowded = sync.OnceValue(b.sharesMachine)
	p.mu.Lock()
	p.batch, p.lists = b, nil
	p.mu.Unlock()

	announced := &event.Play{
		Name: p.name, Playbook: p.book.Path, Pos: p.Stream.Place(p.written.Root.Pos), Strategy: p.strategy,
		Batch: number, Batches: of, Hosts: names(hosts), Groups: map[string][]string{},
	}
	for i, h := range hosts {
		h.course = course{order: i, gone: h.failed || h.unreachable}
		if announced.Groups[h.name] = p.Store.Inventory().GroupNames(h.name); h.gone {
			announced.Out = append(announced.Out, h.name)
		}
	}
	l := &layout{batch: b}
	if len(hosts) > 0 {
		l.whole()
	}
	if l.err != nil {
		return nil, l.err
	}
	p.Run.mu.Lock()
	if p.Forecasts {
		p.batches = append(p.batches, b)
	}
	p.Run.mu.Unlock()
	p.current.Store(b)
	p.Stream.Send(event.Event{Type: event.TypePlay, Play: announced, Rows: l.rows})
	p.Session.ListBreaks()
	return b, nil
}

// run takes the batch through the play, and returns how many hosts it lost.
func (b *batch) run() (lost int) {
	hosts := slices.Clone(only(b.hosts, (*host).active))
	b.Pool.ForgetFailures()
	b.forecast(false)
	if b.free() {
		b.fanOut(hosts, b.strategy == "host_pinned", nil, func(h *host, held *permit) {
			(&walker{batch: b, pinned: held}).through([]*host{h})
		})
	} else {
		(&walker{batch: b}).through(hosts)
	}
	for _, h := range hosts {
		h.failed = h.failing
	}
	for _, h := range b.hosts {
		if h.forgiven.Swap(false) {
			h.failed, h.unreachable = false, false
		}
	}
	return len(only(hosts, func(h *host) bool { return h.failed || h.unreachable }))
}

func (b *batch) sharesMachine() bool {
	n := b.written.Gather
	frame, env, seen := b.vars.Frame(n), quiet(b.envOf(n)), map[string]bool{}
	for _, h := range b.play.hosts {
		scope, err := frame.Scope(h.vars)
		if err != nil {
			continue
		}
		if rt, err := b.Router.Decide(n, scope, env, ""); err == nil && rt.Connect() == nil {
			if seen[rt.Place()] {
				return true
			}
			seen[rt.Place()] = true
		}
	}
	return false
}
