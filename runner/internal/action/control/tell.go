package control

import (
	"context"
	"errors"
	"fmt"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

type debugOptions struct {
	Msg       any `opt:"msg" excludes:"var" help:"What to print. The default is a greeting."`
	Var       any `opt:"var" help:"An expression, without braces."`
	Verbosity int `opt:"verbosity" default:"0" help:"Skip the task below this many -v."`
}

func debug(_ context.Context, c *Call, o *debugOptions) (Outcome, error) {
	if o.Verbosity > c.Verbosity {
		return Outcome{Result: templating.DictOf("skipped_reason", "Verbosity threshold not met.", "skipped", true)}, nil
	}
	if o.Var == nil {
		msg, given := c.Args.Get("msg")
		if !given {
			msg = "Hello world!"
		}
		return Outcome{Result: templating.DictOf("msg", msg), Show: true}, nil
	}
	expr, isText := o.Var.(*templating.Text)
	if _, isData := o.Var.(string); !isText && !isData {
		return Outcome{}, fmt.Errorf("var takes one expression, not a %s; to print several values use msg", templating.TypeName(o.Var))
	}
	value, err := c.Env.Eval(o.Var, c.Scope)
	if err != nil && !isText {
		return Outcome{}, err
	}
	name, spliceErr := c.Env.Splice(expr, c.Scope)
	if spliceErr != nil {
		return Outcome{}, spliceErr
	}
	if err != nil {
		value, err = (&partialEval{Call: c, pos: expr.Pos()}).value(name, 0)
	}
	if value == templating.Omit {
		value = "<<Omit>>"
	}
	return Outcome{Result: templating.DictOf(name, value, "failed", false), Show: true}, err
}

// partialEval evaluates an expression part by part, with a marker in place of each part that is undefined.
type partialEval struct {
	*Call
	pos      templating.Pos
	problems int
}

func (s *partialEval) eval(expr string) (any, error) {
	return s.Env.Eval(templating.Trust(expr, s.pos), s.Scope)
}

func (s *partialEval) value(expr string, depth int) (any, error) {
	v, err := s.eval(expr)
	missing, ok := errors.AsType[*templating.Error](err)
	if !ok || missing.Missing == nil {
		return v, err
	}
	const deepest = 6
	// Members are named by their number, so that no key is ever read as code.
	if keys, err := s.eval("(" + expr + ").keys() | list"); err == nil && depth < deepest {
		dict := templating.NewDict()
		for i, key := range playbook.List(keys) {
			if v, err = s.value(fmt.Sprintf("(%s)[((%[1]s).keys() | list)[%d]]", expr, i), depth+1); err != nil {
				return nil, err
			}
			dict.Set(key, v)
		}
		return dict, nil
	}
	if length, err := s.eval("(" + expr + ") | length"); err == nil && depth < deepest {
		list := make([]any, length.(int))
		for i := range list {
			if list[i], err = s.value(fmt.Sprintf("(%s)[%d]", expr, i), depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	s.problems++
	return Marker(s.problems, missing), nil
}

// Marker stands where a value could not be worked out, in text that is shown all the same.
func Marker(number int, cause *templating.Error) string {
	return fmt.Sprintf("<< error %d - %s >>", number, cause.Msg)
}

type assertOptions struct {
	That       any  `opt:"that,required" help:"A condition, or a list of them."`
	FailMsg    any  `opt:"fail_msg|msg" help:"The message if one is false."`
	SuccessMsg any  `opt:"success_msg" help:"The message if all are true."`
	Quiet      bool `opt:"quiet" default:"false" help:"Do not print the result."`
}

func assert(_ context.Context, c *Call, o *assertOptions) (Outcome, error) {
	conditions := playbook.List(o.That)
	if text, ok := o.That.(*templating.Text); ok && text.IsTemplate() {
		if list, err := c.Env.Render(text, c.Scope); err == nil && templating.TypeName(list) == "list" {
			conditions = playbook.List(list)
		}
	}
	for _, condition := range conditions {
		holds, err := c.Env.Condition(condition, c.Scope)
		if err != nil {
			return Outcome{}, err
		}
		if !holds {
			result := templating.DictOf("failed", true, "evaluated_to", false, "assertion", condition, "msg", or(o.FailMsg, "Assertion failed"))
			return Outcome{Result: result, Show: !o.Quiet}, nil
		}
	}
	return Outcome{Result: templating.DictOf("changed", false, "msg", or(o.SuccessMsg, "All assertions passed")), Show: !o.Quiet}, nil
}

type failOptions struct {
	Msg any `opt:"msg" help:"Why the task fails."`
}

func fail(_ context.Context, _ *Call, o *failOptions) (Outcome, error) {
	return Outcome{Result: templating.DictOf("failed", true, "msg", or(o.Msg, "Failed as requested from task"))}, nil
}

func or(v, otherwise any) any {
	if v == nil {
		return otherwise
	}
	return v
}
