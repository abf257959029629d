package stale

import (
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/turn"
	"playhead/templating"
)

// A task's subjects are what it acts on, as far as its route and its main arguments say: a delegate, a service, a path.
// A task of an always section is taken to undo an earlier one with which it shares a subject.

var (
	// notSubjects is a command's name, its options, and a log that it appends to.
	notSubjects = regexp.MustCompile(`(^|[;|&\n])\s*(sudo\s+)?[^\s;|&]+|\s-\S+|>>\s*\S+|\d?>\s*(/dev/null|&\d)`)
	word        = regexp.MustCompile(`[\w./:@-]{2,}`)
)

// subjectsIfNeeded gives a turn's subjects if the journal has any clean-up to compare them with.
func (c *Checker) subjectsIfNeeded(t *turn.Prepared) []string {
	if !c.Ledger.Past().AnyCleanedUp() || !t.MayChange() {
		return nil
	}
	var subjects []string
	if t.Delegated() {
		subjects = append(subjects, "delegate "+t.Route.Target)
	}
	for _, name := range []string{"name", "path", "dest", "url"} {
		for _, v := range playbook.List(t.Args.Value(name)) {
			subjects = append(subjects, templating.Str(v))
		}
	}
	for _, name := range []string{playbook.RawParams, "cmd"} {
		command, _ := templating.AsString(t.Args.Value(name))
		subjects = append(subjects, word.FindAllString(notSubjects.ReplaceAllString(command, " "), -1)...)
	}
	for i, subject := range subjects {
		subjects[i] = strings.TrimSuffix(strings.TrimPrefix(subject, "./"), ".service")
	}
	return slices.DeleteFunc(subjects, func(subject string) bool { return subject == t.Route.Host })
}

func share(a, b []string) bool {
	return slices.ContainsFunc(a, func(subject string) bool { return slices.Contains(b, subject) })
}

// pathsOf gives the path that a turn writes, with its machine, as far as its arguments say.
func pathsOf(t *turn.Prepared) (paths []string) {
	for _, name := range []string{"dest", "path"} {
		if path, ok := templating.AsString(t.Args.Value(name)); ok && t.MayChange() {
			paths = append(paths, t.Route.Place()+" "+path)
		}
	}
	return paths
}
