package syntax

import (
	"slices"
	"strings"

	"playhead/templating/internal/value"
)

// Reads returns the variable paths that t reads, such as result.rc, in order and without repeats.
// Names that t assigns itself are left out.
func Reads(t *Template) []string {
	r := reader{local: map[string]bool{"loop": true, "omit": true}}
	r.exprs(t.Expr)
	r.stmts(t.Body)
	return r.paths
}

type reader struct {
	paths []string
	local map[string]bool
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
	case *Attr:
		r.exprs(e.Of)
	case *Index:
		r.exprs(e.Of, e.Key)
	case *Slice:
		r.exprs(e.Of, e.Start, e.Stop, e.Step)
	case *List:
		r.exprs(e.Items...)
	case *Dict:
		r.exprs(slices.Concat(e.Keys, e.Values)...)
	case *Unary:
		r.exprs(e.Of)
	case *Binary:
		r.exprs(e.Left, e.Right)
	case *Compare:
		r.exprs(e.Operands...)
	case *Choice:
		r.exprs(e.Then, e.If, e.Else)
	case *Call:
		r.parts(e.Of) // a function or method is not a variable
		r.args(e.Args)
	case *Apply:
		r.exprs(e.Of)
		r.args(e.Args)
	}
}

func (r *reader) args(args Args) {
	r.exprs(args.Positional...)
	for _, named := range args.Named {
		r.exprs(named.Value)
	}
	r.exprs(args.Star, args.StarStar)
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
		case *If:
			r.exprs(s.Test)
			r.stmts(slices.Concat(s.Then, s.Else))
		case *For:
			r.exprs(s.In)
			r.assign(s.Target)
			r.exprs(s.Test)
			r.stmts(slices.Concat(s.Body, s.Else))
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
