package grid

import (
	"slices"
	"sort"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/arrows"
)

// rowArrows is one row's arrows, and what could not be drawn.
type rowArrows struct {
	arrows.Row
	all     []arrows.Arrow
	undrawn map[int]bool // columns with a delegation that has no line
	unknown map[int]bool // columns whose delegate is not known yet
	facts   bool
}

func (g *Grid) rowArrows(row *state.Row, l *layout) rowArrows {
	s := rowArrows{undrawn: map[int]bool{}, unknown: map[int]bool{}}
	does := make([]arrows.Column, len(l.columns))
	for i, c := range l.columns {
		shown, links := g.linksOf(row, c.host)
		if shown != state.None && (!row.LacksForecast(c.host) || g.summarises(row)) { // its sign would say that it stays at home
			does[i] = arrows.Home
		}
		for _, link := range links {
			head := l.index(link.To)
			if link.To == nil || head >= 0 && c.host == nil && !g.isCommon(row, link.To) {
				head = -1
			}
			if head != i {
				does[i] = arrows.Away
			}
			switch {
			case shown == state.Covered && (head < 0 || head == i):
			case link.To == nil:
				s.unknown[i] = true
			case head < 0:
				s.undrawn[i] = true
			default:
				s.join(head, link.Flow, arrows.Tail{At: i, State: link.State})
				s.facts = s.facts || link.Facts
			}
		}
	}
	s.Row = arrows.Across(s.all, does, l.index(g.Cursor().Host))
	for _, a := range s.Omitted {
		for _, t := range a.Tails {
			s.undrawn[t.At] = true
		}
	}
	return s
}

// isCommon reports whether a delegate deserves an arrow from the fleet. Where hosts each have their own, none does.
func (g *Grid) isCommon(row *state.Row, delegate *state.Host) bool {
	groups := row.Tally(g.summarises(row)).DelegateGroups
	shared := groups[:sort.Search(len(groups), func(i int) bool { return groups[i].Total() < 2 })]
	return len(groups) <= arrows.Lanes || slices.ContainsFunc(shared, func(b state.DelegateGroup) bool { return b.To == delegate })
}

func (s *rowArrows) join(head int, flow event.Flow, tail arrows.Tail) {
	i := slices.IndexFunc(s.all, func(a arrows.Arrow) bool { return a.Head == head && a.Flow == flow })
	if i < 0 {
		i, s.all = len(s.all), append(s.all, arrows.Arrow{Head: head, Flow: flow})
	}
	s.all[i].Tails = append(s.all[i].Tails, tail)
}

// linksOf gives what a host's cell shows and the arrows that leave it, or with no host the fleet's. A row that shows
// only some of what is inside it has no arrows, since the rows that have them are among those.
func (g *Grid) linksOf(row *state.Row, h *state.Host) (state.State, []state.Link) {
	if h == nil {
		t := row.Tally(g.summarises(row))
		if g.partial[row] {
			return t.Worst(), nil
		}
		var links []state.Link
		for _, b := range t.DelegateGroups {
			links = append(links, state.Link{To: b.To, State: b.Worst(), Facts: b.Facts, Flow: b.Flow})
		}
		return t.Worst(), links
	}
	switch shown := g.stateOf(row, h); {
	case g.isClosed(row):
		return shown, row.LinksWithin(h)
	case g.partial[row]:
		return shown, nil
	case shown == state.Covered:
		return shown, row.Links(row.StandIn(h))
	default:
		return shown, row.Links(h)
	}
}

// lineOf is the line of the row on which a column has its glyph, or else the head of an arrow.
func (s *rowArrows) lineOf(column int) int {
	if lines := s.Glyphs[column]; lines != nil {
		return lines[0]
	}
	return max(0, slices.IndexFunc(s.Lines, func(line []arrows.Arrow) bool {
		return slices.ContainsFunc(line, func(a arrows.Arrow) bool { return a.Head == column })
	}))
}
