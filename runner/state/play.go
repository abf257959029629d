package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
)

// Play is one play with all its batches: its hosts, and one outline of rows that every batch goes through.
type Play struct {
	Name, Playbook string
	Key            event.Key
	Pos            event.Pos
	Index          int
	Number, Plays  int // among all that the playbooks have; 0 in a recording of release 990cc6e
	Batch, Batches int // the one under way, from 1, and how many there are

	Members   []*Host // batch after batch
	Delegates []*Host // the machines that are only delegates, by name
	Over      bool
	At        *Row // the row that a host of this batch reached last

	run       *Run
	strategy  string
	rewound   bool // so its rows may come in a new order
	byName    map[string]*Host
	top       []*Row
	outline   []*Row // nil when it must be made again
	known     map[identity][]*Row
	numbered  int           // the highest number of a row
	moves     int           // changes when the hosts that are expected at a row may
	leaders   map[int]*Host // by batch, as of leadersAt moves
	leadersAt int
	names     [2]*Names // by style
	last      *Host     // who finished a task last
	lastAt    time.Duration
}

// Host is a machine in one play.
type Host struct {
	Name     string
	Index    int // among the play's members; -1 for one that is only a delegate
	Batch    int
	Groups   []string
	Delegate bool // of some task, past or coming
	Out      bool
	Done     bool // its batch has ended
	At       *Row
	LeftAt   *Row             // where it left the play
	Pending  []PendingHandler // the handlers that have yet to run for it

	totals *Totals
	idle   time.Duration // when it finished its last task; 0 if it is at work
}

// PendingHandler is a handler that was notified and has not run yet.
type PendingHandler struct {
	Handler event.Handler
	By      *Row
}

// Member reports whether the machine is a host of the play.
func (h *Host) Member() bool { return h != nil && h.Index >= 0 }

// NameOr gives the machine's name, or a stand-in if there is no machine.
func (h *Host) NameOr(none string) string {
	if h == nil {
		return none
	}
	return h.Name
}

// NamesOf gives the machines' whole names.
func NamesOf(hosts []*Host) []string { return lists.Map(hosts, func(h *Host) string { return h.Name }) }

// Place is a cell's address. Host is nil for a row as a whole.
type Place struct {
	Row  *Row
	Host *Host
}

// Cell gives the cell for reading. It is blank unless the place has both a row and a host.
func (p Place) Cell() *Cell {
	if p.Row == nil {
		return &blank
	}
	return p.Row.Cell(p.Host)
}

// Compare orders places as the grid does. Both must have a row.
func (p Place) Compare(other Place) int {
	index := func(h *Host) int {
		if h == nil {
			return -1
		}
		return h.Index
	}
	return cmp.Or(p.Row.Play.Index-other.Row.Play.Index, p.Row.Order-other.Row.Order, index(p.Host)-index(other.Host))
}

// Origin gives the failure that led to this one: if the host failed in a rescue section, the one that was being rescued.
func (p Place) Origin() Place {
	for section := p.Row.Outer; section != nil; section = section.Outer {
		if section.Kind != event.RowRescue || section.Outer == nil {
			continue
		}
		for _, row := range slices.Backward(p.Row.Play.Outline()[:section.Order]) {
			if row.Within(section.Outer) && row.Cell(p.Host).State == Rescued {
				return Place{row, p.Host}.Origin()
			}
		}
	}
	return p
}

// Host finds a machine, or gives nil.
func (p *Play) Host(name string) *Host { return p.byName[name] }

// IsPlanned reports whether the play is of a plan, where no batch is under way.
func (p *Play) IsPlanned() bool { return p.run.Info.Plan }

// InStep reports whether hosts wait for each other after each task.
func (p *Play) InStep() bool { return p.strategy != "free" && p.strategy != "host_pinned" }

// InBatch lists the hosts of a batch.
func (p *Play) InBatch(batch int) []*Host {
	first := func(batch int) int {
		i, _ := slices.BinarySearchFunc(p.Members, batch, func(h *Host, batch int) int { return h.Batch - batch })
		return i
	}
	return p.Members[first(batch):first(batch+1)]
}

// Active lists the hosts of the batch that is under way.
func (p *Play) Active() []*Host { return p.InBatch(p.Batch) }

// Leader is the first host of a batch that is still in the play, which takes its run_once tasks. It may be nil.
func (p *Play) Leader(batch int) *Host {
	if p.leaders == nil || p.leadersAt != p.moves {
		p.leaders, p.leadersAt = map[int]*Host{}, p.moves
	}
	leader, known := p.leaders[batch]
	if !known {
		leader, _ = lists.Find(p.InBatch(batch), func(h *Host) bool { return !h.Out })
		p.leaders[batch] = leader
	}
	return leader
}

// join makes a machine a member. Released recordings name a batch's hosts only as it begins, by which time one
// may be known as a delegate.
func (p *Play) join(name string, batch int) *Host {
	h := p.byName[name]
	if h.Member() {
		return h
	}
	if h == nil {
		h = &Host{Name: name}
		p.byName[name] = h
	} else {
		p.Delegates = slices.DeleteFunc(p.Delegates, func(other *Host) bool { return other == h })
	}
	if p.run.Totals[name] == nil {
		p.run.Totals[name] = &Totals{Host: name}
	}
	h.Index = len(p.Members)
	h.Batch = batch
	h.totals = p.run.Totals[name]
	p.Members = append(p.Members, h)
	return h
}

func (p *Play) delegate(name string) *Host {
	if name == "" || strings.Contains(name, "{{") || strings.Contains(name, "{%") { // one that did not render is no machine
		return nil
	}
	h := p.byName[name]
	if h == nil {
		h = &Host{Name: name, Index: -1}
		at, _ := slices.BinarySearchFunc(p.Delegates, name, func(other *Host, name string) int { return strings.Compare(other.Name, name) })
		p.Delegates, p.byName[name] = slices.Insert(p.Delegates, at, h), h
	}
	h.Delegate = true
	return h
}

func (p *Play) leave(h *Host, at *Row) {
	if h.LeftAt == nil {
		h.Out, h.LeftAt = true, at
		p.moves++
	}
	h.totals.status = max(h.LeftAt.Cell(h).State, Dropped)
}

// Outline lists the rows in order. A place for handlers is left out while it holds none.
func (p *Play) Outline() []*Row {
	if p.outline == nil {
		p.numbered = 0
		p.walk(p.top, 0)
	}
	return p.outline
}

func (p *Play) walk(rows []*Row, depth int) (tasks int) {
	for _, r := range rows {
		r.Order = len(p.outline)
		r.Depth = depth
		r.Tasks = 0
		if r.HasCells() {
			p.numbered++
			r.Number = p.numbered
		}
		switch {
		case !r.HasCells() && len(r.Inner) == 0:
		case r.Unlisted():
			r.Tasks = p.walk(r.Inner, depth)
		default:
			p.outline = append(p.outline, r)
			r.Tasks = p.walk(r.Inner, depth+1)
		}
		r.End = len(p.outline)
		tasks += r.Tasks
		if r.HasCells() {
			tasks++
		}
	}
	return tasks
}

// Straggler is the cell that the rest of the batch waits for: the oldest at work, once most have finished.
func (p *Play) Straggler(clock time.Duration) Place {
	row, hosts := p.At, p.Active()
	if row == nil || !p.InStep() || len(hosts) < 2 {
		return Place{}
	}
	if i := slices.IndexFunc(hosts, func(h *Host) bool { return row.Cell(h).isPreparing() }); i >= 0 {
		return Place{row, hosts[i]} // the others' results may be held back until it has its own
	}
	if row.Count[Queued] > 0 {
		return Place{}
	}
	done, all := row.Progress()
	if done == all || done < all-done {
		return Place{}
	}
	oldest := row.LongestBusy()
	if oldest == nil || clock-row.Cell(oldest).Began < time.Second {
		return Place{}
	}
	return Place{row, oldest}
}
