package eval

import (
	"slices"

	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

func (st *state) exec(body []syntax.Stmt) {
	st.nest()
	for _, s := range body {
		if st.loopControl != nil {
			break
		}
		st.execNode(s)
	}
	st.nesting--
}

// execIn runs a body in a new frame.
func (st *state) execIn(f *frame, body []syntax.Stmt) {
	outer := st.frame
	st.frame = f
	st.exec(body)
	st.frame = outer
}

func (st *state) newFrame() *frame { return &frame{parent: st.frame} }

// captured returns what do writes.
func (st *state) captured(do func()) any {
	outer, out := st.out, new(output)
	st.out = out
	do()
	st.out = outer
	return out.result()
}

func (st *state) execNode(s syntax.Stmt) {
	switch s := s.(type) {
	case *syntax.Literal:
		st.write(s.Text)
	case *syntax.Output:
		v := st.eval(s.Value)
		st.at = s.At
		st.write(v)
	case *syntax.Do:
		st.eval(s.Value)
	case *syntax.Leave:
		st.loopControl = s
	case *syntax.If:
		if value.Truth(st.eval(s.Test)) {
			st.exec(s.Then)
		} else {
			st.exec(s.Else)
		}
	case *syntax.For:
		st.runLoop(s, st.eval(s.In), 1)
	case *syntax.Set:
		st.assign(st.frame, s.Target, st.eval(s.Value))
	case *syntax.Capture:
		st.capture(s)
	case *syntax.With:
		inner := st.newFrame()
		for _, set := range s.Sets {
			st.assign(inner, set.Target, st.eval(set.Value))
		}
		st.execIn(inner, s.Body)
	case *syntax.Macro:
		st.frame.names.Set(s.Name, st.newMacro(s))
	case *syntax.CallBlock:
		st.write(st.call(s.Call, st.newMacro(s.Caller)))
	case *syntax.Block:
		st.placeBlock(s)
	case *syntax.Extends:
		st.extend(s)
	case *syntax.Include:
		st.include(s)
	case *syntax.Import:
		st.importFile(s)
	}
}

func (st *state) capture(s *syntax.Capture) {
	v := st.captured(func() { st.execIn(st.newFrame(), s.Body) })
	for _, filter := range s.Filters {
		v = st.apply(filter, v)
	}
	if s.Target == nil {
		st.write(v)
	} else {
		st.assign(st.frame, s.Target, v)
	}
}

func (st *state) assign(f *frame, target syntax.Expr, v any) {
	if items, ok := v.([]any); ok {
		v = value.NewList(items)
	}
	switch target := target.(type) {
	case *syntax.Name:
		f.names.Set(target.Key, v)
	case *syntax.Attr:
		space, ok := value.Defined(st.eval(target.Of)).(*namespace)
		st.at = target.At
		if !ok {
			panic(&value.Error{Msg: "only an attribute of a namespace can be set", Hint: "for a dictionary, use its update method"})
		}
		space.members.Set(target.Key, v)
	case *syntax.List:
		st.at = target.At
		items := value.Items(v)
		if len(items) != len(target.Items) {
			value.Fail("%d names cannot take %d values", len(target.Items), len(items))
		}
		for i, item := range items {
			st.assign(f, target.Items[i], item)
		}
	}
}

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

// check raises what parsing found that depends on the run.
func (st *state) check(t *syntax.Template) {
	for _, at := range t.ShellLengths {
		st.warn(value.Place{In: t, Offset: int(at)}.Pos(), "all from here to the next #} is left out: "+syntax.ShellLengthHint)
	}
	for _, need := range t.Needs {
		enabled, _ := st.env.setting("DEFAULT_JINJA2_EXTENSIONS").([]any)
		if !slices.Contains(enabled, any(need.Extension)) {
			st.at = need.At
			panic(&value.Error{Msg: "syntax error: unexpected tag '" + need.Tag + "'", Hint: "add " + need.Extension + " to jinja2_extensions in ansible.cfg"})
		}
	}
}
