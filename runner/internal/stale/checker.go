package stale

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/execute"
	"playhead/runner/internal/forks"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lifetime"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Checker holds the journal's cells against today's inputs. It is safe for concurrent use. A nil one checks nothing.
type Checker struct {
	Ledger   *ledger.Ledger
	Stream   *emit.Stream
	Executor *execute.Executor
	Life     *lifetime.Run
	Forks    *forks.Limit
	// ChangedEnv gives, for a variable of the environment that is not what it was when the run began, a digest of its value.
	// For any other it gives "".
	ChangedEnv func(name string) string

	trusted    atomic.Bool // nothing has happened since the journal's cells were last found to stand
	rehearsing atomic.Bool
	readEnv    sync.Map // the changed variables that have been read

	mu       sync.Mutex // guards the rest
	findings []*Finding
	settled  map[string]bool // what the operator has answered for in this process, whatever it changes to next
}

// NoteWork says that a task is about to be done, whose result may be an input of finished ones.
func (c *Checker) NoteWork() {
	if c != nil {
		c.trusted.Store(false)
	}
}

// Trust leaves the journal's cells unchecked until the next task is done.
func (c *Checker) Trust() {
	if c != nil {
		c.trusted.Store(true)
	}
}

// Verify checks the cells that an earlier attempt left of a task. It has the run rewound if one is stale.
func (c *Checker) Verify(t *turn.Task, notified ledger.Marks) {
	if c == nil || c.trusted.Load() || c.Ledger.Past().Begun(t.Step.ID) == nil {
		return
	}
	workers := t.Workers()
	forks.Each(len(workers), c.Forks.Size(), func(i int) {
		defer c.Life.Survive(t.Node)
		cell := t.Cell(workers[i])
		if !c.isDue(cell, notified.Latest(t.Represented(workers[i]))) {
			return
		}
		switch found := c.check(t, cell, true); {
		case found.outdated:
			c.Ledger.Outdate(cell)
		case found.finding != nil && !c.Life.Stopped():
			c.Add(found.finding)
		}
	})
}

// isDue reports whether the journal has anything of a cell that will be taken as done, and that an earlier process wrote.
func (c *Checker) isDue(cell *ledger.Cell, since ledger.Mark) bool {
	record := c.Ledger.Past().Record(cell.ID())
	if record == nil || record.Recent() {
		return false
	}
	return c.Ledger.Recalls(cell, since) || cell.Slow && !record.Finished()
}

// ReadsEnv hears that a template reads a variable of the environment.
func (c *Checker) ReadsEnv(name string) {
	now := c.ChangedEnv(name)
	if now == "" {
		return
	}
	if _, known := c.readEnv.LoadOrStore(name, true); !known {
		c.Add(NewFinding(Environment, name, now))
	}
}

// Add notes a difference, unless the operator has accepted it, and reports whether it did. Outside a rehearsal the run is
// then rewound, so that the operator can be asked.
func (c *Checker) Add(f *Finding) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Ledger.Past().Accepted[f.Key] || c.settled[f.subject()] {
		return false
	}
	c.findings = append(c.findings, f)
	if !c.rehearsing.Load() {
		c.Life.SetRewinding(true)
	}
	return true
}

// subject is what a finding is about, whatever the difference.
func (f *Finding) subject() string {
	if f.Cell.Step == "" {
		return keyOf(f.Kind, f.Title)
	}
	return keyOf(f.Kind, f.Cell)
}

// Pending reports whether there is anything to ask about.
func (c *Checker) Pending() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.findings) > 0
}

// Take gives each difference that was found, as it was found last. None of them is reported again.
func (c *Checker) Take() []*Finding {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settled == nil {
		c.settled = map[string]bool{}
	}
	var taken []*Finding
	for _, f := range slices.Backward(c.findings) {
		if !c.settled[f.subject()] {
			c.settled[f.subject()] = true
			taken = append(taken, f)
		}
	}
	slices.Reverse(taken)
	c.findings = nil
	return taken
}

// verdict is what a check makes of a cell. If nothing is set, the cell stands.
type verdict struct {
	finding  *Finding
	outdated bool // it needs no host and gives something else now, so it is simply done again
	unsure   bool // only the run can tell
	subjects []string
	paths    []string
}

// check compares a cell's record with today's inputs. Unless strict, a turn that cannot be rendered is left to the run.
func (c *Checker) check(t *turn.Task, cell *ledger.Cell, strict bool) verdict {
	record := c.Ledger.Past().Record(cell.ID())
	if !cell.Slow {
		return c.checkHostless(t, cell, record, strict)
	}
	var found verdict
	var causes, digests []string
	met, whole := 0, true
	c.eachTurn(t, cell, record, func(s *turn.HostTask, now *turn.Prepared, earlier *ledger.Turn) (*ledger.Effects, bool) {
		given, err := c.digest(s, now)
		digests = append(digests, given)
		found.subjects = append(found.subjects, c.subjectsIfNeeded(now)...)
		if earlier != nil {
			found.paths = append(found.paths, pathsOf(now)...)
			met++
		}
		switch {
		case earlier != nil && earlier.Given == "":
			whole = false
			if c.wasEdited(cell) && !earlier.Effects.Verdict.Skipped {
				causes = append(causes, taskEdited)
				digests = append(digests, cell.Node.Digest())
			}
		case earlier != nil && !c.Ledger.Checkable(cell.Host, earlier):
		case earlier != nil && earlier.Given == given:
			keywords := keywordCauses(s, now, earlier)
			causes, digests = append(causes, keywords...), append(digests, keywords...)
		case cannotTell(err) || err != nil && !strict:
			found.unsure, whole = true, false
		case earlier != nil:
			causes = append(causes, c.causes(s, now, err, earlier, cell)...)
		case record.Finished() && !now.Skipped() && record.Checkable():
			causes = append(causes, newTurn(now, err))
		}
		if earlier == nil {
			return nil, false
		}
		return earlier.Effects, earlier.Broke
	})
	if whole && record.Finished() && record.Checkable() && record.Ran() && met < len(record.Turns()) {
		causes = append(causes, "an item that it ran for is gone")
	}
	if causes != nil {
		found.finding = c.finding(Changed, t, cell, keyOf(digests), causes...)
	}
	return found
}

func (c *Checker) finding(kind Kind, t *turn.Task, cell *ledger.Cell, version string, causes ...string) *Finding {
	f := &Finding{Kind: kind, Cell: cell.ID(), Title: t.Title, Pos: c.Stream.Place(t.Node.Pos), Key: keyOf(kind, cell.ID(), version)}
	for _, cause := range causes {
		if !slices.Contains(f.Causes, cause) {
			f.Causes = append(f.Causes, cause)
		}
	}
	return f
}

func (c *Checker) wasEdited(cell *ledger.Cell) bool {
	return c.Ledger.Past().Written(cell.Step).Digest != cell.Node.Digest()
}

// eachTurn prepares a cell's turns with the answers that its record has. record may be nil. visit gives what the turn did,
// or nil, and whether the loop ends there.
func (c *Checker) eachTurn(t *turn.Task, cell *ledger.Cell, record *ledger.Record,
	visit func(s *turn.HostTask, now *turn.Prepared, earlier *ledger.Turn) (effects *ledger.Effects, last bool),
) {
	s := t.For(cell.Host)
	s.Fix(c.Ledger.Past().Fix(cell))
	for ; ; s.Index++ {
		s.Remember(record.LoopAnswers(), true)
		now := s.Open()
		earlier := record.Turn(s.ItemID())
		s.Remember(nil, true)
		if earlier != nil {
			s.Remember(earlier.Answers, true)
		}
		s.Render(now)
		effects, last := visit(s, now, earlier)
		if last || s.Last() {
			return
		}
		if effects != nil {
			s.Carry(effects, now.Scope)
		}
	}
}

// digest gives what a turn would be given, and why it could not be sent.
func (c *Checker) digest(s *turn.HostTask, now *turn.Prepared) (string, error) {
	if now.Ready != nil {
		return execute.DigestOfReady(now), now.Err()
	}
	call := c.Executor.Build(s, now)
	return call.Digest(), call.Err
}

// cannotTell reports whether a turn failed to render for a reason that says nothing about its inputs: it reads what only the
// run will have, or a file that the run itself may have removed.
func cannotTell(err error) bool {
	_, unknown := errors.AsType[vars.Unknown](err)
	return unknown || errors.Is(err, fs.ErrNotExist)
}

// keywordCauses compares what a task does with its result, which its digest leaves out.
func keywordCauses(s *turn.HostTask, now *turn.Prepared, earlier *ledger.Turn) (causes []string) {
	effects := earlier.Effects
	if s.Node.Get(playbook.Register) != nil && effects.Result == nil {
		causes = append(causes, "it now registers its result, which was not kept")
	}
	if !effects.Verdict.Changed || effects.Verdict.Trouble() {
		return causes
	}
	names, _ := s.Notifications(now.Scope) // one that cannot be rendered is no change
	for _, name := range names {
		if !slices.Contains(effects.Notify, name) {
			causes = append(causes, "it now notifies "+templating.Repr(name))
		}
	}
	return causes
}
