package foresee

import (
	"slices"

	"playhead/runner/internal/outline"
	"playhead/templating"
)

// tagUse is how far one of --tags has reached.
type tagUse int

const (
	onNothing tagUse = iota
	onIncludes
	onTasks
)

func (s *Seer) noteTags(step *outline.Step) {
	use := onTasks
	if step.Node().IsInclude() {
		use = onIncludes
	}
	for _, tag := range s.project.Tags.Only {
		if known, _ := s.tags.Load(tag); known != onTasks && slices.Contains(step.Tags, tag) {
			s.tags.Store(tag, use)
		}
	}
}

// UnusedTags gives a notice for each of --tags that has selected no task. Call it once all plays have ended well.
func (s *Seer) UnusedTags() {
	for _, tag := range s.project.Tags.Only {
		use, _ := s.tags.Load(tag)
		if use == onTasks || s.project.StartAt != "" || slices.Contains([]string{"all", "always", "tagged", "untagged"}, tag) {
			continue
		}
		why := "no task that was reached has it; a tag inside an include counts only if the include is selected too"
		if use == onIncludes {
			why = "it is on an include, whose tasks do not inherit it; add it under apply, or use an import"
		}
		s.project.Stream.Notice(templating.Pos{}, "the tag '"+tag+"' selects nothing: "+why)
	}
}
