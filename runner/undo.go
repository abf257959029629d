package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/config"
	"playhead/runner/internal/emit"
	"playhead/runner/internal/hazard"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/undo"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/fnmatch"
	"playhead/templating"
)

// This file is what makes a run an undo. Its plays are made from another run's store of changes: see undoplays.go.

// Undo says which run an undo takes back. A journal keeps it, so do not change the names.
type Undo struct {
	Run     int    `json:"run"`
	Changes string `json:"changes"` // that run's Options.Changes
	// Limit chooses the hosts whose tasks are undone. Tasks chooses those, each by its key or by a pattern for its name.
	Limit    string   `json:"limit,omitempty"`
	Tasks    []string `json:"tasks,omitempty"`
	Approved bool     `json:"approved,omitempty"` // nobody is asked

	Withheld []string `json:"-"` // as in Saved
	// IsUnfinished reports whether a run is left to be resumed. It may be nil.
	IsUnfinished func(number int) bool `json:"-"`
}

// ReadUndoable gives how the run of a store of changes was started.
func ReadUndoable(path string) (Saved, error) {
	return parseSaved(undo.ReadHeader(path))
}

// undoing is the state of a run that is an undo.
type undoing struct {
	store    *undo.Store // of the run that is undone
	changes  []undo.Change
	stages   map[*playbook.Play]*undo.Stage
	rows     map[*playbook.Node]*undo.Row
	plays    map[event.Key]*outline.Play // by the key of the run's own play, for looking at its variables and handlers
	lost     []string                    // why some handlers cannot run
	proposal *undo.Proposal
	marked   sync.Once
	// unfinished is the number of the last undo of the same run, if that is left to be resumed.
	unfinished int
}

// openUndo takes the store of the run that is to be undone, and chooses among its changes.
func (r *Run) openUndo() error {
	o := r.options.Undo
	store, err := undo.Open(r.changesOptions(o.Changes))
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("its list of changes has expired")
	}
	if err != nil {
		return fmt.Errorf("cannot undo run %d: %w", o.Run, err)
	}
	r.closers = append(r.closers, store.Close)
	r.undoing = &undoing{store: store, stages: map[*playbook.Play]*undo.Stage{}, rows: map[*playbook.Node]*undo.Row{}, plays: map[event.Key]*outline.Play{}}
	if last := store.UndoneBy(); o.IsUnfinished != nil && o.IsUnfinished(last) {
		r.undoing.unfinished = last
	}
	r.watcher.Silenced = append(r.watcher.Silenced, hazard.OfPlaybooks...)

	all := store.Changes()
	for _, c := range all {
		for _, secret := range c.Masked {
			r.stream.Vault().Conceal(secret)
		}
	}
	r.addMissingHosts(all)
	chosen, err := matchLimit(o.Limit, r.store.Inventory().Match)
	if err != nil {
		return err
	}
	r.undoing.changes = slices.DeleteFunc(all, func(c undo.Change) bool { return o.Limit != "" && !chosen[c.Host] || !o.hasTask(c) })
	if len(r.undoing.changes) == 0 {
		return fmt.Errorf("run %d changed nothing among the hosts and tasks that were chosen", o.Run)
	}
	return r.askWithheld(o.Withheld)
}

func (u *Undo) hasTask(c undo.Change) bool {
	_, withoutRole, _ := strings.Cut(c.Task, " : ")
	return u.Tasks == nil || slices.ContainsFunc(u.Tasks, func(wanted string) bool {
		isNamed := func(name string) bool { return name != "" && (name == wanted || fnmatch.Match(wanted, name)) }
		return strings.HasPrefix(string(c.Step), wanted+".") || isNamed(c.Task) || isNamed(withoutRole)
	})
}

// addMissingHosts brings back the hosts that the run had added, or that have left the inventory since, and the delegates
// that were never in it.
func (r *Run) addMissingHosts(changes []undo.Change) {
	inv := r.store.Inventory()
	onlyDelegates := map[string]bool{}
	for _, c := range changes {
		name, was := c.Machine(), c.Taken.Route
		if !c.Undoable() || inv.Has(name) || vars.IsLoopback(name) {
			continue
		}
		inv.AddHost(name, nil, templating.NewDict())
		onlyDelegates[name] = true
		for _, pair := range [][2]string{
			{"ansible_connection", was.Connection.Value}, {"ansible_host", was.Address.Value}, {"ansible_port", was.Port.Value},
			{"ansible_user", was.User.Value}, {"ansible_private_key_file", c.Taken.KeyFile}, {"ansible_ssh_common_args", c.Taken.SSHArgs},
		} {
			if pair[1] != "" {
				r.store.Host(name).Put(vars.Grouped, pair[0], pair[1], r.recalled())
			}
		}
	}
	for _, c := range changes {
		delete(onlyDelegates, c.Host)
		if !inv.Has(c.Host) && !vars.IsLoopback(c.Host) {
			inv.AddHost(c.Host, nil, templating.NewDict())
		}
	}
	// Such a delegate's name stays masked, if it is a secret.
	r.stream.InInventory = func(name string) bool { return r.store.HasHost(name) && !onlyDelegates[name] }
}

// undo shows what would be restored, and once that is approved plays it.
func (r *Run) undo() (int, error) {
	u := r.undoing
	restorer := &undo.Restorer{Store: u.store, Pool: r.pool, Reach: func(c *undo.Change) (transport.Endpoint, error) {
		return r.reachFrom(u.plays[c.Batch.Play], c)
	}}
	u.proposal = restorer.Propose(r.life.Waiting(), u.changes)
	if r.life.Stopped() {
		return event.ExitStopped, nil
	}

	approval := r.changes.Approval()
	if approval == nil && r.options.Undo.Approved {
		approval = &undo.Approval{}
	}
	if approval == nil || r.options.Resume == nil {
		withDiffs := approval == nil || r.options.Check || r.config.Flag(config.Diff)
		r.stream.Send(event.Event{Type: event.TypeUndo, Undo: r.describeUndo(withDiffs)})
	}
	switch {
	case r.options.Check && u.proposal.Troubled():
		return event.ExitFailed, nil
	case r.options.Check:
		return event.ExitOK, nil
	case !u.proposal.HasWork() && r.options.Resume == nil:
		r.sayUndone()
		return event.ExitOK, nil
	case approval == nil:
		if approval = r.askToUndo(); approval == nil {
			return event.ExitStopped, nil
		}
	}
	r.changes.KeepApproval(approval)
	u.proposal.Approve(approval)

	exit, err := r.play()
	if err == nil {
		r.sayUndone()
	}
	return exit, err
}

func (r *Run) askToUndo() *undo.Approval {
	why := "Nothing was restored. To approve this without being asked, add --yes."
	if r.options.Interactive {
		answered := r.attendance.Need()
		defer answered()
		question := event.Event{Kind: event.AsksToUndo, Text: "Restore these? y for all, y and some numbers for those alone [y/N] "}
		answer, _ := r.stream.AskOne(r.life.Waiting(), emit.Everyone, question)
		r.pool.NoteChange()
		if approval := r.undoing.proposal.ReadAnswer(answer); approval != nil {
			return approval
		}
		why = "Nothing was restored."
	}
	r.stream.Send(event.Event{Type: event.TypeUndo, Message: why})
	return nil
}

func (r *Run) describeUndo(withDiffs bool) *event.Undo {
	u := r.undoing
	var handlers []string
	notifying := map[event.Key]bool{}
	batches := map[undo.Batch]bool{}
	for _, c := range u.proposal.Restoring() {
		batches[c.Batch] = true
		for _, name := range c.Notified {
			for _, n := range u.plays[c.Batch.Play].Handlers.Matching(name) {
				notifying[c.Batch.Play] = true
				if title := n.Qualify(n.Title()); !slices.Contains(handlers, title) {
					handlers = append(handlers, title)
				}
			}
		}
	}

	described := u.proposal.Describe(handlers, withDiffs)
	described.Run, described.Batches = r.options.Undo.Run, len(batches)
	described.Notes = slices.Clone(u.lost)
	var around []string
	for _, d := range u.store.Delegations() {
		if notifying[d.Batch.Play] {
			around = append(around, "'"+d.Task+"' on "+d.Machine)
		}
	}
	if around != nil {
		described.Notes = append(described.Notes, "the play's delegated tasks are not repeated around the handlers, so no host is drained first: "+strings.Join(around, ", "))
	}
	if u.unfinished != 0 {
		note := fmt.Sprintf("an earlier undo did not finish, so its handlers may not have run; to go on with it: playhead resume %d", u.unfinished)
		described.Notes = append(described.Notes, note)
	}
	if u.store.BeganLate() {
		described.Notes = append(described.Notes, "an older playhead began the run, so what it changed before it was resumed is missing from this list")
	}
	if u.store.CutOff() {
		described.Notes = append(described.Notes, "the run was killed, so what its last task changed may be missing from this list")
	}
	return described
}

// sayUndone never calls a run undone unless every change of it is.
func (r *Run) sayUndone() {
	u, o := r.undoing, r.options.Undo
	t := u.proposal.Tally()
	text := "Restored " + event.Count(t.Restored, "path") + "."
	if t.Restored == 0 {
		text = "Nothing was restored."
	}
	if t.LeftAlone > 0 {
		text += " Left alone, as changed since: " + event.Count(t.LeftAlone, "path") + "."
	}
	if t.Remaining > 0 {
		text += " Not restored: " + event.Count(t.Remaining, "path") + "."
	}
	if t.NotUndone > 0 {
		text += " Cannot be undone: " + event.Count(t.NotUndone, "change") + "."
	}
	isListed := !u.store.CutOff() && !u.store.BeganLate()
	isWhole := isListed && len(u.changes) == len(u.store.Changes()) && u.lost == nil && u.unfinished == 0
	if isWhole && t.LeftAlone+t.Remaining+t.NotUndone == 0 && r.ledger.Exit() == event.ExitOK && !r.life.Stopped() {
		text += fmt.Sprintf(" Every change of run %d is undone.", o.Run)
	}
	if t.Restored > 0 && r.options.Changes != "" && r.options.Number > 0 {
		text += fmt.Sprintf("\nTo take this undo back: playhead undo %d", r.options.Number)
	}
	r.stream.Send(event.Event{Type: event.TypeUndo, Message: text})
}

// undoStatus is for after the journal is closed, since a path that has changed since is no reason to resume.
func (r *Run) undoStatus(exit int) int {
	u := r.undoing
	switch {
	case u == nil || u.proposal == nil:
		return exit
	case exit == event.ExitUnreachable && r.life.Fatal() == nil:
		return event.ExitFailed
	case exit == event.ExitOK && (u.proposal.Tally().LeftAlone > 0 || u.lost != nil && u.proposal.HasWork()):
		return event.ExitFailed
	case exit == event.ExitOK && u.unfinished != 0 && !u.proposal.HasWork():
		return event.ExitFailed
	}
	return exit
}
