package state

import (
	"slices"

	"playhead/runner/event"
)

// Link is a delegation from one cell.
type Link struct {
	To    *Host // nil if it is not known yet
	State State
	Facts bool
	Flow  event.Flow
}

func addLink(links []Link, l Link) []Link {
	i := slices.IndexFunc(links, func(known Link) bool { return known.To == l.To })
	if i < 0 {
		return append(links, l)
	}
	links[i].State = max(links[i].State, l.State)
	return links
}

// Links lists where a host's cell ran, runs or is expected to, leaving out the host itself.
func (r *Row) Links(h *Host) []Link { return r.appendLinks(nil, h) }

// Delegates lists the machines of Links that are known. The row may be nil.
func (r *Row) Delegates(h *Host) (machines []*Host) {
	if r == nil {
		return nil
	}
	for _, link := range r.Links(h) {
		if link.To != nil {
			machines = append(machines, link.To)
		}
	}
	return machines
}

// LinksWithin is Links for a row and all inside it.
func (r *Row) LinksWithin(h *Host) []Link {
	var links []Link
	for _, row := range r.Span() {
		links = row.appendLinks(links, h)
	}
	return links
}

func (r *Row) appendLinks(links []Link, h *Host) []Link {
	if !r.Delegated() && r.Holds == 0 || h == nil {
		return links
	}
	turns := r.Cell(h).Outcomes(r.Play)
	for i := range turns {
		if t := &turns[i]; t.Delegate != nil && t.State != Skipped {
			l := Link{To: t.Delegate, State: t.State}
			if t.Route != nil {
				l.Facts, l.Flow = t.Route.FactsTo == t.Delegate.Name, t.Route.Flow
			}
			links = addLink(links, l)
		}
	}
	s := r.State(h)
	if len(turns) == 0 && s.Ahead() || len(turns) > 0 && turns[0].Item != nil && (s.Busy() || s == Held) {
		for _, a := range r.ForecastFor(h) {
			if to := r.Play.Host(a.Delegate); to != h {
				links = addLink(links, Link{To: to, State: Coming, Facts: a.Facts, Flow: a.Flow})
			}
		}
	}
	return links
}

// ForecastFor gives the forecast for one host.
func (r *Row) ForecastFor(h *Host) []*event.Arrow {
	if known := r.forecasts[h.Name]; known != nil || r.constantArrow == nil || h.Batch <= r.Play.Batch {
		return known
	}
	return []*event.Arrow{r.constantArrow}
}

// LacksForecast reports whether a task that others delegate has no forecast yet for a host of a later batch.
func (r *Row) LacksForecast(h *Host) bool {
	return h != nil && h.Batch > r.Play.Batch && r.Delegated() && r.ForecastFor(h) == nil
}

// setForecast replaces the forecast for the current batch, and for any other host that the arrows name.
func (r *Row) setForecast(arrows []event.Arrow) {
	if r.forecasts == nil {
		r.forecasts = map[string][]*event.Arrow{}
	}
	r.Forecast = arrows
	r.Version++
	for _, h := range r.Play.Active() {
		delete(r.forecasts, h.Name)
	}
	for _, a := range arrows {
		for _, name := range a.Hosts {
			delete(r.forecasts, name)
		}
	}
	for i, a := range arrows {
		if a.Always {
			r.constantArrow = &arrows[i]
		}
		if len(a.Hosts) != 1 || a.Hosts[0] != a.Delegate {
			r.Play.delegate(a.Delegate)
		}
		for _, name := range a.Hosts {
			r.forecasts[name] = append(r.forecasts[name], &arrows[i])
		}
	}
}
