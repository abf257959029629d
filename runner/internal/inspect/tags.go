package inspect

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

func (in *Inspector) noteTags(step *outline.Step) {
	use := onTasks
	if step.Node().IsInclude() {
		use = onIncludes
	}
	for _, tag := range step.Batch.Play.Outline.Tags.Only {
		if known, _ := in.tags.Load(tag); known != onTasks && slices.Contains(step.Tags, tag) {
			in.tags.Store(tag, use)
		}
	}
}

// UnusedTags gives a notice for each of --tags that has selected no task. Call it once all plays have ended well.
func (in *Inspector) UnusedTags(options outline.Options) {
	for _, tag := range options.Tags.Only {
		use, _ := in.tags.Load(tag)
		if use == onTasks || options.StartAt != "" || slices.Contains([]string{"all", "always", "tagged", "untagged"}, tag) {
			continue
		}
		why := "no task that was reached has it; a tag inside an include counts only if the include is selected too"
		if use == onIncludes {
			why = "it is on an include, whose tasks do not inherit it; add it under apply, or use an import"
		}
		in.Watcher.Stream.Notice(templating.Pos{}, "the tag '"+tag+"' selects nothing: "+why)
	}
}
