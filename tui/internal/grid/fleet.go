package grid

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/lib/lists"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

// fewDelegates is how many get a column ahead of the hosts that failed.
const fewDelegates = 2

// needsAttention yields the machines that deserve a column beside the fleet's, the most deserving first. Some come twice.
func (g *Grid) needsAttention(p *state.Play) iter.Seq[*state.Host] {
	var cursor state.Place
	if p == g.Play() && !g.still {
		cursor = g.Cursor()
	}
	delegates := g.delegatesOf(p, cursor)
	selected := []*state.Host{cursor.Host}
	if len(p.Members) == 1 {
		selected = p.Members
	}
	first := slices.Concat(selected, cursor.Row.Delegates(cursor.Host), lists.Map(g.pinned, p.Host), delegates[:min(len(delegates), fewDelegates)])
	tests := []func(*state.Host) bool{
		func(h *state.Host) bool {
			return slices.Contains(g.Marked[cursor.Row], h) && len(g.Marked[cursor.Row]) <= fewHosts
		},
		func(h *state.Host) bool { return g.filter != nil && g.filter.keepsHost(p, h) },
		func(h *state.Host) bool { return h.At != nil && h.At.Holds > 0 && h.At.Cell(h).Shown().Fatal() },
		func(h *state.Host) bool { return h.LeftAt != nil && h.LeftAt.Cell(h).State != state.Dropped },
	}
	return func(yield func(*state.Host) bool) {
		offer := func(hosts []*state.Host, test func(*state.Host) bool) bool {
			return !slices.ContainsFunc(hosts, func(h *state.Host) bool { return h != nil && (test == nil || test(h)) && !yield(h) })
		}
		if !offer(first, nil) || !offer([]*state.Host{p.Straggler(g.clock).Host}, nil) {
			return
		}
		for _, test := range tests {
			if !offer(p.Members, test) {
				return
			}
		}
		if offer(delegates, nil) && p.Batches > 1 && !p.Over && !p.IsPlanned() {
			offer(p.Active(), nil)
		}
	}
}

// delegatesOf lists a play's delegates, with those of the selected row first. Hosts that only delegate to one
// another are too many to be worth a column each.
func (g *Grid) delegatesOf(p *state.Play, cursor state.Place) (hosts []*state.Host) {
	if cursor.Row != nil {
		groups := cursor.Row.Tally(g.isClosed(cursor.Row)).DelegateGroups
		for _, b := range groups[:min(len(groups), fewHosts)] {
			if b.To != nil && (b.Total() > 1 || len(groups) <= fewDelegates) {
				hosts = append(hosts, b.To)
			}
		}
	}
	members := lists.Filter(p.Members, func(h *state.Host) bool { return h.Delegate })
	if len(members) > fewDelegates {
		members = nil
	}
	return lists.Unique(slices.Concat(hosts, p.Delegates[:min(len(p.Delegates), fewHosts)], members))
}

// barOrder is how the states lie along a bar: the work that is done, what went wrong, and what is left.
var barOrder = []state.State{
	state.OK, state.Changed, state.Covered, state.Skipped, state.Ignored, state.Rescued, state.Dropped, state.Unknown, state.Unreachable,
	state.Failed, state.Held, state.Retrying, state.Running, state.Queued, state.Coming, state.Possible,
}

// bar draws the share of each state among all the hosts. However few hosts are in one, it gets a cell.
func bar(counts *state.Counts, hosts, width int) paint.Line {
	var cells [state.States]int
	used, largest := 0, state.None
	for _, s := range barOrder {
		if counts[s] > 0 {
			cells[s] = max(1, (counts[s]*width+hosts/2)/hosts)
			used += cells[s]
		}
		if cells[s] > cells[largest] {
			largest = s
		}
	}
	if used > width || counts.Total() == hosts {
		cells[largest] = max(0, cells[largest]+width-used)
	}
	var line paint.Line
	for _, s := range barOrder {
		stroke := mark.Glyph(s).Fg.Text("━")
		switch s {
		case state.Skipped, state.Covered:
			stroke = paint.Rule.Text("━")
		case state.Queued, state.Coming:
			stroke = paint.Rule.Text("┅")
		case state.Possible:
			stroke = paint.Rule.Text("┈")
		}
		if cells[s] > 0 {
			stroke.Text = strings.Repeat(stroke.Text, cells[s])
			line = append(line, stroke)
		}
	}
	return line.Cut(width)
}

// count is the state that matters most among some hosts, and how many are in it. While they work, it is how many
// have finished. With ofAll it also says of how many, if that differs and there is room.
func (g *Grid) count(counts *state.Counts, room int, ofAll bool) paint.Line {
	worst := counts.Worst()
	n := counts[worst]
	if worst.Busy() || worst == state.Queued && counts.Settled() > 0 {
		worst = max(worst, state.Running)
		n = counts.Settled()
		ofAll = true
	}
	if worst == state.None {
		return nil
	}
	glyph, number := mark.Moving(worst, g.clock), " "+strconv.Itoa(n)
	if both := fmt.Sprintf(" %d/%d", n, counts.Total()); ofAll && n != counts.Total() && len(both) < room {
		number = both
	}
	return paint.Line{glyph, mark.Word(worst).Fg.Text(number + " ")}
}
