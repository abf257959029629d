package outline

import (
	"maps"
	"slices"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/playbook"
)

// Batch is the hosts that go through a play together, and the play's outline for them.
type Batch struct {
	Play   *Play
	Hosts  []*ledger.Host
	Number int // from 1

	Gather   *Step
	Sections [3]Section
	Top      []*Step // all of those, in order

	mu      sync.Mutex // guards the rest, and what steps gain as the batch runs
	steps   map[int]*Step
	skipped map[*playbook.Node]bool // before --start-at-task
}

// Section is pre_tasks, roles and tasks, or post_tasks. Flush is nil if the batch has nothing to do.
type Section struct {
	Steps []*Step
	Flush *Step
}

// Begin lays out the play for one of its batches, counted from 1, and announces it.
func (p *Play) Begin(number int) (*Batch, error) {
	whole := p.Outline
	b := &Batch{Play: p, Hosts: p.Batches[number-1], Number: number, steps: map[int]*Step{}, skipped: map[*playbook.Node]bool{}}
	if number == 1 {
		whole.ledger.BeginPlay()
		whole.ledger.KeepBatches(p.Key, p.Batches)
	}
	whole.ledger.BeginBatch(b.Hosts)
	p.RefreshMembers()
	p.forgetAdopted()
	p.mu.Lock()
	p.batch, p.lists = b, nil
	p.mu.Unlock()

	l := newLayout(b)
	if len(b.Hosts) > 0 {
		l.play()
	}
	if l.err != nil {
		return nil, l.err
	}
	whole.add(b)
	whole.EndReplay(b)
	l.announce(event.Event{Type: event.TypePlay, Play: b.describe()})
	return b, nil
}

// Preview lays out a play that has not begun, as one batch of some hosts. It leaves the run as it was.
func (o *Outline) Preview(e Entry, hosts []*ledger.Host) (*Batch, error) {
	p := o.Peek(e)
	p.Hosts = hosts
	b := &Batch{Play: p, Hosts: hosts, Number: 1}
	l := newLayout(b)
	l.preview, l.err = true, p.chooseGathering()
	l.play()
	return b, l.err
}

// Size is the number of the batch's steps so far.
func (b *Batch) Size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.steps)
}

func (b *Batch) describe() *event.Play {
	p, inv := b.Play, b.Play.Outline.store.Inventory()
	described := &event.Play{
		Name: p.Name, Playbook: p.Book.Path, Pos: p.Outline.stream.Place(p.Written.Root.Pos), Strategy: string(p.Strategy), Key: p.Key,
		Batch: b.Number, Batches: len(p.Batches), Hosts: ledger.Names(b.Hosts), Groups: map[string][]string{},
	}
	for _, book := range p.Outline.Playbooks {
		if book == p.Book {
			described.Number = described.Plays + 1 + slices.Index(book.Plays, p.Written)
		}
		described.Plays += len(book.Plays)
	}
	for _, h := range b.Hosts {
		described.Groups[h.Name] = inv.GroupNames(h.Name)
		if h.Out() {
			described.Out = append(described.Out, h.Name)
		}
	}
	if b.Number == 1 && len(p.Batches) > 1 {
		described.All = ledger.Names(p.Hosts)
		for _, hosts := range p.Batches {
			described.Sizes = append(described.Sizes, len(hosts))
		}
	}
	return described
}

// Step finds the step of a row, or gives nil.
func (b *Batch) Step(row int) *Step {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.steps[row]
}

// Steps lists all the batch's steps so far, by row.
func (b *Batch) Steps() []*Step {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.SortedFunc(maps.Values(b.steps), func(a, b *Step) int { return a.Row - b.Row })
}

// Handler gives a handler's step at a flush, laying it out the first time.
func (b *Batch) Handler(flush *Step, handler *playbook.Node) (*Step, error) {
	return b.unfold(flush, handler, handlerKey(flush.Key, b.Play.Handlers.All(), handler), "")
}

func (b *Batch) unfold(under *Step, n *playbook.Node, key event.Key, label string) (*Step, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := under.byKey[key]; s != nil {
		return s, nil
	}
	l := newLayout(b)
	if under.unlisted {
		under.unlisted = false
		l.rows = append(l.rows, under.describe())
	}
	s := l.add(n, key, under, under.Row)
	l.rows[len(l.rows)-1].Name += label
	s.Tasks = l.list(n.Tasks, key, s, s.Row)
	if under.byKey == nil {
		under.byKey = map[event.Key]*Step{}
	}
	under.byKey[key] = s
	under.unfolded = append(under.unfolded, s)
	l.announce(event.Event{Type: event.TypeRows})
	return s, l.err
}
