// Package syntax owns Jinja's grammar: it turns a template or an expression into a tree.
// A tree is never changed, so any number of goroutines may evaluate it.
package syntax

import (
	"slices"

	"playhead/templating/internal/value"
)

// Template is a parsed template, or a parsed expression.
type Template struct {
	Body         []Stmt
	ShellLengths []At // where ${# opens a comment
	Needs        []Need
	Expr         Expr // set instead of Body by ParseExpression
	Blocks       map[string]*Block
	Extends      bool
	Options      Options // what the files that it includes are read with
	HasTags      bool    // it has a header, a statement, an expression or a comment

	FinalNewlines int    // how many line breaks the source ends in
	FinalNewline  string // what they are written as; a header does not change that

	// SharesLiterals says that one list or dictionary which is written in the template may be reached in two ways.
	// Only then does it matter when such a value is copied.
	SharesLiterals bool

	text   *value.Text
	source string // the text, with every line break as \n
}

// Source returns the text as it was given.
func (t *Template) Source() string { return t.text.String() }

// Locate turns the offset of a node into a position in the file.
func (t *Template) Locate(offset int) value.Pos {
	return value.Locate(t.text, t.source[:min(offset, len(t.source))])
}

// Expr is an expression.
type Expr interface{ expr() }

// Need is a statement that Jinja has only with an extension.
type Need struct {
	At
	Tag, Extension string
}

// Stmt is a statement, or a piece of output.
type Stmt interface{ stmt() }

// At is the byte offset in the source at which a failure of a node is reported.
type At int

func (At) expr() {}
func (At) stmt() {}

// Args are the arguments of a call, filter or test.
type Args struct {
	Positional     []Expr
	Named          []Named
	Star, StarStar Expr
}

// Named is name=value. A macro's parameter without a default has no Value.
type Named struct {
	Name  string
	Value Expr
}

// The expressions.
type (
	Const struct {
		At
		Value    any
		Embedded *value.Text // for a string that is itself a template, which lookups render
		Authored bool        // it is a text, and no data was spliced into its source
	}
	Name struct {
		At
		Name string
		Key  any // Name, converted once
		// SetLater says that the template owns the name, so it never means the playbook's variable.
		SetLater bool
	}
	Attr struct {
		At
		Of   Expr
		Name string
		Key  any
	}
	Index struct {
		At
		Of, Key Expr
	}
	Slice struct {
		At
		Of, Start, Stop, Step Expr
	}
	List struct {
		At
		Items []Expr
		Tuple bool
	}
	Dict struct {
		At
		Keys, Values []Expr
	}
	Unary struct {
		At
		Op string
		Of Expr
	}
	Binary struct {
		At
		Op          string
		Left, Right Expr
	}
	// Compare is a chain such as a < b <= c.
	Compare struct {
		At
		Ops      []string
		Operands []Expr
	}
	Choice struct {
		At
		If, Then, Else Expr
	}
	Call struct {
		At
		Of   Expr
		Args Args
	}
	// Apply is a filter or a test. Of is nil where the input is a block's output.
	Apply struct {
		At
		Of   Expr
		Name string
		Args Args
		Test bool
	}
)

// The statements.
type (
	Literal struct {
		At
		Text any
	}
	Output struct {
		At
		Value Expr
	}
	If struct {
		At
		Test       Expr
		Then, Else []Stmt
	}
	For struct {
		At
		Target, In, Test Expr
		Body, Else       []Stmt
		Recursive        bool
	}
	Set struct {
		At
		Target, Value Expr
	}
	// Capture is a block whose output goes through Filters, and then into Target or, without one, out.
	Capture struct {
		At
		Target  Expr
		Filters []*Apply
		Body    []Stmt
	}
	With struct {
		At
		Sets []*Set
		Body []Stmt
	}
	Macro struct {
		At
		Name                    string
		Params                  []Named
		Body                    []Stmt
		Varargs, Kwargs, Caller bool // the body reads these names, so it accepts extra arguments
	}
	CallBlock struct {
		At
		Call   *Call
		Caller *Macro
	}
	Block struct {
		At
		Name             string
		Body             []Stmt
		Scoped, Required bool
	}
	Extends struct {
		At
		File Expr
	}
	Include struct {
		At
		File              Expr
		Optional, Context bool
	}
	// Import binds the whole file to As, or else each of Names.
	Import struct {
		At
		File    Expr
		As      string
		Names   []Alias
		Context bool
	}
)

// Alias is one name of a from-import.
type Alias struct{ Name, As string }

// The statements of Jinja's extensions do and loopcontrols.
type (
	// Do evaluates an expression, and writes nothing.
	Do struct {
		At
		Value Expr
	}
	// Leave is break or continue.
	Leave struct {
		At
		Break bool
	}
)

// operands returns the expressions directly within e. Some may be nil.
func operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Attr:
		return []Expr{e.Of}
	case *Index:
		return []Expr{e.Of, e.Key}
	case *Slice:
		return []Expr{e.Of, e.Start, e.Stop, e.Step}
	case *List:
		return e.Items
	case *Dict:
		return slices.Concat(e.Keys, e.Values)
	case *Unary:
		return []Expr{e.Of}
	case *Binary:
		return []Expr{e.Left, e.Right}
	case *Compare:
		return e.Operands
	case *Choice:
		return []Expr{e.Then, e.If, e.Else}
	case *Call:
		return append([]Expr{e.Of}, e.Args.all()...)
	case *Apply:
		return append([]Expr{e.Of}, e.Args.all()...)
	}
	return nil
}

func (a Args) all() []Expr {
	list := slices.Clone(a.Positional)
	for _, named := range a.Named {
		list = append(list, named.Value)
	}
	return append(list, a.Star, a.StarStar)
}
