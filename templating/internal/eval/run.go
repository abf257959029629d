// Package eval runs templates: it evaluates Jinja's trees against lazy variables, and
// turns what they give into plain values.
package eval

import (
	"cmp"
	"errors"
	"slices"

	"playhead/runner/lib/bounded"
	"playhead/runner/lib/pyregexp"
	"playhead/templating/internal/lookup"
	"playhead/templating/internal/python"
	"playhead/templating/internal/syntax"
	"playhead/templating/internal/value"
)

const (
	// maxCalls bounds how deeply variables, macros, includes and recursive loops call each other.
	maxCalls = 500
	// maxNesting bounds the expressions and statements being evaluated, through all those calls.
	maxNesting = 20_000
	// maxSteps bounds the loop passes, calls and values of one rendering.
	maxSteps = 20_000_000
	// stepsPerCheck is how many steps may pass before a stop is noticed.
	stepsPerCheck = 16
)

// run is one rendering, with every variable and file that it reaches. One goroutine owns it.
type run struct {
	env       *Env
	steps     int
	checkedAt int // the value of steps when the context was last checked
	// joining is set while a value is turned into one piece of a text. Ansible then prints a named tuple as a tuple, and a range as it is.
	joining bool
	depth
}

type depth struct{ calls, nesting int }

func (r *run) countSteps(steps int) {
	r.steps += steps
	if r.steps-r.checkedAt < stepsPerCheck {
		return
	}
	r.checkedAt = r.steps
	r.checkCanceled()
	if r.steps > maxSteps {
		value.FailLimit("the template took more than %d steps", maxSteps)
	}
}

func (r *run) checkCanceled() {
	if err := r.env.Stopping().Err(); err != nil {
		value.Fail("the template was stopped: %w", err)
	}
}

// enterCall counts one more level of calls; the caller undoes it when it returns.
func (r *run) enterCall() {
	r.countSteps(10)
	r.calls++
	if r.calls > maxCalls {
		const hint = "look for a variable, macro or include that is defined in terms of itself"
		panic(value.Limitf("templates call each other more than %d levels deep", maxCalls).WithHint(hint))
	}
}

func (r *run) warn(at value.Pos, msg string) {
	if r.env.Warn != nil {
		r.env.Warn(at, r.env.Vault.Mask(msg))
	}
}

type parse struct {
	template *syntax.Template
	err      error
}

func parsedTemplate(t *value.Text) (*syntax.Template, error) {
	cached, ok := value.TemplateCache(t).Load().(*parse)
	if !ok {
		cached = new(parse)
		cached.template, cached.err = syntax.Parse(t, syntax.Options{TrimBlocks: true, RawStrings: true})
		value.TemplateCache(t).Store(cached)
	}
	return cached.template, cached.err
}

// Expand implements value.Expander.
func (r *run) Expand(t *value.Text, s value.Scope) any {
	parsed, err := parsedTemplate(t)
	if err != nil {
		return &value.Undefined{Err: err}
	}
	result := r.execute(parsed, s, nil)
	r.trackVaultedTemplate(t, result)
	if parsed.SharesLiterals { // what a variable holds is no literal to the template that reads it
		return value.CopyLiterals(result)
	}
	return result
}

// execute runs a template or an expression. The result may still be lazy, or undefined.
func (r *run) execute(t *syntax.Template, s value.Scope, directories []string) (result any) {
	st := &state{run: r, scope: s, vars: value.ViewScope(s, r), template: t, directories: directories}
	st.frame, st.out = &st.top, &st.topOutput
	defer st.deferFailure(&result, r.depth)
	r.enterCall()
	if t.Expr != nil {
		return st.eval(t.Expr)
	}
	st.runTemplate(t)
	return withNewlines(st.topOutput.result(), t)
}

// deferFailure must itself be deferred. It makes a failure the result, so that the failure counts only where that
// result is used. It also goes back to the depth outer.
func (st *state) deferFailure(result *any, outer depth) {
	st.depth = outer
	failure := value.Failure(recover())
	if failure == nil {
		return
	}
	if u := value.UndefinedCause(failure); u != nil {
		*result = st.withPosition(u)
		return
	}
	if failure.Pos == (value.Pos{}) {
		failure.Pos = st.place().Pos()
	}
	if st.cannotDefer(failure) {
		panic(failure)
	}
	*result = &value.Undefined{Err: failure}
}

// cannotDefer reports whether a failure says nothing about what Ansible would give. If the template went on,
// its result could be wrong without any error.
func (r *run) cannotDefer(failure error) bool {
	own := []error{value.ErrLimit, bounded.ErrTooLarge, pyregexp.ErrTimeout, lookup.ErrEffect, ErrAbsent}
	return slices.ContainsFunc(own, func(cause error) bool { return errors.Is(failure, cause) }) || r.env.Stopping().Err() != nil
}

// withNewlines gives text back the final line breaks of its source, which Jinja removes.
func withNewlines(result any, t *syntax.Template) any {
	text, ok := value.AsString(result)
	if !ok || t.FinalNewlines == 0 {
		return result
	}
	return text + python.Repeat(t.FinalNewline, t.FinalNewlines-syntax.CountFinalNewlines(text))
}

// runSafely runs one exported operation. It turns a failure into an error that has a place and holds no secret.
func runSafely[T any](e *Env, about any, s value.Scope, operation func(*run, value.Scope) T) (result T, err error) {
	defer value.OnFailure(func(failure *value.Error) {
		failure = value.Explain(failure, !e.Terse)
		if text, ok := about.(*value.Text); ok {
			failure.Pos = cmp.Or(failure.Pos, text.Pos())
		}
		failure.Msg = e.Vault.Mask(failure.Msg)
		failure.Hint = e.Vault.Mask(failure.Hint)
		err = failure
	})
	if s == nil {
		s = &value.Overlay{}
	}
	return operation(&run{env: e}, s), nil
}
