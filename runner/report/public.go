package report

import (
	"slices"

	"playhead/runner/event"
)

// Public reduces a run's events to its shape and to what plain output prints. It copies the fields that it knows, so
// a field that is added to an event stays out until it is named here.
type Public struct{ printing }

// NewPublic starts at a run's first event.
func NewPublic() *Public { return &Public{newPrinting()} }

// Of gives the public part of the next event, and whether it has one.
func (p *Public) Of(e *event.Event) (event.Event, bool) {
	p.note(e)
	public := event.Event{
		Type: e.Type, Time: e.Time, Seq: e.Seq, Earlier: e.Earlier, Step: e.Step, Row: e.Row, Task: e.Task, Host: e.Host, Delegate: e.Delegate, Hosts: e.Hosts,
		Status: e.Status, Duration: e.Duration, Pos: e.Pos, Item: unlabelled(e.Item), Route: publicRoute(e.Route),
	}
	switch e.Type {
	case event.TypeRun:
		public.Run = e.Run
	case event.TypePlay, event.TypeRows:
		public.Play, public.Rows = publicPlay(e.Play), publicRows(e.Rows)
	case event.TypeForecast:
		public.Arrows, public.Skips = e.Arrows, e.Skips
		public.Unsure = e.Unsure
	case event.TypeTask, event.TypeStart, event.TypeResume, event.TypeAnswered:
	case event.TypeAttempt:
		public.Attempt = publicAttempt(*e.Attempt)
	case event.TypeUndo:
		public.Undo, public.Message = publicUndo(e.Undo), e.Message
	case event.TypeRewind:
		public.Play, public.Kind = e.Play, e.Kind
	case event.TypeControls:
		public.Controls = e.Controls
	case event.TypeUndone:
		public.Undone, public.Command = e.Undone, e.Command
	case event.TypeRetry, event.TypeResult, event.TypeLoop:
		p.addOutcome(&public, e)
	case event.TypeIncluded:
		public.Text, public.Item = e.Text, e.Item
	case event.TypeProgress, event.TypeQuestion, event.TypeFix:
		public.Text, public.Kind = e.Text, e.Kind
	case event.TypeDropped, event.TypeHalt, event.TypeNotice, event.TypeHazard:
		public.Kind = e.Kind
		public.Message = e.Message
		public.Fix = e.Fix
	case event.TypeRecap:
		public.Recap, public.Stats = e.Recap, e.Stats
	case event.TypeHeld, event.TypeStop, event.TypeHolds:
		public.Stop = publicStop(e.Stop)
	case event.TypeError:
		public.Problem = e.Problem
	case event.TypeEnd:
		public.Exit = e.Exit
	default:
		return event.Event{}, false
	}
	return public, true
}

func (p *Public) addOutcome(public, e *event.Event) {
	d, shown := detail(e), p.shows(e)
	kept := event.Detail{Show: d.Show, Silent: d.Silent, Hidden: d.Hidden, Unreachable: d.Unreachable, Covers: d.Covers}
	public.RetriesLeft = e.RetriesLeft
	public.Notified, public.Handlers = e.Notified, e.Handlers
	if shown.line {
		public.Item = e.Item
		public.Text = e.Text
		kept.Via = d.Via
	}
	if shown.result {
		public.Result = e.Result
	}
	if shown.problem {
		public.Problem = e.Problem
	}
	if shown.diff {
		kept.Diff = d.Diff
	}
	if kept.Show || kept.Silent || kept.Hidden || kept.Unreachable || kept.Covers != nil || kept.Via+kept.Diff != "" {
		public.Detail = new(kept)
	}
}

func unlabelled(item *event.Item) *event.Item {
	if item == nil {
		return nil
	}
	return &event.Item{Index: item.Index, Count: item.Count}
}

// publicRoute keeps what an arrow is drawn from, and not the addresses and accounts.
func publicRoute(r *event.Route) *event.Route {
	if r == nil || r.Delegate.Value == "" {
		return nil
	}
	return &event.Route{Host: r.Host, Delegate: r.Delegate, Register: r.Register, FactsTo: r.FactsTo, RunOnce: r.RunOnce, Flow: r.Flow}
}

func publicPlay(play *event.Play) *event.Play {
	if play == nil {
		return nil
	}
	public := *play
	public.Groups = nil
	return &public
}

func publicRows(rows []event.Row) []event.Row {
	public := make([]event.Row, len(rows))
	for i, r := range rows {
		public[i] = event.Row{
			ID: r.ID, Key: r.Key, Parent: r.Parent, Kind: r.Kind, Name: r.Name, Module: r.Module, Role: r.Role, Tags: r.Tags,
			Pos: r.Pos, EndLine: r.EndLine, RunOnce: r.RunOnce, Foreign: r.Foreign,
		}
	}
	return public
}

func publicStop(stop *event.Stop) *event.Stop {
	public := &event.Stop{Selected: stop.Selected}
	for _, h := range stop.Holds {
		public.Holds = append(public.Holds, event.Hold{
			Host: h.Host, Row: h.Row, Task: h.Task, Pos: h.Pos, Item: unlabelled(h.Item), Reason: h.Reason, Cause: h.Cause, After: h.After,
			Route: publicRoute(h.Route), Status: h.Status,
		})
	}
	return public
}

// publicAttempt keeps the failures' results, which were printed, and not the live output.
func publicAttempt(a event.Attempt) *event.Attempt {
	a.Failures = slices.Clone(a.Failures)
	for i := range a.Failures {
		a.Failures[i].Output = ""
	}
	return &a
}
