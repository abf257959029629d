package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"playhead/runner/internal/outline"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/undo"
)

func (r *Run) changesOptions(path string) undo.Options {
	o := r.options
	return undo.Options{
		Path: path, InMemory: o.Steered || o.Linger || o.Step || o.Breaks != nil, Header: r.header,
		Stream: r.stream, Vault: r.env.Vault, Passwords: r.vaultPasswords,
	}
}

// openChanges makes the run's store of changes. A resumed run goes on with the one that it has.
func (r *Run) openChanges() error {
	o := r.options
	if o.Plan {
		return nil
	}
	if o.Resume == nil {
		r.changes = undo.New(r.changesOptions(o.Changes))
		return nil
	}
	store, err := undo.Open(r.changesOptions(o.Changes))
	switch {
	case errors.Is(err, undo.ErrInUse):
		return fmt.Errorf("cannot resume: %w", err)
	case store.UndoneBy() != 0:
		store.Close()
		return fmt.Errorf("cannot resume: run %d has undone some of its changes; start anew with 'playhead again %d'", store.UndoneBy(), o.Number)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		r.stream.Warn("the run goes on, but cannot be undone, because its list of changes cannot be read: " + err.Error())
		store = undo.New(r.changesOptions(""))
	}
	if r.ledger.Past().Unchecked {
		store.MarkBeganLate()
	}
	r.changes = store
	return nil
}

// reach gives the endpoint of a change that an earlier process made, with the passwords that its play has now.
func (r *Run) reach(c *undo.Change) (transport.Endpoint, error) {
	var play *outline.Play
	if current := r.outline.Current(); current != nil {
		play = current.Play
	}
	for _, entry := range slices.Concat(r.outline.Plays()...) {
		if play == nil || entry.Key == c.Batch.Play && play.Key != entry.Key {
			play = r.outline.Peek(entry)
		}
	}
	return r.reachFrom(play, c)
}

func (r *Run) reachFrom(play *outline.Play, c *undo.Change) (transport.Endpoint, error) {
	root := play.Written.Root
	scope, err := play.Vars.Frame(root).Scope(r.store.Host(c.Host))
	if err != nil {
		return transport.Endpoint{}, err
	}
	rt, err := r.router.Again(&c.Taken, root, scope, play.EnvOf(root))
	return rt.Endpoint, err
}
