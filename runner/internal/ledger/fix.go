package ledger

import (
	"slices"

	"playhead/runner/event"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// Fix is what the operator has changed in one cell.
type Fix struct {
	Args     *templating.Dict
	Delegate string
}

const setInDebugger = "set in the debugger"

// Override gives a host a variable that outranks every other, at the operator's word.
func (l *Ledger) Override(h *vars.Host, name string, value any, hidden bool) {
	set, values := setEntry{Host: h.Name, Hidden: hidden}, templating.DictOf(name, value)
	if vars.IsLoginPassword(name) {
		l.mu.Lock()
		l.passwords = append(l.passwords, pastSet{setEntry: set, values: values, serial: l.resumedAt + 1})
		l.mu.Unlock()
	} else {
		l.journal.add(&entry{Set: &set, values: []any{values}})
	}
	l.fixCount.Add(1)
	h.Put(vars.Override, name, value, &vars.Source{Origin: setInDebugger, Hidden: hidden})
}

// Gather gives a host the facts that the operator has had gathered.
func (l *Ledger) Gather(h *vars.Host, facts *templating.Dict) {
	l.journal.add(&entry{Set: &setEntry{Host: h.Name, Facts: true}, values: []any{facts}})
	l.fixCount.Add(1)
	gather(h, facts)
}

func gather(h *vars.Host, facts *templating.Dict) {
	h.AddFacts(facts, &vars.Source{Origin: "facts from setup, gathered in the debugger"})
	h.MarkGathered()
}

// FixCell writes down how a cell now differs from its task.
func (l *Ledger) FixCell(c *Cell, m Fix) {
	l.fixCount.Add(1)
	l.journal.add(&entry{Mend: &fixEntry{Step: c.Step, Host: c.Host.Name, Delegate: m.Delegate}, values: []any{m.Args}})
}

// ReportFix lists a change among the run's fixes.
func (l *Ledger) ReportFix(e event.Event, step event.StepKey) {
	e.Type, e.Step = event.TypeFix, step
	masked := l.stream.Mask(e)
	l.journal.add(&entry{Told: masked.Stored()})
	l.journal.write()
	l.ReportEarlierFixes(step, e.Row)
	l.markReported(step)
	l.stream.Post(masked)
}

// FixCount changes whenever the operator changes a variable or a cell.
func (l *Ledger) FixCount() int64 { return l.fixCount.Load() }

// PreferExtra makes a variable that -e gives anew lose what the operator had set it to before the run was resumed.
func (l *Ledger) PreferExtra(givenAnew func(name string) bool) {
	l.givenAnew, l.resumedAt = givenAnew, l.past.entries
}

// restoreFixes gives back what the operator had set or gathered before some hosts came to a step. It needs mu.
func (l *Ledger) restoreFixes(step event.StepKey, hosts []*Host) {
	l.unrestored = slices.DeleteFunc(l.unrestored, func(set pastSet) bool {
		cameLater := func(h *Host) bool {
			r := l.past.recordFor(step, h.Name)
			return !r.counts() || r.serial > set.serial
		}
		own := slices.IndexFunc(hosts, func(h *Host) bool { return h.Name == set.Host })
		if own >= 0 && !cameLater(hosts[own]) || own < 0 && !slices.ContainsFunc(hosts, cameLater) {
			return false
		}
		if h := l.hosts[set.Host]; h != nil {
			h.fixedAt = set.serial
		}
		l.restoreFix(set)
		return true
	})
}

func (l *Ledger) restoreFix(set pastSet) {
	h := l.store.Host(set.Host)
	if set.Facts {
		gather(h, set.values)
		return
	}
	for key, value := range set.values.All() {
		if name := templating.Str(key); set.serial > l.resumedAt || !l.givenAnew(name) {
			h.Put(vars.Override, name, value, &vars.Source{Origin: setInDebugger, Hidden: set.Hidden})
		}
	}
}

// Checkable reports whether a turn of the journal can be held against what its host would be given now.
func (l *Ledger) Checkable(h *Host, t *Turn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return t.Given != "" && t.Given != Unchecked && t.serial > h.fixedAt
}
