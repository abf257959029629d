package syntax

// Jinja decides what a name means when it compiles a template. If the first thing that a body does with a name is
// to set it, the name belongs to the template in all of that body. A loop or a macro that reads it before it is
// set then finds it undefined, even if the playbook has a variable of that name.

// scope holds the names that one body mentions, outside the bodies within it.
type scope struct {
	parent *scope
	owned  map[string]bool // true where the first mention sets the name, outside any if
	inner  []func()        // visits the bodies within, once every name here is known
	ifs    int             // how many ifs surround the statement being visited
}

// markNamesSetLater sets SetLater throughout a body. The expressions are evaluated in its scope too.
func markNamesSetLater(body []Stmt, parent *scope, expressions ...Expr) {
	s := &scope{parent: parent, owned: map[string]bool{}}
	s.read(expressions...)
	s.statements(body)
	for _, visit := range s.inner {
		visit()
	}
}

// mention records a name if it is new, and reports whether the template owns it.
func (s *scope) mention(name string, sets bool) bool {
	for outer := s; outer != nil; outer = outer.parent {
		if owned, known := outer.owned[name]; known {
			return owned
		}
	}
	s.owned[name] = sets && s.ifs == 0
	return s.owned[name]
}

func (s *scope) read(expressions ...Expr) {
	// A long chain such as a + b + c is a deep tree, so this does not recurse.
	for len(expressions) > 0 {
		e := expressions[0]
		if name, ok := e.(*Name); ok {
			name.SetLater = s.mention(name.Name, false)
		}
		expressions = append(expressions[1:], operands(e)...)
	}
}

func (s *scope) set(target Expr) {
	switch target := target.(type) {
	case *Name:
		s.mention(target.Name, true)
	case *List:
		for _, item := range target.Items {
			s.set(item)
		}
	default:
		s.read(target)
	}
}

// enclose notes a body within this one. It may start with names of its own, such as a loop's variable.
func (s *scope) enclose(targets []Expr, body []Stmt, expressions ...Expr) {
	s.inner = append(s.inner, func() {
		parameters := &scope{parent: s, owned: map[string]bool{}}
		for _, target := range targets {
			parameters.set(target)
		}
		markNamesSetLater(body, parameters, expressions...)
	})
}

func (s *scope) encloseMacro(m *Macro) {
	var names, defaults []Expr
	for _, param := range m.Params {
		names = append(names, &Name{Name: param.Name})
		defaults = append(defaults, param.Value)
	}
	s.enclose(names, m.Body, defaults...)
}

func (s *scope) statements(body []Stmt) {
	for _, statement := range body {
		s.statement(statement)
	}
}

func (s *scope) statement(statement Stmt) {
	switch n := statement.(type) {
	case *Output:
		s.read(n.Value)
	case *Do:
		s.read(n.Value)
	case *If:
		s.read(n.Test)
		s.ifs++
		s.statements(n.Then)
		s.statements(n.Else)
		s.ifs--
	case *For:
		s.read(n.In)
		s.enclose([]Expr{n.Target}, nil, n.Test)
		s.enclose([]Expr{n.Target}, n.Body)
		s.enclose(nil, n.Else)
	case *Set:
		s.read(n.Value)
		s.set(n.Target)
	case *Capture:
		for _, filter := range n.Filters {
			s.read(filter)
		}
		s.set(n.Target)
		s.enclose(nil, n.Body)
	case *With:
		var targets []Expr
		for _, set := range n.Sets {
			s.read(set.Value)
			targets = append(targets, set.Target)
		}
		s.enclose(targets, n.Body)
	case *Macro:
		s.mention(n.Name, true)
		s.encloseMacro(n)
	case *CallBlock:
		s.read(n.Call)
		s.encloseMacro(n.Caller)
	case *Block:
		markNamesSetLater(n.Body, nil) // a block is compiled apart from the body around it
	case *Extends:
		s.read(n.File)
	case *Include:
		s.read(n.File)
	case *Import:
		s.read(n.File)
		s.mention(n.As, true)
		for _, alias := range n.Names {
			s.mention(alias.As, true)
		}
	}
}
