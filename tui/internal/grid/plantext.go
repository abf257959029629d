package grid

import (
	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
)

// planText is what differs when a plan is printed: no name is cut, and like rows are folded.
type planText struct {
	hidden map[*state.Row]bool
	alike  map[*state.Row]int // how many hidden rows follow one that they are like
}

const (
	longPlan     = 60  // rows, up to which none is folded
	fewestAlike  = 4   // rows that are worth folding
	textLabel    = 72  // a longer name has a line to itself
	textColumns  = 88  // for the hosts
	textMargin   = 400 // for notes
	endlessLines = 1 << 20
)

// PrintPlan draws a plan with every name whole. With folds, a long one has one row for each stretch that is alike.
func PrintPlan(run *state.Run, folds bool) (c paint.Canvas, folded int) {
	g := New(run)
	g.still = true
	g.text = &planText{hidden: map[*state.Row]bool{}, alike: map[*state.Row]int{}}
	if folds && len(run.Rows()) > longPlan {
		for _, p := range run.Plays {
			g.text.fold(p.Outline())
		}
	}
	height := g.Height(textColumns+labelLeast, endlessLines, endlessLines, 0)
	c = paint.NewCanvas(textLabel+textColumns+textMargin, height)
	g.Draw(c)
	for _, n := range g.text.alike {
		folded += n
	}
	return c, folded
}

// fold hides the rest of each stretch of siblings in which every host does the same, and nothing calls for attention.
func (t *planText) fold(outline []*state.Row) {
	for i := 0; i < len(outline); {
		first, look := outline[i], lookOf(outline[i])
		end := first.End
		for look != "" && end < len(outline) && outline[end].Outer == first.Outer && lookOf(outline[end]) == look {
			end = outline[end].End
		}
		i++
		rest := outline[i:end]
		if look == "" || len(rest)+1 < fewestAlike {
			continue
		}
		for _, row := range rest {
			t.hidden[row] = true
			if row.HasCells() {
				t.alike[first]++
			}
		}
		i = end
	}
}

// lookOf has a letter for each host's state. It is empty unless that holds for the row and all inside it, and none of
// them has an arrow or a hazard. A role always keeps its row.
func lookOf(row *state.Row) (look string) {
	for _, inner := range row.Span() {
		if inner.Delegated() || inner.Hazards > 0 || inner != row && inner.Kind == event.RowRole {
			return ""
		}
		if !inner.HasCells() {
			continue
		}
		states := make([]byte, len(row.Play.Members))
		for i, h := range row.Play.Members {
			states[i] = byte(inner.State(h))
		}
		if look != "" && look != string(states) {
			return ""
		}
		look = string(states)
	}
	if row.Kind == event.RowRole {
		return ""
	}
	return look
}

// labelWidth is where a play's columns begin.
func (t *planText) labelWidth(g *Grid, p *state.Play) int {
	widest := playTitle(p).Width() - numberWidth
	for _, row := range p.Outline() {
		if width := g.title(row, wide).Width(); !t.hidden[row] && width <= textLabel {
			widest = max(widest, width)
		}
	}
	return numberWidth + widest + 3
}

// needsOwnLine reports whether a row's name would run into its cells.
func (g *Grid) needsOwnLine(row *state.Row) bool {
	return g.text != nil && (row.HasCells() || g.text.alike[row] > 0) && g.title(row, wide).Width() > textLabel
}
