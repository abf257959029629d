package turn

import (
	"slices"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// A boolean or a short number cannot be masked by its text, so it is masked in the turns that have read a secret.

// ShownArgs is a turn's arguments, with a mask for each boolean or short number that may have come from a secret.
func (s *HostTask) ShownArgs(t *Prepared) *templating.Dict {
	if !s.readsSecret(t) {
		return t.Args
	}
	shown := t.Args.Clone()
	for key, value := range t.Args.All() {
		if templating.IsShort(value) && !templating.IsShort(s.Node.Args.Value(key)) {
			shown.Set(key, emit.Mask)
		}
	}
	return shown
}

// readsSecret reports whether a turn has read a no_log result, or a variable in which a vault has a short value.
func (s *HostTask) readsSecret(t *Prepared) bool {
	isSecret := func(read vars.Read) bool { return read.Hidden || s.Env.Vault.HidesKey(read.Name) }
	return t.reads != nil && slices.ContainsFunc(t.reads.List, isSecret)
}

// concealCopies hides the short values that a turn has set or printed, by their keys.
func (s *HostTask) concealCopies(o *Outcome) {
	if !s.readsSecret(o.Turn) {
		return
	}
	s.Env.Vault.ConcealShort(o.Control.Vars)
	if o.Control.Show {
		s.Env.Vault.ConcealShort(o.Result)
	}
}
