package playbook

import "playhead/templating"

// RegisteredName is the variable that receives the node's whole result, or "".
func (n *Node) RegisteredName() string {
	if s := n.Get(Register); s != nil && n.RegisteredExpressions() == nil {
		return templating.Str(s.Value)
	}
	return ""
}

// RegisteredExpressions is a register that maps names to expressions, or nil.
func (n *Node) RegisteredExpressions() *templating.Dict {
	if s := n.Get(Register); s != nil {
		expressions, _ := s.Value.(*templating.Dict)
		return expressions
	}
	return nil
}

// Registers lists the variables that the node's register sets, in either form.
func (n *Node) Registers() []string {
	if name := n.RegisteredName(); name != "" {
		return []string{name}
	}
	expressions := n.RegisteredExpressions()
	if expressions == nil { // as for most tasks, which the loop would cost an allocation
		return nil
	}
	var names []string
	for key := range expressions.All() {
		names = append(names, templating.Str(key))
	}
	return names
}

func checkRegister(n *Node, s Setting) error {
	expressions, isMapping := s.Value.(*templating.Dict)
	if !isMapping && s.Value != nil {
		return checkRegisteredName(n, s.Pos, s.Value)
	}
	for name, expression := range expressions.All() {
		pos := expressions.KeyPos(name)
		if err := checkRegisteredName(n, pos, name); err != nil {
			return err
		}
		if _, isText := expression.(*templating.Text); !isText {
			return errorAt(n, pos, "register needs an expression for '"+templating.Str(name)+"', not a "+templating.TypeName(expression)).
				hint("write one without braces, such as _task.result.stdout; put it in quotes if YAML reads it as something else")
		}
	}
	return nil
}

func checkRegisteredName(n *Node, pos templating.Pos, written any) error {
	switch name := templating.Str(written); {
	case name == "_task":
		return errorAt(n, pos, "'_task' is the task's own result, and cannot be registered").hint("choose another name")
	case !IsVariableName(name):
		return errorAt(n, pos, "'"+name+"' cannot be a variable's name").hint("use letters, digits and underscores, and do not start with a digit")
	}
	return nil
}
