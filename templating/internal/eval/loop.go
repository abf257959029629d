package eval

import (
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

func (st *state) runLoop(s *syntax.For, over any, level int) {
	st.at = s.At
	st.expectList(s.In, over)
	items := value.Items(over)
	if s.Test != nil {
		items = st.filterItems(s, items)
	}
	if len(items) == 0 {
		st.execIn(st.newFrame(), s.Else)
		return
	}
	l := &loop{items: items, level: level}
	if s.Recursive {
		here := st.closure()
		l.recurse = func(over any) any { return here.enter(func() { st.runLoop(s, over, level+1) }) }
	}
	for i, item := range items {
		st.countSteps(1)
		l.index = i
		pass := st.newFrame()
		pass.names.Set("loop", l)
		st.assign(pass, s.Target, item)
		st.execIn(pass, s.Body)
		left := st.loopControl
		st.loopControl = nil
		if left != nil && left.Break {
			break
		}
	}
}

func (st *state) filterItems(s *syntax.For, items []any) (passed []any) {
	outer := st.frame
	st.frame = st.newFrame()
	for _, item := range items {
		st.countSteps(1)
		st.assign(st.frame, s.Target, item)
		if value.Truth(st.eval(s.Test)) {
			passed = append(passed, item)
		}
	}
	st.frame = outer
	return passed
}

// loop is the variable of that name.
type loop struct {
	items        []any
	index, level int
	recurse      func(over any) any
	last         []any // the arguments of the last call of changed
}

func (l *loop) TypeName() string { return "LoopContext" }

func (l *loop) Len() int { return len(l.items) }

func (l *loop) Attr(name string) (any, bool) {
	switch name {
	case "index":
		return l.index + 1, true
	case "index0":
		return l.index, true
	case "revindex":
		return len(l.items) - l.index, true
	case "revindex0":
		return len(l.items) - l.index - 1, true
	case "first":
		return l.index == 0, true
	case "last":
		return l.index == len(l.items)-1, true
	case "length":
		return len(l.items), true
	case "depth":
		return l.level, true
	case "depth0":
		return l.level - 1, true
	case "previtem":
		return l.items[max(l.index-1, 0)], l.index > 0
	case "nextitem":
		return python.Item(l.items, l.index+1)
	case "cycle":
		return function(name, "*", func(c *python.Call) any { return cycleItems(c)[l.index%len(cycleItems(c))] }), true
	case "changed":
		return function(name, "*", func(c *python.Call) any {
			changed := l.last == nil || !value.Equal(l.last, c.Positional)
			l.last = c.Positional
			return changed
		}), true
	}
	return nil, false
}

func (l *loop) Call(_ python.Engine, args python.Args) any {
	if l.recurse == nil || len(args.Positional) != 1 {
		value.Fail("loop() takes one list, inside a for that is marked recursive")
	}
	return l.recurse(args.Positional[0])
}
