package hazard

import (
	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// textIsTrue finds a keyword that says false in a place where Ansible takes any text for true.
func (w *Watcher) textIsTrue(t *Task) string {
	n := t.Node
	// run_once is rendered first. The others are taken as they are written.
	if v := t.rendered(playbook.RunOnce); isText(v) && saysFalse(v) {
		return w.misread(t, playbook.RunOnce, "run_once: \"{{ x | bool }}\"", "the task runs for one host, and the others get no result")
	}
	misread := func(key playbook.Key) bool {
		s := n.Get(key)
		return s != nil && isText(s.Value) && saysFalse(t.rendered(key))
	}
	switch fatal := n.Get(playbook.AnyErrorsFatal); {
	case n.Loop != nil && n.Get(playbook.DelegateTo) != nil && misread(playbook.DelegateFacts):
		return w.misread(t, playbook.DelegateFacts, "# write two tasks, with when, and a plain true or false in each", "in a loop the facts go to the delegate")
	case t.Free || t.Hosts < 2:
	case misread(playbook.AnyErrorsFatal):
		return w.misread(t, playbook.AnyErrorsFatal, "any_errors_fatal: false", "one host's failure stops them all")
	case fatal != nil && templating.Truth(fatal.Value) && misread(playbook.IgnoreErrors):
		return w.misread(t, playbook.IgnoreErrors, "# use failed_when, or a plain:\nignore_errors: false", "a host that fails does not stop the others, in spite of any_errors_fatal")
	}
	return ""
}

// rendered gives a keyword's value for the first host, or nil.
func (t *Task) rendered(key playbook.Key) any {
	s := t.Node.Get(key)
	if s == nil {
		return nil
	}
	v, _ := t.Env.Render(s.Value, t.Scope)
	return v
}

func isText(v any) bool {
	text, _ := templating.AsString(v)
	return text != ""
}

func saysFalse(v any) bool {
	on, isFlag := templating.Bool(v)
	return isFlag && !on
}

// misread reports a keyword once, however many tasks inherit it.
func (w *Watcher) misread(t *Task, key playbook.Key, fix, outcome string) string {
	at := *t
	at.Pos = t.Node.Get(key).Pos
	return w.report(&at, TextIsTrue, []string{t.Scope.Host().Name}, fix, "%s says false, but it is text, which Ansible takes for true: %s.", key, outcome)
}
