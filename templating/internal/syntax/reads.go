package syntax

import (
	"slices"
	"strings"

	"playhead/templating/internal/value"
)

// Reads returns the variable paths that t reads, such as result.rc, in order and without repeats.
// Names that t assigns itself are left out.
func Reads(t *Template) []string { return read(t).paths }

// Use is a call of a filter, a test or a lookup by its name.
type Use struct {
	Kind, Name string // the kind is "filter", "test" or "lookup"
	Sure       bool   // no condition or loop stands before it
}

// Uses returns what t calls, outside macros.
func Uses(t *Template) []Use { return read(t).uses }

func read(t *Template) *reader {
	r := &reader{local: map[string]bool{"loop": true, "omit": true}}
	r.exprs(t.Expr)
	r.stmts(t.Body)
	return r
}

type reader struct {
	paths    []string
	local    map[string]bool
	uses     []Use
	branches int
}

// conditionally reads what a run of the template may skip.
func (r *reader) conditionally(body []Stmt, list ...Expr) {
	r.branches++
	r.exprs(list...)
	r.stmts(body)
	r.branches--
}

func (r *reader) lookup(e *Call) {
	function, _ := e.Of.(*Name)
	if function == nil || !slices.Contains([]string{"lookup", "query", "q"}, function.Name) || len(e.Args.Positional) == 0 {
		return
	}
	if name, ok := e.Args.Positional[0].(*Const); ok {
		r.uses = append(r.uses, Use{"lookup", value.Str(name.Value), r.branches == 0})
	}
}

// pathOf spells a chain of constant subscripts on a name.
func pathOf(e Expr) (path string, ok bool) {
	switch e := e.(type) {
	case *Name:
		return e.Name, true
	case *Attr:
		path, ok = pathOf(e.Of)
		return path + "." + e.Name, ok
	case *Index:
		key, ok := pathOf(e.Key)
		if constant, isConstant := e.Key.(*Const); isConstant {
			key, ok = value.Repr(constant.Value), true
		}
		if ok {
			path, ok = pathOf(e.Of)
			return path + "[" + key + "]", ok
		}
	}
	return "", false
}

func (r *reader) exprs(list ...Expr) {
	for _, e := range list {
		path, ok := pathOf(e)
		if !ok {
			r.parts(e)
		} else if root := path[:strings.IndexAny(path+".", ".[")]; !r.local[root] && !slices.Contains(r.paths, path) {
			r.paths = append(r.paths, path)
		}
	}
}

func (r *reader) parts(e Expr) {
	switch e := e.(type) {
	case *Binary:
		r.exprs(e.Left)
		if e.Op == "and" || e.Op == "or" {
			r.conditionally(nil, e.Right)
		} else {
			r.exprs(e.Right)
		}
	case *Choice:
		r.conditionally(nil, e.Then)
		r.exprs(e.If)
		r.conditionally(nil, e.Else)
	case *Call:
		r.parts(e.Of) // a function or method is not a variable
		r.exprs(e.Args.all()...)
		r.lookup(e)
	case *Apply:
		r.exprs(operands(e)...)
		kind := "filter"
		if e.Test {
			kind = "test"
		}
		r.uses = append(r.uses, Use{kind, e.Name, r.branches == 0})
	default:
		r.exprs(operands(e)...)
	}
}

func (r *reader) assign(target Expr) {
	switch target := target.(type) {
	case *Name:
		r.local[target.Name] = true
	case *List:
		for _, item := range target.Items {
			r.assign(item)
		}
	}
}

func (r *reader) stmts(body []Stmt) {
	for _, s := range body {
		switch s := s.(type) {
		case *Output:
			r.exprs(s.Value)
		case *Do:
			r.exprs(s.Value)
		case *If:
			r.exprs(s.Test)
			r.conditionally(slices.Concat(s.Then, s.Else))
		case *For:
			r.exprs(s.In)
			r.assign(s.Target)
			r.conditionally(slices.Concat(s.Body, s.Else), s.Test)
		case *Set:
			r.exprs(s.Value)
			r.assign(s.Target)
		case *Capture:
			r.stmts(s.Body)
			r.assign(s.Target)
		case *With:
			for _, set := range s.Sets {
				r.stmts([]Stmt{set})
			}
			r.stmts(s.Body)
		case *Block:
			r.stmts(s.Body)
		}
	}
}
