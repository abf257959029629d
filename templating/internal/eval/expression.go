package eval

import (
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

// state is one template being executed.
type state struct {
	*run
	scope       value.Scope
	vars        *value.Dict // the view of scope, which holds what has been rendered so far
	directories []string    // where includes are looked for
	template    *syntax.Template
	at          syntax.At
	frame       *frame
	out         *output // nil while output is discarded
	inheritance *inheritance
	loopControl *syntax.Leave // the break or continue that is being obeyed
	inLookup    bool          // the arguments of a lookup are being evaluated

	lastFilter struct {
		name    string
		builtin *python.Builtin
	}

	top       frame
	topOutput output
}

// frame holds the names that a template has set in one block.
type frame struct {
	names          value.Dict
	parent         *frame
	withoutContext bool // from here inwards the playbook's variables are hidden
}

func (st *state) place() value.Place {
	if st.template == nil {
		return value.Place{}
	}
	return value.Place{In: st.template, Offset: int(st.at)}
}

// withPosition records where an undefined value first appeared.
func (st *state) withPosition(v any) any {
	if u, ok := v.(*value.Undefined); ok && u.Place.In == nil {
		u.Place = st.place()
	}
	return v
}

func (st *state) name(e *syntax.Name) any {
	vars := st.vars
	for f := st.frame; f != nil; f = f.parent {
		if v, ok := f.names.Get(e.Key); ok {
			return v
		}
		if f.withoutContext {
			vars = nil
		}
	}
	st.at = e.At
	if e.SetLater {
		return st.withPosition(&value.Undefined{
			Key: e.Key, Variable: true, Reason: "'" + e.Name + "' is undefined here, because the template sets that name further down",
		})
	}
	if v, ok := vars.Get(e.Key); ok {
		return v
	}
	if e.Name == "vars" {
		return st.vars
	}
	if v, ok := globals[e.Name]; ok {
		return v
	}
	return st.withPosition(&value.Undefined{Key: e.Key, Container: vars, Variable: true})
}

func (st *state) eval(e syntax.Expr) any {
	st.nest()
	v := st.evalNode(e)
	st.nesting--
	if items, ok := v.([]any); ok {
		return value.NewList(items)
	}
	if tuple, ok := v.(value.Tuple); ok && st.template.SharesLiterals {
		switch e.(type) {
		case *syntax.List, *syntax.Slice, *syntax.Binary:
			return value.NewLiteralTuple(tuple)
		}
	}
	return v
}

// hostVariable is a fast path for hostvars[name].key that builds no view of the host's variables.
// If it reports false, the caller evaluates the expression in the usual way.
func (st *state) hostVariable(of syntax.Expr, key any) (any, bool) {
	index, ok := of.(*syntax.Index)
	if !ok {
		return nil, false
	}
	table, isName := index.Of.(*syntax.Name)
	host, bothNames := index.Key.(*syntax.Name)
	if !isName || !bothNames || table.Name != "hostvars" {
		return nil, false
	}
	hosts, _ := st.name(table).(*value.Dict)
	return value.Peek(hosts, st.name(host), key)
}

func (st *state) nest() {
	st.nesting++
	if st.nesting > maxNesting {
		value.FailLimit("expressions and statements nest more than %d levels deep", maxNesting)
	}
}

func (st *state) evalNode(e syntax.Expr) any {
	switch e := e.(type) {
	case nil:
		return nil
	case *syntax.Const:
		if e.Embedded != nil && st.inLookup {
			st.at = e.At
			st.checkEmbedded()
			st.Warn("{{ }} inside a lookup's argument is an older form: join texts with ~ instead")
			return st.Expand(e.Embedded, st.scope)
		}
		if e.Authored && st.inLookup { // some lookups take an expression
			return value.Trust(e.Value.(string), st.place().Pos())
		}
		return e.Value
	case *syntax.Name:
		return st.name(e)
	case *syntax.Attr:
		if v, ok := st.hostVariable(e.Of, e.Key); ok && !python.IsDictMethod(value.Str(e.Key)) {
			return v
		}
		return st.attr(e)
	case *syntax.Index:
		if key, ok := e.Key.(*syntax.Const); ok {
			if v, ok := st.hostVariable(e.Of, key.Value); ok {
				return v
			}
		}
		of, key := st.eval(e.Of), st.eval(e.Key)
		st.at = e.At
		return st.withPosition(python.Subscript(of, key))
	case *syntax.Slice:
		of := st.eval(e.Of)
		start := st.eval(e.Start)
		stop := st.eval(e.Stop)
		step := st.eval(e.Step)
		st.at = e.At
		if _, undefined := of.(*value.Undefined); undefined {
			return of
		}
		return st.trackSecrets(python.Slice(of, start, stop, step), of, python.Args{})
	case *syntax.List:
		if e.Tuple {
			return value.Tuple(st.evalAll(e.Items))
		}
		if st.template.SharesLiterals {
			return value.NewLiteralList(st.evalAll(e.Items))
		}
		return value.NewCopiedList(st.evalAll(e.Items))
	case *syntax.Dict:
		return st.dict(e)
	case *syntax.Unary:
		of := st.eval(e.Of)
		st.at = e.At
		if e.Op == "not" {
			return !value.Truth(of)
		}
		return python.Sign(e.Op, of)
	case *syntax.Binary:
		return st.binary(e)
	case *syntax.Compare:
		return st.compare(e)
	case *syntax.Choice:
		return st.choose(e)
	case *syntax.Call:
		return st.call(e, nil)
	case *syntax.Apply:
		return st.apply(e, st.eval(e.Of))
	}
	panic(value.Errorf("cannot evaluate a %T", e))
}

func (st *state) dict(e *syntax.Dict) *value.Dict {
	var dict *value.Dict
	if st.template.SharesLiterals {
		dict = value.NewLiteralDict(len(e.Keys))
	} else {
		dict = value.NewDictAt(value.Pos{}, len(e.Keys))
	}
	for i, key := range e.Keys {
		dict.Set(python.Key(st.eval(key)), st.eval(e.Values[i]))
	}
	return dict
}

func (st *state) evalAll(list []syntax.Expr) []any { return value.Map(list, st.eval) }

// attr prefers an attribute to a key, as Jinja does: d.items is the method even if d has such a key.
func (st *state) attr(e *syntax.Attr) any {
	of := st.eval(e.Of)
	st.at = e.At
	if v, ok := python.Attr(of, e.Name); ok {
		return st.withPosition(v)
	}
	return st.withPosition(python.Subscript(of, e.Key))
}

func (st *state) binary(e *syntax.Binary) any {
	left := st.eval(e.Left)
	if e.Op == "and" || e.Op == "or" {
		if value.Truth(left) == (e.Op == "or") {
			return left
		}
		return st.eval(e.Right)
	}
	right := st.eval(e.Right)
	st.at = e.At
	var result any
	if e.Op == "~" {
		st.expectText(e.Left, left)
		st.expectText(e.Right, right)
		result = python.Concat(value.Str(left), value.Str(right))
	} else {
		result = python.Binary(e.Op, left, right)
	}
	if st.template.SharesLiterals && e.Op == "+" && value.SumIsLiteral(left, right) {
		result = value.NewLiteralList(value.Items(result))
	}
	if escapesText(left) || escapesText(right) {
		st.trackSecrets(result, left, python.Args{Positional: []any{right}})
	}
	return st.countSize(result)
}

// escapesText reports whether an operator with this operand may spell a secret in another way.
func escapesText(operand any) bool {
	switch operand.(type) {
	case value.Markup, value.Bytes:
		return true
	}
	return false
}

// countSize charges for a large new value, so that a loop cannot build such values without end.
func (r *run) countSize(v any) any {
	switch v := v.(type) {
	case string:
		r.countSteps(len(v) >> 10)
	case []any:
		r.countSteps(len(v) >> 6)
	case *value.List:
		r.countSteps(v.Len() >> 6)
	}
	return v
}

func (st *state) compare(e *syntax.Compare) bool {
	left := st.eval(e.Operands[0])
	for i, op := range e.Ops {
		right := st.eval(e.Operands[i+1])
		st.at = e.At
		if !python.EvalComparison(op, left, right) {
			return false
		}
		left = right
	}
	return true
}

func (st *state) choose(e *syntax.Choice) any {
	if value.Truth(st.eval(e.If)) {
		return st.eval(e.Then)
	}
	if e.Else != nil {
		return st.eval(e.Else)
	}
	st.at = e.At
	return st.withPosition(&value.Undefined{Blank: true, Reason: "the inline if was false, and has no else"})
}
