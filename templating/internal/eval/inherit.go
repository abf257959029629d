package eval

import (
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

// inheritance is a template and those that it extends. As a value it is self, whose attributes are its blocks.
type inheritance struct {
	st      *state
	top     *frame
	members []*syntax.Template // the most derived first
	running int
}

// runTemplate runs t, then each template that it extends. What a template writes after its extends is dropped.
func (st *state) runTemplate(t *syntax.Template) {
	st.check(t)
	if t.Blocks == nil && !t.Extends {
		st.exec(t.Body)
		return
	}
	outer, out := st.inheritance, st.out
	f := &inheritance{st: st, top: st.frame, members: []*syntax.Template{t}}
	st.frame.names.Set("self", f)
	for st.inheritance = f; f.running < len(f.members); f.running++ {
		st.template, st.out = f.members[f.running], out
		st.exec(st.template.Body)
	}
	st.inheritance, st.template = outer, t
}

func (st *state) extend(s *syntax.Extends) {
	parent, f := st.find(s.File, s.At, false), st.inheritance
	if f == nil || f.running != len(f.members)-1 {
		value.Fail("a template can extend only one other, from its top level")
	}
	if len(f.members) >= maxCalls {
		value.FailLimit("templates extend each other more than %d levels deep", maxCalls)
	}
	f.members, st.out = append(f.members, parent), nil
}

func (st *state) placeBlock(s *syntax.Block) {
	f := st.inheritance
	st.at = s.At
	if f == nil || st.out == nil {
		return
	}
	visible := f.top
	if s.Scoped {
		visible = st.frame
	}
	f.runBlock(s.Name, 0, visible)
}

// runBlock runs the first definition of a block, from the member at index first on.
func (f *inheritance) runBlock(name string, first int, visible *frame) {
	for i := first; i < len(f.members); i++ {
		block := f.members[i].Blocks[name]
		if block == nil {
			continue
		}
		if block.Required {
			value.Fail("the block '%s' is required, and no template fills it", name)
		}
		closure{f.st, f.members[i], visible}.visit(func() {
			f.st.frame.names.Set("super", &blockCall{f, name, i + 1, visible})
			f.st.exec(block.Body)
		})
		return
	}
	value.Fail("there is no block '%s' to call", name)
}

func (f *inheritance) TypeName() string { return "TemplateReference" }

func (f *inheritance) Attr(name string) (any, bool) { return &blockCall{f, name, 0, f.top}, true }

// blockCall is self.name or super.
type blockCall struct {
	inheritance *inheritance
	name        string
	first       int
	visible     *frame
}

func (b *blockCall) Call(python.Engine, python.Args) any {
	return b.inheritance.st.captured(func() { b.inheritance.runBlock(b.name, b.first, b.visible) })
}
