package state

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"playhead/runner/event"
)

// reach moves a host to this row.
func (r *Row) reach(h *Host, now time.Duration) {
	if h.At == r {
		return
	}
	p := r.Play
	if h.At != nil && h.At.Cell(h).State == Queued { // such as meta, which has no result
		h.At.set(h, None)
	}
	if h.Pending != nil && h.At.inFlush() && !r.inFlush() {
		h.Pending = nil
	}
	if r.timed != p.Batch {
		r.earlier += r.ended - r.began
		r.timed = p.Batch
		r.began = now
		r.ended = now
	}
	if r.Cell(h).State == None {
		r.set(h, Queued)
	}
	if h.idle > 0 && p.InStep() {
		h.totals.Waited += p.lastAt - h.idle
		p.last.totals.Delayed += p.lastAt - h.idle
	}
	if p.At != r || !p.InStep() {
		p.moves++
	}
	h.At = r
	p.At = r
	h.idle = 0
}

func (r *Row) inFlush() bool {
	for ; r != nil; r = r.Outer {
		if r.Kind == event.RowFlush {
			return true
		}
	}
	return false
}

func (r *Row) foldCell(h *Host, e *event.Event, now time.Duration) {
	r.reach(h, now)
	c := r.edit(h)
	if c.Approved {
		c.Approved = false
	}
	switch e.Type {
	case event.TypeOutput:
		c.print(Chunk{e.Text, e.Stream == "stderr"})
	case event.TypeProgress:
		c.extra().Note = e.Text
		if e.Kind == event.ProgressOfAsync {
			c.Note = "running in the background"
		}
	case event.TypeStart:
		if !c.State.Busy() {
			r.set(h, Running).Began = now
		}
		if c.isPreparing() {
			c.extra().Note = ""
		}
		t := r.visit(h, c, e)
		*t = Turn{State: Running, Item: t.Item, Delegate: t.Delegate, Route: t.Route}
		if c.Extra != &noExtra {
			c.Output, c.summary = nil, ""
		}
	case event.TypeRetry:
		r.set(h, Retrying).extra().Note = fmt.Sprintf("retrying, %d left", e.RetriesLeft)
		t := r.visit(h, c, e)
		t.State, t.Result = Retrying, e.Result
	case event.TypeResult:
		t := r.visit(h, c, e)
		t.State = Of(e.Status)
		t.Result = e.Result
		t.original = nil
		t.Detail = e.Detail
		t.Problem = e.Problem
		t.Took = e.Duration
		t.Inputs = e.Inputs
		h.totals.Busy += e.Duration
		r.HasMessages = r.HasMessages || e.Detail != nil && e.Detail.Show && !e.Detail.Hidden
		if c.Output != nil && bytes.Contains(e.Result, []byte(`"stdout"`)) {
			c.Output = nil // the result has all of it
		}
		if e.Item == nil {
			r.finish(h, e, now)
			return
		}
		if !c.State.Busy() {
			r.set(h, Running).Began = now - e.Duration
		}
	case event.TypeLoop:
		c.extra().Loop = e.Result
		r.finish(h, e, now)
	}
}

// foldSlow shows a host at work although it has sent nothing, unless it has got further meanwhile.
func (r *Row) foldSlow(h *Host, now time.Duration) {
	if c := r.Cell(h); c.State != Queued || c.Hold != nil {
		return
	}
	c := r.set(h, Running)
	c.Began, c.extra().Note = max(0, now-time.Second), "waiting for a lookup or a template"
}

// visit notes where a turn runs.
func (r *Row) visit(h *Host, c *Cell, e *event.Event) *Turn {
	var to *Host
	if e.Delegate != h.Name && e.Status != event.Skipped {
		to = r.Play.delegate(e.Delegate)
	}
	if to != nil && !slices.ContainsFunc(c.Turns, func(t Turn) bool { return t.Delegate == to }) {
		if r.Visitors == nil {
			r.Visitors = map[*Host][]*Host{}
		}
		r.Visitors[to] = append(r.Visitors[to], h)
	}
	t := c.turn(e.Item)
	t.Delegate = to
	if e.Route != nil {
		t.Route = h.totals.share(e.Route)
	}
	if to != nil && r.constantArrow == nil && e.Route != nil && e.Route.Delegate.Written == "" && !r.Fixed && r.Play.Batches > 1 {
		r.constantArrow = &event.Arrow{Delegate: to.Name, Facts: e.Route.FactsTo == to.Name, Flow: e.Route.Flow}
	}
	return t
}

func (t *Totals) share(route *event.Route) *event.Route {
	const kept = 4
	if i := slices.IndexFunc(t.routes, func(known *event.Route) bool { return known == route || *known == *route }); i >= 0 {
		return t.routes[i]
	}
	t.routes = slices.Insert(t.routes[:min(len(t.routes), kept-1)], 0, route)
	return route
}

func (r *Row) finish(h *Host, e *event.Event, now time.Duration) {
	c := r.set(h, Of(e.Status))
	c.Took = 0
	if c.Note != "" {
		c.Note = ""
	}
	for _, t := range c.Turns {
		c.Took += t.Took
	}
	if r.Slowest == nil || c.Took > r.Cell(r.Slowest).Took {
		r.Slowest = h
	}
	if !h.Out {
		h.totals.status = OK
	}
	if c.State.Fatal() {
		r.Play.leave(h, r)
	}
	if r.HasMessages || c.State.WentWrong() || c.summary != "" {
		c.extra().summary = c.summarize(r.Play)
	}
	r.trackHandlers(h, c, e)
	r.ended, h.idle, r.Play.last, r.Play.lastAt = now, now, h, now
	if e.Detail != nil {
		r.each(e.Detail.Covers, func(other *Host) {
			if other != h {
				r.reach(other, now)
				r.set(other, Covered).extra().StandIn = h
			}
		})
	}
}

func (r *Row) trackHandlers(h *Host, c *Cell, e *event.Event) {
	h.Pending = slices.DeleteFunc(h.Pending, func(d PendingHandler) bool { return r.isHandler(d.Handler) })
	if e.Notified == nil {
		return
	}
	c.extra().Notified = e.Notified
	handlers := e.Handlers
	for _, name := range e.Notified {
		if !slices.Contains(r.Notified, name) {
			r.Notified = append(r.Notified, name)
		}
		if e.Handlers == nil { // recordings and journals of release 990cc6e have only the names
			handlers = append(handlers, event.Handler{Name: name})
		}
	}
	for _, handler := range handlers {
		if !slices.ContainsFunc(h.Pending, func(d PendingHandler) bool { return d.Handler == handler }) {
			h.Pending = append(h.Pending, PendingHandler{handler, r})
		}
	}
}

func (r *Row) isHandler(handler event.Handler) bool {
	if handler.Pos.File != "" {
		return handler.Pos == r.Pos
	}
	return r.Kind == event.RowHandler && (handler.Name == r.Title || handler.Name == r.Role+" : "+r.Title)
}

func (r *Row) foldFix(e *event.Event) {
	switch e.Kind {
	case event.FixCommand:
	case event.FixApproval:
		r.each(e.Hosts, func(h *Host) { r.edit(h).extra().Approved = true })
	default:
		r.Fixed = true
		r.each(e.Hosts, func(h *Host) {
			x := r.edit(h).extra()
			x.Fixes = append(x.Fixes, e.Text)
		})
	}
}
