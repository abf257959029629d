package compare

import (
	"slices"
	"strconv"

	"playhead/runner/state"
)

// likenesses are the ways to know a task again, from the surest. Tasks that are alike pair off in their order.
var likenesses = []func(*state.Row) string{
	func(r *state.Row) string { return path(r) + r.Does },
	func(r *state.Row) string { return r.Play.Name + "\n" + r.Name + "\n" + r.Module + r.Does }, // it was moved
	path, // it has no name, and was edited
	func(r *state.Row) string { return r.Name + "\n" + r.Module + r.Does },                       // its play is another
	func(r *state.Row) string { return r.Pos.File + strconv.Itoa(r.Pos.Line) + "\n" + r.Module }, // it was renamed
}

func path(row *state.Row) string {
	text := row.Play.Name
	for r := row; r != nil; r = r.Outer {
		text += "\n" + string(r.Kind) + " " + r.Name
	}
	return text
}

// matchRows gives the earlier run's row for each of the later one's that has one, and the earlier rows left over.
func matchRows(before, after *state.Run) (earlier map[*state.Row]*state.Row, gone []*state.Row) {
	earlier, gone = map[*state.Row]*state.Row{}, before.Tasks()
	rows := after.Tasks()
	for _, likeness := range likenesses {
		waiting, taken := map[string][]*state.Row{}, map[*state.Row]bool{}
		for _, old := range gone {
			waiting[likeness(old)] = append(waiting[likeness(old)], old)
		}
		for _, row := range rows {
			if key := likeness(row); earlier[row] == nil && len(waiting[key]) > 0 {
				earlier[row], waiting[key] = waiting[key][0], waiting[key][1:]
				taken[earlier[row]] = true
			}
		}
		gone = slices.DeleteFunc(gone, func(old *state.Row) bool { return taken[old] })
	}
	return earlier, gone
}
