package ledger

import (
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
	if !vars.IsLoginPassword(name) {
		l.journal.add(&entry{Set: &setEntry{Host: h.Name, Hidden: hidden}, values: []any{templating.DictOf(name, value)}})
	}
	h.Put(vars.Override, name, value, &vars.Source{Origin: setInDebugger, Hidden: hidden})
}

// Gather gives a host the facts that the operator has had gathered.
func (l *Ledger) Gather(h *vars.Host, facts *templating.Dict) {
	l.journal.add(&entry{Set: &setEntry{Host: h.Name, Facts: true}, values: []any{facts}})
	gather(h, facts)
}

func gather(h *vars.Host, facts *templating.Dict) {
	h.AddFacts(facts, &vars.Source{Origin: "facts from setup, gathered in the debugger"})
	h.MarkGathered()
}

// FixCell writes down how a cell now differs from its task.
func (l *Ledger) FixCell(c *Cell, m Fix) {
	l.journal.add(&entry{Mend: &mendEntry{Step: c.Step, Host: c.Host.Name, Delegate: m.Delegate}, values: []any{m.Args}})
}

// ReportFix lists a change among the run's mends.
func (l *Ledger) ReportFix(e event.Event, step event.StepKey) {
	e.Type, e.Step = event.TypeMend, step
	masked := l.stream.Mask(&e)
	l.journal.add(&entry{Told: masked.Stored()})
	l.journal.write()
	l.stream.Post(masked)
}
