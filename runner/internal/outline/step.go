package outline

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"playhead/runner/event"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
)

// Step is a node in one batch's outline. It has a row, and holds only what tags let run.
type Step struct {
	Batch  *Batch
	Parent *Step // nil at the top of the play
	Row    int
	Key    event.Key
	ID     event.StepKey
	Tags   []string

	Tasks, Rescue, Always []*Step
	Flush                 *Step // of meta: flush_handlers

	parentRow int
	written   atomic.Pointer[playbook.Node] // the debugger may reload it
	title     atomic.Pointer[string]

	// These are guarded by the batch's lock.
	unfolded    []*Step
	byKey       map[event.Key]*Step
	includedFor map[*ledger.Host]bool // of what an include has brought in
	unlisted    bool                  // a flush after a section with no tasks, whose row is sent only if a handler runs there

	throttling sync.Once
	throttle   *forks.Limit
}

// Node is the step as it is written now.
func (s *Step) Node() *playbook.Node { return s.written.Load() }

// Title is the step's name with its role: as it was last rendered, or as it is written if no host has reached it.
func (s *Step) Title() string {
	if rendered := s.title.Load(); rendered != nil {
		return *rendered
	}
	return s.Node().Qualify(s.Node().Title())
}

// WasReached reports whether hosts have come to the step since it was laid out.
func (s *Step) WasReached() bool { return s.title.Load() != nil }

// Place is the step as the ledger names it.
func (s *Step) Place() ledger.Place { return ledger.Place{Row: s.Row, Title: s.Title()} }

// SetTitle notes how the step's name was rendered.
func (s *Step) SetTitle(title string) { s.title.Store(&title) }

// IsTask reports whether hosts have cells in the step's row.
func (s *Step) IsTask() bool {
	n := s.Node()
	return !n.Holds() && n.Kind != playbook.Flush
}

// NameToNotify gives the name that has the step run again, if it is a handler that a flush runs, and otherwise "".
func (s *Step) NameToNotify() string {
	if !s.Node().IsHandler || s.Parent.Node().Kind != playbook.Flush {
		return ""
	}
	return s.Node().NameToNotify(s.Title())
}

// Throttle gives the places that all the step's hosts share, or nil. size is asked once.
func (s *Step) Throttle(size func() int) *forks.Limit {
	s.throttling.Do(func() {
		if n := size(); n > 0 {
			s.throttle = forks.NewLimit(n)
		}
	})
	return s.throttle
}

// Unfolded lists what an include or a flush has brought in so far.
func (s *Step) Unfolded() []*Step {
	s.Batch.mu.Lock()
	defer s.Batch.mu.Unlock()
	return slices.Clip(s.unfolded)
}

// Inner lists the steps that a step holds, in order.
func (s *Step) Inner() []*Step { return slices.Concat(s.Unfolded(), s.Tasks, s.Rescue, s.Always) }

// Siblings gives the list that holds a step. A flush is alone in its own.
func (s *Step) Siblings() []*Step {
	var lists [][]*Step
	if outer := s.Parent; outer != nil {
		lists = append(lists, outer.Tasks, outer.Rescue, outer.Always)
	}
	for _, section := range s.Batch.Sections {
		lists = append(lists, section.Steps)
	}
	for _, list := range lists {
		if slices.Contains(list, s) {
			return list
		}
	}
	return []*Step{s}
}

// Tasks yields the steps that hosts take, in order, with all that has unfolded so far.
func Tasks(steps []*Step) iter.Seq[*Step] {
	return func(yield func(*Step) bool) { eachTask(steps, yield) }
}

func eachTask(steps []*Step, yield func(*Step) bool) bool {
	for _, s := range steps {
		if s.IsTask() && !yield(s) || !eachTask(s.Inner(), yield) {
			return false
		}
	}
	return true
}

// HostsAmong gives those of some hosts that the includes around the step have brought it in for.
func (s *Step) HostsAmong(hosts []*ledger.Host) []*ledger.Host {
	s.Batch.mu.Lock()
	defer s.Batch.mu.Unlock()
	for at := s; at != nil; at = at.Parent {
		if at.includedFor != nil {
			return ledger.Only(hosts, func(h *ledger.Host) bool { return at.includedFor[h] })
		}
	}
	return hosts
}

func (s *Step) noteIncludedFor(hosts []*ledger.Host) {
	s.Batch.mu.Lock()
	defer s.Batch.mu.Unlock()
	if s.includedFor == nil {
		s.includedFor = map[*ledger.Host]bool{}
	}
	for _, h := range hosts {
		s.includedFor[h] = true
	}
}

// InOrder lists the tasks that a batch has so far in the order in which a host would meet them, handlers too.
func (b *Batch) InOrder() []*Step { return appendInOrder(nil, b.Top) }

func appendInOrder(tasks, steps []*Step) []*Step {
	for _, s := range steps {
		if s.IsTask() {
			tasks = append(tasks, s)
		}
		tasks = appendInOrder(tasks, s.Inner())
		if s.Flush != nil {
			tasks = appendInOrder(tasks, s.Flush.Inner())
		}
	}
	return tasks
}

// InRescue reports whether the step lies in a rescue section.
func (s *Step) InRescue() bool {
	for ; s.Parent != nil; s = s.Parent {
		if slices.Contains(s.Parent.Rescue, s) {
			return true
		}
	}
	return false
}
