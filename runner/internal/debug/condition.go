package debug

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"playhead/runner/internal/view"
	"playhead/runner/lib/lists"
	"playhead/templating"
)

// Subject is what a condition can ask about.
type Subject struct {
	Host      string         `expr:"host"`
	Delegate  string         `expr:"delegate"`
	Delegated bool           `expr:"delegated"`
	Task      string         `expr:"task"`
	Module    string         `expr:"module"`
	Role      string         `expr:"role"`
	Play      string         `expr:"play"`
	Tags      []string       `expr:"tags"`
	Groups    []string       `expr:"groups"`
	Item      any            `expr:"item"`
	Status    string         `expr:"status"`
	Duration  float64        `expr:"duration"` // seconds
	Result    map[string]any `expr:"result"`
	Args      map[string]any `expr:"args"`
	Vars      map[string]any `expr:"vars"`
	Facts     map[string]any `expr:"facts"`
}

var (
	subjectNames = strings.Fields("host delegate delegated task module role play tags groups item status duration result args vars facts")
	statuses     = strings.Fields("ok changed skipped failed ignored rescued unreachable retrying waiting running")
)

// Condition is a compiled expr.
type Condition struct {
	program   *vm.Program
	names     []string // the subject's names that it reads, once for each use
	variables []string // the NAME of each vars.NAME
	host      string   // the one host for which it can hold, if it says so outright
}

// Compile checks a condition's names and types. An error shows the place with a caret.
func Compile(source string) (*Condition, error) {
	program, err := expr.Compile(source, expr.Env(Subject{}), expr.AsBool(), expr.DisableBuiltin("duration"))
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return nil, refusal(source, placed.From, placed.Message, advise(source, placed.Message))
	}
	if err != nil {
		return nil, refusal(source, 0, "a condition must be true or false: "+err.Error(), `compare it with something, as in host == "web1"`)
	}
	reader := &conditionReader{Condition: Condition{program: program}, source: source}
	node := program.Node()
	ast.Walk(&node, reader)
	reader.host = requiredHost(node)
	return &reader.Condition, reader.err
}

func requiredHost(node ast.Node) string {
	n, ok := node.(*ast.BinaryNode)
	if !ok {
		return ""
	}
	if name, ok := n.Right.(*ast.StringNode); ok && n.Operator == "==" && isName(n.Left, "host") {
		return name.Value
	}
	if n.Operator == "&&" || n.Operator == "and" {
		return cmp.Or(requiredHost(n.Left), requiredHost(n.Right))
	}
	return ""
}

func refusal(source string, column int, message, hint string) error {
	return &templating.Error{Msg: fmt.Sprintf("%s\n  %s\n  %s^", message, source, strings.Repeat(" ", column)), Hint: hint}
}

func advise(source, message string) string {
	if name, ok := strings.CutPrefix(message, "unknown name "); ok {
		if near := templating.Suggest(name, subjectNames); near != "" {
			return "did you mean '" + near + "'?"
		}
		return fmt.Sprintf(`text needs quotes, as in "%s"; a variable is vars.%s; the names are %s`, name, name, strings.Join(subjectNames, ", "))
	}
	if strings.Contains(source, " = ") {
		return "did you mean '=='?"
	}
	if strings.Contains(message, "mismatched types") {
		return "host, delegate, task, module, role, play and status are text; duration is a number of seconds; tags and groups are lists"
	}
	return `conditions are written in expr, as in: host == "web1" && result.rc != 0`
}

// conditionReader notes what a condition reads, and catches a status that can never occur.
type conditionReader struct {
	Condition
	source string
	err    error
}

func (s *conditionReader) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		s.names = append(s.names, n.Value)
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok && isName(n.Node, "vars") {
			s.variables = append(s.variables, name.Value)
		}
	case *ast.BinaryNode:
		status, ok := n.Right.(*ast.StringNode)
		if ok && isName(n.Left, "status") && (n.Operator == "==" || n.Operator == "!=") && !slices.Contains(statuses, status.Value) {
			hint := "a status is one of " + strings.Join(statuses, ", ")
			if near := templating.Suggest(status.Value, statuses); near != "" {
				hint = `did you mean "` + near + `"?`
			}
			s.err = refusal(s.source, status.Location().From, `"`+status.Value+`" is not a status`, hint)
		}
	}
}

func isName(node ast.Node, name string) bool {
	id, ok := node.(*ast.IdentifierNode)
	return ok && id.Value == name
}

// Reads reports whether the condition uses any of these names.
func (c *Condition) Reads(names ...string) bool {
	return c != nil && slices.ContainsFunc(c.names, func(name string) bool { return slices.Contains(names, name) })
}

// Holds evaluates the condition.
func (c *Condition) Holds(subject *Subject) (bool, error) {
	v, err := expr.Run(c.program, subject)
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return false, errors.New(placed.Message)
	}
	holds, _ := v.(bool)
	return holds, err
}

// fill renders the variables that the condition reads, and no others unless it uses vars as a whole.
func (c *Condition) fill(subject *Subject, at view.View) {
	if c.Reads("facts") {
		subject.Facts = PlainMap(at.Scope.Host().Facts())
	}
	uses := len(lists.Filter(c.names, func(name string) bool { return name == "vars" }))
	names := c.variables
	if uses > len(names) {
		names = at.Scope.Names()
	}
	subject.Vars = map[string]any{}
	for _, name := range names {
		if v, err := at.Variable(name); err == nil {
			subject.Vars[name] = Plain(v)
		}
	}
}

// Plain converts a rendered playbook value to the types that expr works with.
func Plain(v any) any {
	switch v := v.(type) {
	case *templating.Text:
		return v.String()
	case *templating.Dict:
		return PlainMap(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Plain(item)
		}
		return list
	}
	return v
}

// PlainMap is Plain for a dictionary.
func PlainMap(d *templating.Dict) map[string]any {
	plain := make(map[string]any, d.Len())
	for key, value := range d.All() {
		plain[templating.Str(key)] = Plain(value)
	}
	return plain
}
