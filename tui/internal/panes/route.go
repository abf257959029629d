package panes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/textwidth"
	"playhead/runner/state"
	"playhead/tui/internal/paint"
	"playhead/tui/internal/pane"
)

// Route says where a cell runs and why, or from a delegate's end, what was done there and for whom.
var Route = &pane.Kind{
	Name: "Route", Make: routePage,
	Claim: func(f pane.Focus) pane.Claim {
		return max(pane.Essential.When(f.Host != nil && !f.Host.Member()), pane.Plenty.When(f.Row.Links(f.Host) != nil))
	},
}

// routePage explains the selected cell.
func routePage(f pane.Focus) pane.Page {
	switch {
	case f.Row == nil:
		return pane.Page{}
	case f.IsFleet():
		return byGroup(f, machinesOf, ownRoute).Or(f.Width, "Select a task to see where it runs.")
	}
	if !f.Host.Member() {
		page := pane.Page{Title: []pane.Line{{Text: paint.Line{paint.Violet.Strong(f.Host.Name), paint.Dim.Text("   a delegate, not a host of this play")}}}}
		visits(&page, f)
		return page.Or(f.Width, "Nothing was delegated to it after all.")
	}
	page := f.Page()
	if f.Row.HasCells() {
		ownRoute(&page, f)
	}
	if f.Host.Delegate {
		page.Space()
		page.Add(paint.Violet.Strong(f.Host.Name), paint.Dim.Text(" as a delegate"))
		visits(&page, f)
		page.Anchor = 0
	}
	return page.Or(f.Width, "Select a task to see where it runs.")
}

// machinesOf is equal for the hosts whose task runs in the same places. It is never empty.
func machinesOf(f pane.Focus) string { return fmt.Sprint(state.NamesOf(f.Row.Delegates(f.Host))) }

func ownRoute(page *pane.Page, f pane.Focus) {
	turns := f.Turns()
	if standIn := f.Row.Cell(f.Host).StandIn; standIn != nil {
		turns = f.Row.Cell(standIn).Turns
	}
	var explained []event.Route
	for i, t := range turns {
		if t.Route == nil || i > 0 && t.Route == turns[i-1].Route || slices.Contains(explained, *t.Route) {
			continue
		}
		explained = append(explained, *t.Route)
		if t.Item != nil {
			page.Space()
			page.Add(pane.Item(t)...)
		}
		var covers []string
		if t.Detail != nil {
			covers = t.Detail.Covers
		}
		explain(page, f, slices.Insert(t.Route.Explain(covers), 1, chosenBy(t)...))
	}
	if explained != nil {
		return
	}
	if s := f.Row.State(f.Host); f.Run.Info.Plan && !s.Ahead() {
		page.Say(f.Width, nil, paint.Dim.Text("Nothing will be sent anywhere for "+f.Host.Name+"."))
		return
	} else if !s.Ahead() {
		page.Say(f.Width, nil, paint.Dim.Text(cmp.Or(sealed(f), "Nothing was sent anywhere for "+f.Host.Name+".")))
		return
	}
	if f.Live != nil && (f.Host.Batch == f.Row.Play.Batch || f.Run.Info.Plan) {
		route, ready, err := f.Live.Route(f.Row.IDFor(f.Host), f.Host.Name)
		switch {
		case err != nil:
			page.Say(f.Width, paint.Line{paint.Dim.Text("Not known yet  ")}, paint.Plain.Text(err.Error()))
		case route != nil:
			explain(page, f, route.Explain(nil))
		case !ready:
			page.Add()
		}
		if len(page.Lines) > 0 {
			return
		}
	}
	facts := []event.Fact{{Label: "Runs on", Value: f.Host.Name, Why: "not delegated"}}
	if f.Row.LacksForecast(f.Host) {
		facts[0].Value, facts[0].Why = "not known yet", "its batch has not begun"
	}
	for i, a := range f.Row.ForecastFor(f.Host) {
		fact := event.Fact{Label: "Runs on", Value: a.Delegate, Why: a.Written}
		if a.Delegate == "" {
			fact.Value = "not known yet"
		}
		facts = append(facts[:i], fact)
	}
	explain(page, f, facts)
}

// chosenBy gives the variables from which the delegate was worked out, with their origins.
func chosenBy(t state.Turn) (facts []event.Fact) {
	for _, v := range t.Sources(t.Route.Delegate.Written) {
		facts = append(facts, event.Fact{Why: v.Name + " = " + paint.CutMiddle(v.Value, 60) + ", from " + v.Origin, Pos: v.Pos})
	}
	return facts
}

// shortNames rewrites the names of the cell's machines as the grid has them, since the title has them whole.
func shortNames(f pane.Focus) *strings.Replacer {
	var pairs []string
	for _, h := range append([]*state.Host{f.Host}, f.Row.Delegates(f.Host)...) {
		short := f.Row.Play.Names(state.Distinct).Of(h)
		pairs = append(pairs, ": "+h.Name+"'s ", ": "+short+"'s ", "from host "+h.Name, "from host "+short)
	}
	return strings.NewReplacer(pairs...)
}

func explain(page *pane.Page, f pane.Focus, facts []event.Fact) {
	const labelWidth = 12
	width, short := f.Width, shortNames(f)
	valueWidth, placeWidth := 0, 0
	for _, fact := range facts {
		placeWidth = max(placeWidth, textwidth.Of(fact.Pos.String()))
		if fact.Why != "" {
			valueWidth = max(valueWidth, textwidth.Of(fact.Value))
		}
	}
	valueWidth = min(valueWidth, max(width/4, width-80)) + 3
	for _, fact := range facts {
		value := paint.Plain.Text(fact.Value)
		if fact.IsMachine {
			value = paint.Violet.Strong(fact.Value)
		}
		line := append(paint.Line{paint.Dim.Text(fact.Label)}.Fit(labelWidth), value)
		if line.Width() > labelWidth+valueWidth-2 || fact.Why == "" {
			page.Add(line...)
			line = nil
		}
		if fact.Why == "" {
			continue
		}
		first := len(page.Lines)
		page.Say(max(width-placeWidth-2, width*2/3), line.Fit(labelWidth+valueWidth), paint.Cyan.Text(short.Replace(fact.Why)))
		page.Lines[first].Right, page.Lines[first].Pos = pane.Where(fact.Pos), fact.Pos
	}
}
