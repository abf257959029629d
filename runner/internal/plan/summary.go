package plan

import (
	"fmt"
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/templating"
)

// summary is how much a plan has, and what it could not see.
type summary struct {
	// A task counts once, however many batches take it. Both are nil until the first task.
	running         map[event.Key]bool // those that some host may run
	unsure          map[event.Key]bool
	includes, plays []templating.Pos
}

func (u *summary) count(task event.Key, runs, unsure bool) {
	if u.running == nil {
		u.running, u.unsure = map[event.Key]bool{}, map[event.Key]bool{}
	}
	if runs {
		u.running[task] = true
	}
	if unsure {
		u.unsure[task] = true
	}
}

func (u *summary) sentence(stream *emit.Stream, gathered bool) string {
	text := fmt.Sprintf("Tasks in the plan: %d. Only the run can tell whether or where %d of them run.", len(u.running), len(u.unsure))
	if len(u.unsure) == 0 {
		text = fmt.Sprintf("Tasks in the plan: %d.", len(u.running))
	}
	for _, part := range []struct {
		what   string
		places []templating.Pos
	}{{"Includes", u.includes}, {"Plays", u.plays}} {
		var places []string
		for _, pos := range part.places {
			at := stream.Place(pos)
			if place := fmt.Sprintf("%s:%d", at.File, at.Line); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
		if places != nil {
			text += fmt.Sprintf(" %s left out, as they are known only at run time: %d (%s).", part.what, len(places), event.Names(places))
		}
	}
	switch {
	case len(u.unsure) == 0 && u.includes == nil && u.plays == nil:
		return text + " Nothing was left out."
	case !gathered:
		return text + " With --gather, what depends on facts becomes known."
	}
	return text
}
