// Package undone works out what a failed or stopped run leaves behind, so that the operator hears of it at the end.
package undone

import (
	"slices"
	"sync"

	"playhead/inventory"
	"playhead/runner/event"
	"playhead/runner/internal/ledger"
	"playhead/runner/internal/lookahead"
	"playhead/runner/internal/outline"
	"playhead/runner/internal/turn"
	"playhead/runner/lib/lists"
)

// List gathers what is left, batch by batch. It is for the goroutine that goes through the plays.
type List struct {
	ledger    *ledger.Ledger
	previewer turn.Previewer

	jumping sync.Mutex // under the free strategy, several hosts may call JumpedOver at once

	entries  []event.Undone
	index    map[string]int  // by text
	named    map[string]bool // the hosts that have an entry
	met      map[string]bool // the hosts that have been in a batch
	why      string          // the last batch has ended the run
	halfDone map[string]bool // the texts that tell of work on a delegate whose counterpart never ran

	failLater []laterFailure // of the last batch
}

// laterFailure is a host that got through a batch, but counts as failed from the next one on because of another's failure.
type laterFailure struct {
	host  *ledger.Host
	cause *ledger.Cell
}

// New starts an empty list.
func New(book *ledger.Ledger, previewer turn.Previewer) *List {
	return &List{ledger: book, previewer: previewer, index: map[string]int{}, named: map[string]bool{}, met: map[string]bool{}, halfDone: map[string]bool{}}
}

// Entries has one for each thing that is left, with all the hosts that it is true of. A host that was taken out of
// service on a delegate, and not put back, comes first.
func (l *List) Entries() []event.Undone {
	var urgent, others []event.Undone
	for _, entry := range l.entries {
		if l.halfDone[entry.Text] {
			urgent = append(urgent, entry)
		} else {
			others = append(others, entry)
		}
	}
	return append(urgent, others...)
}

func (l *List) add(kind event.UndoneKind, host string, row int, text string) {
	i, known := l.index[text]
	if !known {
		i, l.index[text] = len(l.entries), len(l.entries)
		l.entries = append(l.entries, event.Undone{Kind: kind, Row: row, Text: text})
	}
	l.entries[i].Hosts = append(l.entries[i].Hosts, host)
	l.named[host] = true
}

// AfterBatch notes the hosts that did not reach the end of a batch.
func (l *List) AfterBatch(b *outline.Batch) {
	l.why = whyLast(b)
	l.noteLaterFailures()
	someFinished := slices.ContainsFunc(b.Hosts, func(h *ledger.Host) bool { return goesOn(h) && l.ledger.Unfinished(h).StoppedAt == nil })
	for _, h := range b.Hosts {
		l.met[h.Name] = true
		unfinished := l.ledger.Unfinished(h)
		at := l.noteEnd(h, unfinished)
		if at == nil {
			if cause := l.ledger.FailsLater(h); cause != nil {
				l.failLater = append(l.failLater, laterFailure{h, cause})
			}
			continue
		}
		l.noteHandlers(b, h, at.Row)
		coming := l.coming(b, h, unfinished, at.Row)
		if someFinished {
			unfinished.Delegated = withoutSharedWork(unfinished.Delegated, coming)
		}
		l.noteDelegates(h.Name, at.Row, unfinished.Delegated, coming)
	}
}

// noteLaterFailures names the hosts that the batch before this one has failed in spite of a rescue.
func (l *List) noteLaterFailures() {
	for _, f := range l.failLater {
		if f.host.Out() {
			l.add(event.HostFailed, f.host.Name, f.cause.Row, "left out of later plays in spite of the rescue, because "+f.cause.Host.Name+
				" failed at '"+f.cause.Title+"'; only a new run takes such a host through them")
		}
	}
	l.failLater = nil
}

func goesOn(h *ledger.Host) bool { return !h.Out() && !h.Failing() }

// withoutSharedWork leaves out the machines on which only run_once tasks have made changes, and nothing is still to come.
// Other hosts have finished that work.
func withoutSharedWork(delegated []ledger.Place, coming map[string][]string) []ledger.Place {
	ownWork := map[string]bool{}
	for _, done := range delegated {
		ownWork[done.Machine] = ownWork[done.Machine] || done.Changed && !done.Once
	}
	return slices.DeleteFunc(delegated, func(done ledger.Place) bool { return !ownWork[done.Machine] && coming[done.Machine] == nil })
}

// whyLast explains a batch that ends the run although the play allows for failures, or gives "".
func whyLast(b *outline.Batch) string {
	if b.Play.MaxFail < 0 || len(b.Hosts) == 0 || slices.ContainsFunc(b.Hosts, goesOn) {
		return ""
	}
	if b.Play.MaxFail < 100 && slices.ContainsFunc(b.Hosts, func(h *ledger.Host) bool { return h.State() != ledger.Unreachable }) {
		return "" // the percentage has ended it, and the run has said so
	}
	return ", because every host of the batch before it failed, which ends the run whatever max_fail_percentage says"
}

// noteEnd says where a host left the batch, and gives that place. It gives nil for one that got to the end.
func (l *List) noteEnd(h *ledger.Host, unfinished ledger.Unfinished) *ledger.Place {
	failure, stop := unfinished.Failure, unfinished.StoppedAt
	if failure != nil && (h.Out() || h.Failing()) && (stop == nil || stop.Row != failure.Row) {
		text := "failed at '" + failure.Title + "'"
		switch {
		case unfinished.Because != "":
			text = "left the play at '" + failure.Title + "', because " + unfinished.Because + " failed there"
		case failure.Unknown:
			text = "lost its connection during '" + failure.Title + "', whose outcome is unknown"
		case h.State() == ledger.Unreachable:
			text = "could not be reached for '" + failure.Title + "'"
		}
		l.add(event.HostFailed, h.Name, failure.Row, text)
		return failure
	}
	switch {
	case stop == nil || unfinished.LeftOut && l.named[h.Name]:
		return nil
	case unfinished.LeftOut:
		l.add(event.HostStopped, h.Name, stop.Row, "left out by --limit, before '"+stop.Title+"'")
	case stop.Unknown:
		l.add(event.HostStopped, h.Name, stop.Row, "stopped during '"+stop.Title+"', whose outcome is unknown")
	default:
		l.add(event.HostStopped, h.Name, stop.Row, "stopped before the end of '"+stop.Title+"'")
	}
	return stop
}

func (l *List) noteHandlers(b *outline.Batch, h *ledger.Host, row int) {
	book, handlers := l.ledger, b.Play.Handlers
	if !book.HasPendingHandlers(h, handlers.Matching) {
		return
	}
	for _, handler := range handlers.All() {
		if book.Pending([]*ledger.Host{h}, handler) == nil {
			continue
		}
		text := "the handler '" + handler.Qualify(handler.Title()) + "' never ran"
		if !turn.AlwaysNotifies(b, h, handler) {
			text += ", and a new run will not notify it"
		}
		l.add(event.HandlerOwed, h.Name, row, text)
	}
}

// noteDelegates names the changes that were made for a host on other machines, and what was still to come there.
func (l *List) noteDelegates(host string, row int, delegated []ledger.Place, coming map[string][]string) {
	changed := lists.Filter(delegated, func(done ledger.Place) bool { return done.Changed })
	for _, on := range lists.GroupBy(changed, func(done ledger.Place) string { return done.Machine }) {
		machine := on.Key
		titles := lists.Unique(lists.Map(on.Items, func(done ledger.Place) string { return done.Title }))
		text := quoted(titles) + " ran for it on " + machine
		if coming[machine] != nil {
			text += ", and " + quoted(coming[machine]) + " did not"
			if slices.ContainsFunc(coming[machine], func(title string) bool { return slices.Contains(titles, title) }) {
				text += " run after the last change there"
			}
			l.halfDone[text] = true
		}
		l.add(event.OnADelegate, host, row, text)
	}
}

// coming lists by machine the delegated tasks from a row on that have not run for a host.
func (l *List) coming(b *outline.Batch, h *ledger.Host, unfinished ledger.Unfinished, row int) map[string][]string {
	if !slices.ContainsFunc(unfinished.Delegated, func(done ledger.Place) bool { return done.Changed }) {
		return nil
	}
	coming := map[string][]string{}
	for next := range lookahead.From(b, b.Step(row), []*ledger.Host{h}, &lookahead.Writes{}) {
		step, n := next.Step, next.Step.Node()
		if unfinished.Ran(step.ID) || next.InRescue || !lookahead.HasArrows(n) || n.Module.Hostless {
			continue
		}
		for _, route := range l.previewer.Apart().Routes(step, h, 1) {
			coming[route.Machine()] = append(coming[route.Machine()], step.Title())
		}
	}
	return coming
}

func quoted(titles []string) string {
	return event.Names(lists.Map(titles, func(title string) string { return "'" + title + "'" }))
}

// NotReached notes hosts whose batch of a play never began.
func (l *List) NotReached(play string, hosts []string) {
	for _, host := range hosts {
		switch {
		case l.named[host]:
			continue
		case l.met[host]:
			l.add(event.HostsNotMet, host, 0, "not reached by the play '"+play+"'"+l.why)
		default:
			l.add(event.HostsNotMet, host, 0, "not reached"+l.why)
		}
		l.noteDelegates(host, 0, l.ledger.DelegatedAhead(host), nil)
	}
}

// NotBegun is NotReached for a whole play, if its hosts can be known without running those before it.
func (l *List) NotBegun(e outline.Entry, inv *inventory.Inventory, limit string) {
	name := e.WrittenPattern()
	if e.Play.Root.Name != nil {
		name = e.Play.Root.Title()
	}
	l.NotReached(name, e.KnownHosts(inv, limit))
}

// JumpedOver notes a task that the operator has left out for a host.
func (l *List) JumpedOver(s *outline.Step, h *ledger.Host) {
	l.jumping.Lock()
	defer l.jumping.Unlock()
	named := l.named[h.Name]
	l.add(event.JumpedOver, h.Name, s.Row, "jumped over '"+s.Title()+"'")
	l.named[h.Name] = named // the host has not left the run
}

// Restart empties the list.
func (l *List) Restart() {
	l.entries = nil
	l.index, l.named, l.met = map[string]int{}, map[string]bool{}, map[string]bool{}
}
