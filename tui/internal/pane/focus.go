package pane

import (
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/state"
	"playhead/tui/internal/mark"
	"playhead/tui/internal/paint"
)

// Focus is what a pane is to show. Row is nil until a play has begun, and Host is nil on the fleet's column.
type Focus struct {
	state.Place
	Sample *state.Host // Host, or one that stands for the fleet
	Run    *state.Run
	Width  int
	Clock  time.Duration
	Search string
	Live   Live // nil in a replay

	toggled  map[string]bool
	unfolded bool
}

// Live answers from a running process. A question that has no answer yet is sent off, and the page is made
// again when the answer is in.
type Live interface {
	Variables(host string, path []string) (list []event.Variable, ready bool, err error)
	Route(row int, host string) (route *event.Route, ready bool, err error)
}

// Open reports whether a fold is open.
func (f Focus) Open(fold string, atFirst bool) bool { return f.unfolded || f.toggled[fold] != atFirst }

// Unfolded gives the same focus with every fold open, or as they are, for a page on which none can be opened.
func (f Focus) Unfolded(all bool) Focus {
	f.unfolded = all
	return f
}

// Turns gives the selected cell's turns.
func (f Focus) Turns() []state.Turn {
	if f.Row == nil {
		return nil
	}
	return f.Row.Cell(f.Host).Outcomes(f.Row.Play)
}

// IsFleet reports whether the cursor is on the column of all hosts.
func (f Focus) IsFleet() bool { return f.Row != nil && f.Host == nil }

// On gives the same focus, on one host.
func (f Focus) On(h *state.Host) Focus {
	f.Host = h
	return f
}

// Page begins a page about the selected cell. Its title has the whole names, which the grid may have cut, and in a plan
// why only the run can tell.
func (f Focus) Page() Page {
	if f.Row == nil {
		return Page{}
	}
	title := Page{Lines: f.title()}
	title.Say(f.Width, paint.Line{mark.Glyph(state.Possible), paint.Gap(1)}, paint.Yellow.Text(f.Row.WhyPossible(f.Host)))
	return Page{Title: title.Lines}
}

func (f Focus) title() []Line {
	kind, name := f.Row.Label()
	task := paint.Plain.Strong(strings.TrimSpace(kind + " " + name))
	who, how, where := f.who(), f.how(), Where(f.Row.Pos)
	gap := paint.Line{paint.Gap(3)}
	if title := slices.Concat(who, gap, paint.Line{task}, gap, how); title.Width() <= f.Width {
		return []Line{{Text: title, Right: where}}
	}
	var title Page
	title.Say(f.Width, nil, task)
	return append(title.Lines[:min(len(title.Lines), 3)], Line{Text: slices.Concat(who, gap, how), Right: where})
}

func (f Focus) who() paint.Line {
	if f.Host == nil {
		return paint.Line{paint.Blue.Strong("all " + event.Count(len(f.Row.Play.Members), "host"))}
	}
	who := paint.Line{paint.Blue.Strong(f.Host.Name)}
	for i, link := range f.Row.Links(f.Host) {
		if i > 2 {
			return append(who, paint.Violet.Text(", …"))
		}
		separator := ", "
		if i == 0 {
			separator = " → "
		}
		who = append(who, paint.Violet.Text(separator), paint.Violet.Strong(link.To.NameOr("?")))
	}
	return who
}

func (f Focus) how() paint.Line {
	if f.Host == nil {
		return mark.Counts(&f.Row.Tally(!f.Row.HasCells()).Counts)
	}
	switch c, s := f.Cell(), f.Row.State(f.Host); {
	case !f.Row.HasCells() || !f.Host.Member():
		return nil
	case f.Run.Info.Plan:
		return paint.Line{paint.Dim.Text(Planned(s))}
	case s.Busy():
		return paint.Line{mark.Word(s), paint.Dim.Text(" for " + mark.Age(max(0, f.Clock-c.Began)))}
	case s == state.Held:
		return paint.Line{paint.Blue.Text("about to run")}
	case c.Hold != nil && c.Hold.Status == event.Rescued:
		return paint.Line{mark.Word(s), paint.Dim.Text(", and its rescue is next")}
	case c.Hold != nil:
		return paint.Line{mark.Word(s), paint.Dim.Text(", not counted yet")}
	case c.Took > 0:
		return paint.Line{mark.Word(s), paint.Dim.Text(" in " + mark.Took(c.Took))}
	default:
		return paint.Line{mark.Word(s)}
	}
}
