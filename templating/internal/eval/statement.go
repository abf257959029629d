package eval

import (
	"slices"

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
