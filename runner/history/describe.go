package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/lib/git"
	"playhead/runner/recording"
)

// Options words what a run was started with. Only a terminal may be shown its -e.
func (r Run) Options(withExtraVars bool) string {
	if r.Undoes != 0 {
		return fmt.Sprintf("undo %d (%s)", r.Undoes, strings.Join(r.Playbooks, " "))
	}
	words := slices.Clone(r.Playbooks)
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	var sealed recording.Invocation // its passwords are masked
	if withExtraVars {
		invocation, _ := r.summary.Invocation() // without the key, the rest is still listed
		sealed = *cmp.Or(invocation, &sealed)
	}
	add("on", sealed.Pattern)
	if r.Check {
		words = append(words, "--check")
	}
	add("-i", r.Inventory...)
	add("-l", r.Limit)
	add("-t", strings.Join(r.Tags, ","))
	add("--skip-tags", strings.Join(r.SkipTags, ","))
	add("-e", sealed.Shown...)
	return strings.Join(words, " ")
}

// Revision is the short commit, and says if files differed from it. It is empty outside a repository.
func (r Run) Revision() string {
	if r.Dirty && r.Commit != "" {
		return git.ShortCommit(r.Commit) + "+edits"
	}
	return git.ShortCommit(r.Commit)
}

// String counts the hosts, those that went wrong first.
func (c HostCounts) String() string {
	var parts []string
	count := func(n int, outcome string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", outcome))
		}
	}
	count(c.Failed, "failed")
	count(c.Unreachable, "unreachable")
	count(c.Changed, "changed")
	count(c.OK, "ok")
	return strings.Join(parts, ", ")
}
