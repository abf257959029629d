package stale

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/schedule"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Rehearsal is the performer that checks finished cells, and supposes that every other goes well. It leaves the ledger,
// the variables and the outline to be restarted.
type Rehearsal struct {
	*Checker
	Context  context.Context
	Outline  *outline.Outline
	Preparer *turn.Preparer
	Store    *vars.Store
	// SkipsNew says that a task may have been left out on purpose, so that one with no record is not new.
	SkipsNew bool

	met      map[ledger.CellID]bool
	unmet    map[string]int        // by host, how many of its records are still to come
	current  map[string]*hostBatch // by host, in the current batch
	latest   map[string]*hostBatch // by host, in any batch
	added    map[string][]*Finding // by host, the new tasks that count if a finished one follows
	supposed bool                  // some cell has been supposed to go well
	differs  bool                  // the run itself must check again
}

// errPrompt ends a rehearsal at a play whose variables nobody has been asked for yet.
var errPrompt = errors.New("the play has a prompt")

// Run rehearses. walk takes a performer through all the plays, and reports whether it came to their end.
func (r *Rehearsal) Run(walk func(schedule.Performer) (whole bool)) {
	r.rehearsing.Store(true)
	defer r.rehearsing.Store(false)
	past := r.Ledger.Past()
	r.met, r.unmet, r.added = map[ledger.CellID]bool{}, map[string]int{}, map[string][]*Finding{}
	r.latest = map[string]*hostBatch{}
	cells := past.Cells()
	for _, id := range cells {
		r.unmet[id.Host]++
	}
	whole := walk(r)
	r.trusted.Store(whole && !r.differs)
	if !whole {
		return
	}
	for _, id := range cells {
		record, begun := past.Record(id), past.Begun(id.Step)
		ran := begun != nil && begun.Changes && !begun.Handler && record.Finished() && record.Ran()
		if ran && !r.met[id] && !record.Recent() && !r.Ledger.Host(id.Host).Out() {
			r.Add(&Finding{Kind: Removed, Cell: id, Title: begun.Title, Pos: past.Written(id.Step).Pos, Key: keyOf(Removed, id)})
		}
	}
}

// OpenPlay implements schedule.Performer.
func (r *Rehearsal) OpenPlay(e outline.Entry) (*outline.Play, error) {
	p, err := r.Outline.Open(e)
	if err != nil {
		return nil, err
	}
	_, begun := r.Ledger.Past().Batches[p.Key]
	switch {
	case !p.Prompted() && begun:
		return nil, errPrompt
	case !p.Prompted():
		return nil, nil
	}
	if err = p.Prompt(r.Context); err == nil {
		err = p.Decide()
	}
	if err != nil && !begun {
		return nil, nil // it may need a result that only the run will have
	}
	if err == nil && begun {
		r.compareHosts(p)
	}
	return p, err
}

// compareHosts leaves out the hosts that only join a play because they now come to a group_by or an add_host.
func (r *Rehearsal) compareHosts(p *outline.Play) {
	past := r.Ledger.Past()
	inAnyPlay, inThis, now := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for key, batches := range past.Batches {
		for _, name := range slices.Concat(batches...) {
			inAnyPlay[name] = true
			inThis[name] = inThis[name] || key == p.Key
		}
	}
	var joined, left, causes []string
	for _, h := range p.Hosts {
		now[h.Name] = true
		byTask := r.Ledger.ChangedInventory() && (inAnyPlay[h.Name] || r.Store.Inventory().Source(h.Name) == "")
		if !inThis[h.Name] && !byTask {
			joined = append(joined, h.Name)
		}
	}
	for _, name := range slices.Concat(past.Batches[p.Key]...) {
		if !now[name] {
			left = append(left, name)
		}
	}
	if joined != nil {
		causes = append(causes, "new: "+event.Names(joined))
	}
	if left != nil {
		causes = append(causes, "gone: "+event.Names(left))
	}
	if causes != nil {
		f := NewFinding(OtherHosts, p.Name, fmt.Sprint(p.Key, joined, left), causes...)
		f.Pos = r.Stream.Place(p.Written.Root.Pos)
		r.Add(f)
	}
}

// BeginBatch implements schedule.Performer.
func (r *Rehearsal) BeginBatch(*outline.Batch) { r.current = map[string]*hostBatch{} }

// EndBatch implements schedule.Performer.
func (r *Rehearsal) EndBatch(*outline.Batch) {}

// Independently implements schedule.Performer.
func (r *Rehearsal) Independently(_ *outline.Batch, hosts []*ledger.Host, walk func([]*ledger.Host)) {
	for i := range hosts {
		walk(hosts[i : i+1])
	}
}

// Perform implements schedule.Performer.
func (r *Rehearsal) Perform(s *outline.Step, hosts []*ledger.Host, at schedule.Place) (*turn.Task, []*ledger.Cell, error) {
	past := r.Ledger.Past()
	r.Ledger.Arrive(s.ID, hosts)
	hosts = ledger.Only(hosts, func(h *ledger.Host) bool { return !past.Jumped(ledger.CellID{Step: s.ID, Host: h.Name}) })
	if len(hosts) == 0 {
		return nil, nil, nil
	}
	t, err := r.Preparer.Resume(r.Context, s, hosts, r.Ledger)
	if err != nil {
		r.differs = true
		if past.Begun(s.ID) == nil {
			err = nil // it may need a result that only the run will have
		}
		return nil, nil, err
	}
	r.Ledger.Reach(hosts, s.Row)

	workers := t.Workers()
	cells, verdicts := make([]*ledger.Cell, len(workers)), make([]verdict, len(workers))
	since := func(i int) ledger.Mark { return at.Notified.Latest(t.Represented(workers[i])) }
	forks.Each(len(workers), r.Forks.Size(), func(i int) {
		defer r.Life.Survive(t.Node)
		cells[i] = t.Cell(workers[i])
		if r.isDue(cells[i], since(i)) {
			verdicts[i] = r.check(t, cells[i], !r.supposed)
		}
	})
	for i, cell := range cells {
		r.take(t, cell, verdicts[i], since(i), i == 0)
		r.Ledger.Finish(cell, nil)
	}
	return t, cells, nil
}

// take fills in a cell, and notes what its check has found.
func (r *Rehearsal) take(t *turn.Task, cell *ledger.Cell, found verdict, since ledger.Mark, first bool) {
	id, record := cell.ID(), r.Ledger.Past().Record(cell.ID())
	if record != nil && !r.met[id] {
		r.met[id] = true
		r.unmet[id.Host]--
	}
	b := r.current[id.Host]
	if b == nil {
		b = &hostBatch{}
		if before := r.latest[id.Host]; before != nil {
			before.next = b
		}
		r.current[id.Host], r.latest[id.Host] = b, b
	}
	here := visit{id: id, isHandler: t.Node.IsHandler, title: t.Title, pos: r.Stream.Place(t.Node.Pos), subjects: found.subjects, paths: found.paths}
	here.keep = t.Once != ledger.ForEach && !t.Play().Strategy.Independent() && cell.Slow
	if f := found.finding; f != nil {
		f.batch, f.from = b, len(b.cells)
		here.keep = !r.Add(f) && here.keep
		here.owed = t.Step.NameToNotify()
	}
	r.differs = r.differs || found.outdated || found.unsure

	switch {
	case found.outdated:
		r.suppose(t, cell, record)
	case r.Ledger.Recall(cell, since):
		if turn.MayChange(t.Node.Module) && !t.Node.IsHandler && record.Ran() {
			r.reportAdded(id.Host)
		}
	default:
		here.subjects = nil
		r.unfinished(t, cell, b, first)
	}
	b.cells = append(b.cells, here)
}

func (r *Rehearsal) reportAdded(host string) {
	for _, f := range r.added[host] {
		r.Add(f)
	}
	delete(r.added, host)
}

// unfinished supposes how a cell that is still to be done will end. One host's is rendered in any case, in order to
// learn which variables of the environment the task reads.
func (r *Rehearsal) unfinished(t *turn.Task, cell *ledger.Cell, b *hostBatch, first bool) {
	past, id := r.Ledger.Past(), cell.ID()
	isNew := past.Written(id.Step).Digest == "" && !t.Node.IsHandler
	b.partWay = b.partWay || !isNew
	if !cell.Slow {
		r.suppose(t, cell, nil)
		return
	}
	runs := true
	var subjects []string
	if first || r.unmet[id.Host] > 0 || past.CleanedUp(id) != 0 {
		runs = false
		r.eachTurn(t, cell, nil, func(s *turn.HostTask, now *turn.Prepared, _ *ledger.Turn) (*ledger.Effects, bool) {
			_, _ = r.digest(s, now) // it reads the task's files
			runs = runs || !now.Skipped()
			subjects = append(subjects, r.subjectsIfNeeded(now)...)
			return nil, false
		})
	}
	r.standIn(t, cell)
	if runs && turn.MayChange(t.Node.Module) && !t.Node.IsHandler && !past.Tried(id) && !r.SkipsNew {
		f := r.finding(Added, t, cell, "")
		f.batch, f.from = b, len(b.cells)
		r.added[id.Host] = append(r.added[id.Host], f)
	}
	if attempt := past.CleanedUp(id); attempt != 0 {
		r.findUndone(t, b, subjects, attempt)
	}
}

// findUndone looks for the task that a clean-up with some subjects has undone.
func (r *Rehearsal) findUndone(cleanup *turn.Task, b *hostBatch, subjects []string, attempt int) {
	for i, earlier := range slices.Backward(b.cells) {
		if share(earlier.subjects, subjects) {
			f := &Finding{
				Kind: Undone, Cell: earlier.id, Title: earlier.title, Pos: earlier.pos, Causes: []string{cleanup.Title},
				Key: keyOf(Undone, earlier.id, attempt), batch: b, from: i,
			}
			b.cells[i].keep = !r.Add(f) && earlier.keep
			return
		}
	}
}

// suppose does a cell that needs no host. If it fails, it may only be for want of a result, so it is taken as unknown.
func (r *Rehearsal) suppose(t *turn.Task, cell *ledger.Cell, record *ledger.Record) {
	turns, err := r.evaluate(t, cell, record)
	if err != nil {
		r.standIn(t, cell)
		return
	}
	cell.Looped = turns[0].Item != ""
	for _, done := range turns {
		r.Ledger.Commit(cell, done)
	}
}

// standIn fills a cell with a result that went well, and of which nothing else is known.
func (r *Rehearsal) standIn(t *turn.Task, cell *ledger.Cell) {
	r.supposed = true
	unknown := vars.Unknown{From: "the task '" + t.Title + "', which has yet to run"}
	effects := &ledger.Effects{Module: t.Node.Module.Name, Unknown: unknown}
	effects.Verdict.Skipped = t.Node.Kind != playbook.Task
	if turn.Traits(t.Node.Module).Has(spec.SetsNamedVariables) {
		effects.Vars = templating.NewDict()
		for name := range t.Node.Args.All() {
			effects.Vars.Set(name, unknown)
		}
	}
	r.Ledger.Commit(cell, &ledger.Turn{Effects: effects})
}
