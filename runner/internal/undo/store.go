package undo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
	"playhead/templating"
)

// MaxRun bounds the old content that one run keeps.
const MaxRun = 256 << 20

// Options say where a store is.
type Options struct {
	// Path is the store's file, which is made at the first change. Without one the changes are only listed, unless InMemory is set.
	Path     string
	InMemory bool
	Header   func() []byte // what the caller needs to reach the run's hosts again; it must hold no password

	Stream    *emit.Stream
	Vault     *templating.Vault
	Passwords []string // of vaults, for a file that exists
}

// Store is the changes of one run. It is safe for concurrent use. A nil *Store keeps nothing.
type Store struct {
	options Options
	hidden  *emit.Secrets // only what no_log tasks have given to variables

	standsFor func(*playbook.Play) Batch

	mu          sync.Mutex // guards the rest
	file        *file      // nil without a path
	waiting     [][]byte   // records that are not worth a file until there is a change
	writing     bool       // this process has written Opened, and not yet Closed
	broken      error
	unclosed    int
	beganLate   bool
	byID        []*entry
	inOrder     []*entry
	firstChange map[event.StepKey]int // by Batch.key
	size        int
	full        bool
	secret      map[string]bool // digests of the paths that no_log tasks have written
	delegated   []Delegated
	learned     []learned
	saved       map[string]*savedHost
	roles       []role
	approval    *Approval
	undoneBy    int
}

type entry struct {
	Change
	at       int64
	position position
	writes   []wire.PathWrite    // if there is no file
	endpoint *transport.Endpoint // if this process made the change
	restored map[wire.Name]bool
}

// New gives the store of a new run.
func New(o Options) *Store {
	s := &Store{
		options: o, hidden: emit.NewSecrets(templating.NewVault()),
		firstChange: map[event.StepKey]int{}, secret: map[string]bool{}, saved: map[string]*savedHost{},
	}
	if o.Path != "" {
		s.file = &file{path: o.Path, passwords: func() []string { return slices.Concat(o.Passwords, o.Vault.UsedPasswords()) }}
	}
	return s
}

// Open takes the store that a run has left. The error is fs.ErrNotExist if there is none, and the store is then a new one.
func Open(o Options) (*Store, error) {
	s := New(o)
	if s.file == nil {
		return s, fs.ErrNotExist
	}
	return s, s.file.load(s.apply)
}

// apply takes a record in. It needs mu held, or a store that nobody else has yet.
func (s *Store) apply(r *record, at position) {
	switch {
	case r.Opened:
		s.unclosed++
	case r.Closed:
		s.unclosed--
	case r.BeganLate:
		s.beganLate = true
	case r.Change != nil:
		s.insert(r, at)
	case r.Delegated != nil:
		s.delegated = append(s.delegated, *r.Delegated)
	case r.Learned != nil:
		s.learned = append(s.learned, learned{Host: r.Learned.Host, Batch: r.Learned.Batch, position: at})
	case r.Role != nil:
		s.roles = append(s.roles, *r.Role)
	case r.Approval != nil:
		s.approval = r.Approval
	case r.UndoneBy != 0:
		s.undoneBy = r.UndoneBy
	case r.ID > 0 && r.ID <= len(s.byID):
		s.byID[r.ID-1].amend(r)
	}
	for _, digest := range r.Hidden {
		s.secret[digest] = true
	}
}

// insert puts a change last. Results of tasks that ran side by side on one machine may have overtaken each other, so among
// those the machine's clock decides.
func (s *Store) insert(r *record, at position) {
	e := &entry{Change: *r.Change, at: r.At, position: at}
	s.byID = append(s.byID, e)
	e.ID = len(s.byID)
	s.firstChange[e.Batch.key()] = cmp.Or(s.firstChange[e.Batch.key()], e.ID)
	s.size += contentSize(r.Writes)
	if s.file == nil {
		e.writes = r.Writes
	}

	place := len(s.inOrder)
	for _, other := range s.byID[min(r.After, e.ID-1) : e.ID-1] {
		if e.at != 0 && other.at > e.at && other.Taken.Machine == e.Taken.Machine {
			place = min(place, slices.Index(s.inOrder, other))
		}
	}
	s.inOrder = slices.Insert(s.inOrder, place, e)
}

func contentSize(writes []wire.PathWrite) (size int) {
	for _, w := range writes {
		size += len(w.Content)
	}
	return size
}

func (e *entry) amend(r *record) {
	e.Notified = append(slices.Clip(e.Notified), r.Notified...)
	for _, path := range r.Restored {
		if e.restored == nil {
			e.restored = map[wire.Name]bool{}
		}
		e.restored[path] = true
	}
	e.Restored = e.Undoable() && len(e.restored) == len(e.Paths)
}

// add writes a record down, where a kill cannot lose it, and takes it in. It gives the newest change.
func (s *Store) add(r *record) *entry {
	var data []byte
	if s.file != nil {
		data, _ = json.Marshal(r) // it holds only text and numbers
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var at position
	switch {
	case s.file == nil || s.broken != nil:
	case r.Change == nil && len(s.byID) == 0:
		s.waiting = append(s.waiting, data)
	default:
		if at, s.broken = s.write(data); s.broken != nil {
			s.options.Stream.Warn("the run goes on, but what it changes from here on cannot be undone: " + s.broken.Error())
		}
	}
	if s.broken != nil && r.Change != nil && r.Change.Undoable() {
		r.Change.Paths, r.Change.Reason = nil, notStored
	}
	s.apply(r, at)
	if len(s.byID) == 0 {
		return nil
	}
	return s.byID[len(s.byID)-1]
}

var (
	openedRecord = []byte(`{"opened":true}`)
	closedRecord = []byte(`{"closed":true}`)
)

func (s *Store) write(data []byte) (at position, err error) {
	f := s.file
	switch {
	case f.open != nil:
	case f.end == position{}:
		err = f.create(s.options.Header())
	default:
		err = f.takeAgain()
	}
	if !s.writing {
		s.waiting = slices.Insert(s.waiting, 0, openedRecord)
		s.writing = true
	}
	for _, data := range append(s.waiting, data) {
		if at = f.end; err == nil {
			err = f.append(data, s.options.Vault)
		}
	}
	s.waiting = nil
	return at, err
}

// Close lets another process have the store. This one can still read it, and add to it unless another has.
func (s *Store) Close() {
	if s == nil || s.file == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writing && s.broken == nil {
		_, s.broken = s.write(closedRecord)
	}
	s.writing = false
	s.file.release()
}

// Changes lists every change in the order of writing.
func (s *Store) Changes() []Change {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	changes := make([]Change, len(s.inOrder))
	for i, e := range s.inOrder {
		changes[i] = e.Change
	}
	return changes
}

// CutOff reports whether a process of the run was killed, so that what its last tasks changed may not be listed.
func (s *Store) CutOff() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unclosed > 0
}

// MarkBeganLate notes that the run's first changes were made by a release that kept none.
func (s *Store) MarkBeganLate() { s.add(&record{BeganLate: true}) }

// BeganLate reports whether MarkBeganLate was ever called.
func (s *Store) BeganLate() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.beganLate
}

// Delegations lists the tasks that may have changed a delegate.
func (s *Store) Delegations() []Delegated {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.delegated)
}

// StandsFor is for the store of an undo, whose changes are listed under the batches of the run that it takes back. Call it
// before the first change.
func (s *Store) StandsFor(batchOf func(*playbook.Play) Batch) { s.standsFor = batchOf }

// KeepApproval is for the store of an undo, so that resuming it does what was approved.
func (s *Store) KeepApproval(a *Approval) { s.add(&record{Approval: a}) }

// Approval gives what KeepApproval was given, or nil.
func (s *Store) Approval() *Approval {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.approval
}

// MarkUndone notes that another run has begun to take this one back.
func (s *Store) MarkUndone(by int) { s.add(&record{UndoneBy: by}) }

// UndoneBy gives the number of the last such run, or 0.
func (s *Store) UndoneBy() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.undoneBy
}

// writesOf reads, for each of some changes, the writes that have not been restored.
func (s *Store) writesOf(changes []Change) ([][]wire.PathWrite, error) {
	var from *reader
	if s.file != nil {
		var err error
		if from, err = s.file.reader(); err != nil {
			return nil, err
		}
		defer from.open.Close()
	}
	all := make([][]wire.PathWrite, len(changes))
	for i, c := range changes {
		s.mu.Lock()
		e := s.byID[c.ID-1]
		writes, restored := slices.Clone(e.writes), maps.Clone(e.restored)
		s.mu.Unlock()
		if from != nil {
			r, err := from.read(e.position)
			if err != nil {
				return nil, fmt.Errorf("cannot read what '%s' replaced: %w", c.Task, err)
			}
			writes = r.Writes
		}
		all[i] = slices.DeleteFunc(writes, func(w wire.PathWrite) bool { return restored[w.Path] })
	}
	return all, nil
}
