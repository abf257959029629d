package undo

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"

	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/lists"
	"playhead/templating"
)

// This file is how the jobs of a run fill its store.

// Hide takes the value that a no_log task has given a variable. Nothing that holds it is stored.
func (s *Store) Hide(value any) {
	if s != nil {
		s.hidden.AddHidden(value)
	}
}

// Keep says what a turn's module is to keep.
func (s *Store) Keep(task *turn.HostTask, t *turn.Prepared) wire.Keep {
	switch {
	case s == nil || t.Check || !turn.Traits(t.Module).Has(spec.Undoable) && t.Module.Name != restore.Name:
		return wire.KeepNothing
	case s.whyStoreNothing() != "":
		return wire.KeepNothing
	case whyHidden(task, t) != "":
		return wire.KeepNames
	}
	return wire.KeepAll
}

const notStored = "the old state could not be stored"

var pastRunLimit = fmt.Sprintf("the run had replaced more than %d MB", MaxRun>>20)

func (s *Store) whyStoreNothing() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.broken != nil:
		return notStored
	case s.file == nil && !s.options.InMemory:
		return "the run is not recorded"
	case s.full:
		return pastRunLimit
	}
	return ""
}

func whyHidden(task *turn.HostTask, t *turn.Prepared) string {
	switch {
	case t.Hidden:
		return "it has no_log, so nothing was kept"
	case !t.Diff && task.Node.Get(playbook.Diff) != nil:
		return "it has diff: false, so nothing was kept"
	}
	return ""
}

// Attempt is one sending of a turn that may change a machine.
type Attempt struct {
	Task    *turn.HostTask
	Outcome *turn.Outcome // after changed_when and failed_when
	After   int           // what Latest gave before it was sent
	Last    bool          // no other attempt follows
	Stopped bool          // it was cancelled on its way
}

// Latest gives the ID of the newest change, or 0.
func (s *Store) Latest() int {
	if s == nil {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.byID)
}

const outcomeUnknown = "it was cut off, so what it changed is not known"

// Note lists what an attempt has changed, and gives the change's ID, or 0 if there is none. Call it before the journal
// hears of the result, so that a kill in between leaves the turn in flight.
func (s *Store) Note(a Attempt) int {
	if s == nil {
		return 0
	}
	o, t := a.Outcome, a.Outcome.Turn
	if t.Delegated() && !a.Task.Node.IsHandler && s.standsFor == nil {
		stream, task := s.options.Stream, a.Task.Task
		s.noteDelegated(Delegated{Batch: s.batchOf(task.Step.Batch), Task: stream.Hide(task.Title), Machine: stream.HideDelegate(t.Route.Machine())})
	}
	if o.Kept != nil && o.Kept.Writes == nil && o.Kept.Problem == "" {
		return 0
	}
	r := &record{Change: s.changeOf(a.Task, t), After: a.After}
	c := r.Change
	switch {
	case o.Kept != nil:
		s.addWrites(r, a)
	case o.Unknown || o.Verdict.Trouble() && (a.Stopped || o.Result.Value("timedout") != nil):
		c.Reason, c.Uncertain = outcomeUnknown, true
	case o.Verdict.Changed:
		c.Reason = s.whyNotKept(t)
	case a.Last && failedByItself(a):
		c.Reason, c.Uncertain = "it failed, and may have changed something first", true
	default:
		return 0
	}

	e := s.add(r)
	if e.Undoable() {
		s.mu.Lock()
		defer s.mu.Unlock()
		e.endpoint = new(t.Route.Endpoint)
	}
	return e.ID
}

// NoteInFlight lists a turn that an earlier process of the run sent, and never heard back from.
func (s *Store) NoteInFlight(task *turn.HostTask, t *turn.Prepared) {
	if s == nil {
		return
	}
	c := s.changeOf(task, t)
	c.Reason, c.Uncertain = outcomeUnknown, true
	isListed := func(other Change) bool {
		return other.Uncertain && other.Step == c.Step && other.Host == c.Host && other.Item == c.Item
	}
	if !slices.ContainsFunc(s.Changes(), isListed) {
		s.add(&record{Change: c})
	}
}

// Notify adds the names that a change has notified.
func (s *Store) Notify(id int, task *turn.HostTask, names []string) {
	if s == nil || id == 0 || len(names) == 0 {
		return
	}
	s.add(&record{ID: id, Notified: names})
	s.mu.Lock()
	undoable := s.byID[id-1].Undoable()
	s.mu.Unlock()
	if undoable && s.file != nil {
		s.prepareHandlers(task, names)
	}
}

func (s *Store) batchOf(b *outline.Batch) Batch {
	if s.standsFor != nil {
		return s.standsFor(b.Play.Written)
	}
	return Batch{Play: b.Play.Key, Name: s.options.Stream.Hide(b.Play.Name), Number: b.Number, Of: len(b.Play.Batches)}
}

func (s *Store) changeOf(task *turn.HostTask, t *turn.Prepared) *Change {
	stream := s.options.Stream
	c := &Change{
		Task: stream.Hide(task.Task.Title), Step: task.Task.Step.ID, Item: task.ItemID(), Pos: stream.Place(task.Node.Pos),
		Module: t.Module.Name, Handler: task.Node.IsHandler, Batch: s.batchOf(task.Task.Step.Batch), Host: task.Host.Name,
	}
	c.Taken.Route.Host = c.Host
	c.Taken.Route.Delegate.Value = stream.Hide(t.Route.Delegate.Value)
	return c
}

func (s *Store) noteDelegated(d Delegated) {
	s.mu.Lock()
	known := slices.ContainsFunc(s.delegated, func(other Delegated) bool { return other.Batch.Play == d.Batch.Play && other.Task == d.Task })
	s.mu.Unlock()
	if !known {
		s.add(&record{Delegated: &d})
	}
}

func (s *Store) whyNotKept(t *turn.Prepared) string {
	traits := turn.Traits(t.Module)
	switch {
	case traits.Has(spec.RunsCommand):
		return "it ran a command"
	case t.Module.Foreign || t.Route != nil && t.Route.ByAnsible != "":
		return "it ran one of Ansible's modules"
	case traits.Has(spec.Undoable):
		return cmp.Or(s.whyStoreNothing(), "it ran under async, or was handed to Ansible's module")
	}
	return "it does more than edit files"
}

// failedByItself reports whether a module failed that may have got half-way, and the playbook has nothing to say about that.
func failedByItself(a Attempt) bool {
	o := a.Outcome
	judged := a.Task.Node.Get(playbook.ChangedWhen) != nil || o.Result.Value("failed_when_result") != nil
	return o.Verdict.Failed && o.Err == nil && !judged && !turn.Traits(o.Turn.Module).Has(spec.RunsCommand)
}

// addWrites makes a change one that can be undone, or says why it is not.
func (s *Store) addWrites(r *record, a Attempt) {
	c, t, kept := r.Change, a.Outcome.Turn, a.Outcome.Kept
	taken := t.Route.Taken()
	if whyHidden(a.Task, t) != "" {
		for _, w := range kept.Writes {
			r.Hidden = append(r.Hidden, pathDigest(taken.Machine, w.Path))
		}
	}
	c.Reason = cmp.Or(whyHidden(a.Task, t), s.options.Stream.Hide(kept.Problem))
	if c.Reason == "" {
		c.Reason = s.admit(taken.Machine, kept.Writes)
	}
	if c.Reason != "" {
		return
	}

	r.Writes, r.At = kept.Writes, kept.At
	c.Taken = taken
	c.Secret = s.maySpellSecret(a.Outcome)
	listed := map[wire.Name]bool{}
	for _, w := range kept.Writes {
		if !listed[w.Path] {
			listed[w.Path] = true
			c.Paths = append(c.Paths, w.Path)
		}
	}
	c.Masked = s.maskedIn(c)
}

// maskedIn lists the parts of a change's route and paths that this run masks.
func (s *Store) maskedIn(c *Change) []string {
	stream, route := s.options.Stream, c.Taken.Route
	if !stream.Any() {
		return nil
	}
	texts := []string{
		route.Delegate.Value, route.Address.Value, route.Port.Value, route.User.Value, route.Jump.Value, route.BecomeUser.Value,
		c.Taken.KeyFile, c.Taken.SSHArgs,
	}
	for _, path := range c.Paths {
		texts = append(texts, string(path))
	}
	var masked []string
	for _, text := range texts {
		if part := stream.SecretPart(text); part != "" {
			masked = append(masked, part)
		}
	}
	return lists.Unique(masked)
}

func pathDigest(machine string, path wire.Name) string {
	sum := sha256.Sum256([]byte(machine + "\x00" + string(path)))
	return hex.EncodeToString(sum[:12])
}

// admit says why a host's account of its writes is not to be stored, or gives "".
func (s *Store) admit(machine string, writes []wire.PathWrite) string {
	const holdsHidden = "the old content holds what a no_log task gave, so it was not kept"
	for _, w := range writes {
		path := string(w.Path)
		if !filepath.IsAbs(path) || filepath.Clean(path) != path || len(w.Content) > wire.MaxKeptFile {
			return "the host's account of the change cannot be trusted"
		}
		if s.holdsHidden(path) || s.hidden.Any() && s.holdsHidden(string(w.Content)) {
			return holdsHidden
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range writes {
		if len(s.secret) > 0 && w.Content != nil && s.secret[pathDigest(machine, w.Path)] {
			return holdsHidden
		}
	}
	if s.size+contentSize(writes) > MaxRun {
		s.full = true
		return pastRunLimit
	}
	return ""
}

func (s *Store) holdsHidden(text string) bool { return s.hidden.Hide(text) != text }

// maySpellSecret reports whether a file's old or new content may hold something that this run masks. A later process may
// not know to mask it.
func (s *Store) maySpellSecret(o *turn.Outcome) bool {
	stream := s.options.Stream
	if !stream.Any() {
		return false
	}
	var texts []string
	for _, part := range slices.Concat(playbook.List(o.RecordedDiff), playbook.List(o.Result.Value("diff"))) {
		diff, _ := part.(*templating.Dict)
		if after, isText := diff.Value("after").(string); isText {
			texts = append(texts, after)
		}
	}
	if texts == nil {
		return true
	}
	for _, w := range o.Kept.Writes {
		texts = append(texts, string(w.Content))
	}
	return slices.ContainsFunc(texts, func(text string) bool { return stream.Hide(text) != text })
}
