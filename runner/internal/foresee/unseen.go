package foresee

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/emit"
	"playhead/templating"
)

// unseen is what a plan could not see.
type unseen struct {
	tasks, unsure   int
	includes, plays []templating.Pos
}

// count takes in a task, by its turns that are not sure to be skipped.
func (u *unseen) count(live []sight, possible bool) {
	u.tasks++
	if slices.ContainsFunc(live, func(s sight) bool { return possible || s.whenUnsure || s.loopUnsure || s.routeUnsure }) {
		u.unsure++
	}
}

func (u *unseen) sentence(stream *emit.Stream, gathered bool) string {
	text := fmt.Sprintf("Tasks in the plan: %d. Only the run can tell whether or where %d of them run.", u.tasks, u.unsure)
	if u.unsure == 0 {
		text = fmt.Sprintf("Tasks in the plan: %d.", u.tasks)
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
	case u.unsure == 0 && u.includes == nil && u.plays == nil:
		return text + " Nothing was left out."
	case !gathered:
		return text + " With --gather, what depends on facts becomes known."
	}
	return strings.TrimSpace(text)
}
