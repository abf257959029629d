package turn

import (
	"slices"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// ItemsAreIndependent reports whether the task's keywords let an item start as soon as the one before it has ended.
func (s *HostTask) ItemsAreIndependent() bool {
	keywords := []playbook.Key{playbook.Until, playbook.Retries, playbook.Async, playbook.Timeout, playbook.IgnoreUnreachable}
	isSet := func(key playbook.Key) bool { return s.Node.Get(key) != nil }
	if !s.Loops() || s.Pause() > 0 || slices.ContainsFunc(keywords, isSet) {
		return false
	}
	return s.Node.Loop.Control.Value("break_when") == nil && !s.Task.readsOwnResult()
}

// Later gives the same turns, at a later item that is to be rendered now. Call settled after the rendering. It reports whether
// that stands whatever the items before it do: it read no result of theirs, and asked nothing of a lookup, a plugin or the clock.
func (s *HostTask) Later(index int) (later *HostTask, settled func() bool) {
	later = s.Task.For(s.Host)
	later.Node = s.Node
	later.Frame = s.Frame
	later.Index = index
	later.loop = s.loop
	later.fix = s.fix
	later.Within(s.env.Context)
	later.Remember(nil, true)

	mayDiffer := false
	later.env.OnLookup = func() { mayDiffer = true }
	later.env.OnEffect = later.env.OnLookup
	later.env.OnPitfall = func(templating.Pitfall) { mayDiffer = true } // it is to be told with its own item
	registers := s.Node.Registers()
	later.Tracker = &vars.Tracker{Source: func(read vars.Read, _ bool) string {
		mayDiffer = mayDiffer || slices.Contains(registers, read.Name) || read.Name == ownResult || read.Name == "vars"
		return ""
	}}
	return later, func() bool { return later.TakeAnswers() == nil && !mayDiffer }
}
