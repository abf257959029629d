package runner

import (
	"errors"
	"fmt"
	"slices"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// This file is what a resumed run does before its first task.

// readExtraAgain gives a resumed run the values of -e: those that it began with, those of each earlier resume, and the new ones.
func (r *Run) readExtraAgain() error {
	o, store := r.options, r.store
	if o.Resume == nil {
		return nil
	}
	if err := r.addExtra(r.ledger.Past().Extra); err != nil {
		return err
	}
	earlier := len(store.Extra)
	if err := r.addExtra(o.MoreExtraVars); err != nil {
		return err
	}
	kept, _ := r.withoutPasswords(o.MoreExtraVars)
	r.ledger.KeepExtra(kept)
	r.ledger.PreferExtra(func(name string) bool {
		return slices.ContainsFunc(store.Extra[earlier:], func(l vars.Layer) bool { return l.Vars.Value(name) != nil })
	})
	return r.askWithheld(o.Resume.Withheld)
}

// askWithheld asks again for the passwords that an earlier process was given with -e.
func (r *Run) askWithheld(names []string) error {
	store := r.store
	for _, name := range names {
		if store.IsExtra(name) {
			continue
		}
		password, err := r.ask(name + ": ")
		if errors.Is(err, emit.ErrNobody) {
			return fmt.Errorf("the run was given %[1]s with -e, and a password is never stored; give it again, as in -e %[1]s=…", name)
		}
		if err != nil {
			return err
		}
		store.Extra = append(store.Extra, vars.Layer{Origin: "-e", Vars: templating.DictOf(name, password)})
	}
	return nil
}

// resumeLimit gives what reports whether a resumed run does new work for a host, or nil if it does for all.
func (r *Run) resumeLimit() (func(host string) bool, error) {
	if r.options.MoreLimit == "" {
		return nil, nil
	}
	chosen, err := matchLimit(r.options.MoreLimit, r.outline.Match)
	if err == nil && len(chosen) == 0 {
		err = fmt.Errorf("--limit %s leaves none of the run's hosts", r.options.MoreLimit)
	}
	return func(host string) bool { return chosen[host] }, err
}
