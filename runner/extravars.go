package runner

import (
	"strings"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/vars"
	"playhead/runner/internal/view"
	"playhead/templating"
)

// StoredExtraVars is some values of -e as the history of runs keeps them.
type StoredExtraVars struct {
	Values   []string // without the login and become passwords
	Withheld []string // the names of those passwords
	Shown    []string // each NAME=VALUE, with whatever has a password's name masked, or @FILE
}

// StoreExtraVars reads no file and renders nothing.
func (r *Run) StoreExtraVars(given []string) StoredExtraVars {
	var stored StoredExtraVars
	stored.Values, stored.Withheld = r.withoutPasswords(given)
	for _, one := range given {
		if strings.HasPrefix(one, "@") {
			stored.Shown = append(stored.Shown, one)
			continue
		}
		dict, _ := r.parseExtra(one) // the run reports a bad one
		names, values := view.Entries(&r.stream.Secrets, dict)
		for i, name := range names {
			budget := view.OneLine
			stored.Shown = append(stored.Shown, name+"="+templating.Str(view.Clip(&r.stream.Secrets, values[i], &budget)))
		}
	}
	return stored
}

// IsPassword reports whether a variable's name says that it holds a password.
func IsPassword(name string) bool { return vars.IsPassword(name) && !strings.Contains(name, "_ASK_") }

// MaskPasswords hides each value that a line gives to a password's name.
func MaskPasswords(line string) string { return emit.HideAssignments(line) }
