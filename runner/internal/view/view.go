// Package view shows a host's variables to people: without effects, without secrets, and at a bounded size.
package view

import (
	"errors"
	"strings"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

// View is one host at one task, for looking at.
type View struct {
	Node   *playbook.Node // nil before the first play
	Scope  *vars.Scope
	Env    *templating.Env
	Hidden bool // the task has no_log
}

// Quiet gives an Env for evaluation that the playbook did not ask for: it runs nothing and says nothing.
func Quiet(env *templating.Env) *templating.Env {
	quiet := *env
	quiet.NoEffects = true
	quiet.Warn = nil
	quiet.OnPitfall = nil
	quiet.Memory = nil
	quiet.OnEnv = nil
	return &quiet
}

// Using gives a View whose evaluations add to other secrets than the run's. None of their values may reach a task.
func (v View) Using(secrets *emit.Secrets) View {
	env := *v.Env
	env.Vault = secrets.Vault()
	v.Env = &env
	return v
}

// Evaluate gives the value of an expression or a template that the operator typed. It runs lookups.
func (v View) Evaluate(source string) (any, error) {
	return v.evaluate(templating.Trust(source, templating.Pos{}))
}

func (v View) evaluate(text *templating.Text) (any, error) {
	source := text.String()
	if strings.HasPrefix(source, "{{") || strings.HasPrefix(source, "{%") {
		return v.Env.Render(text, v.Scope)
	}
	return v.Env.Eval(text, v.Scope)
}

// Variable gives a variable's value, secrets and all, without effects.
func (v View) Variable(name string) (any, error) {
	if !playbook.IsVariableName(name) {
		return nil, errors.New("not a variable's name")
	}
	v.Env = Quiet(v.Env)
	return v.Evaluate(name)
}

// Guarded is Evaluate without effects. If the expression reads a password or a no_log result, the value is a mask. So is
// a short value, if it reads one from a vault. A password inside the value is left to Brief and Entries.
func (v View) Guarded(source string) (any, error) {
	return v.GuardedText(templating.Trust(source, templating.Pos{}))
}

// GuardedText is Guarded for an expression that many hosts evaluate, and that is parsed only once.
func (v View) GuardedText(text *templating.Text) (any, error) {
	secret := vars.IsPassword(strings.TrimRight(text.String(), `'"]} `))
	readsShortSecret := false
	plain := v.Scope.Traced(nil)
	v.Scope = v.Scope.Traced(func(host *vars.Host, name string, _ bool) {
		secret = secret || vars.IsPassword(name) || host != nil && host.Hides(name) || v.Hidden && plain.IsLocal(name)
		readsShortSecret = readsShortSecret || v.Env.Vault.HidesKey(name)
	})
	v.Env = Quiet(v.Env)
	value, err := v.evaluate(text)
	if err == nil && (secret || readsShortSecret && templating.IsShort(value)) {
		return emit.Mask, nil
	}
	return value, err
}

// Hides reports whether a part of a variable's definition must not be shown.
func (v View) Hides(name string, d vars.Definition, part any) bool {
	isShortSecret := v.Env.Vault.HidesKey(name) && templating.IsShort(part)
	return isShortSecret || d.Hidden || vars.IsPassword(name) || v.Hidden && d.Level == vars.Local
}
