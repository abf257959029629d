package playbook

import (
	"cmp"
	"errors"
	"fmt"

	"playhead/templating"
)

// Error is an error in a playbook's files.
type Error struct {
	Cause    templating.Error
	At       *Node // what was being loaded, for the chain of imports; may be nil
	NotFound bool  // a file, its tasks, a role or a vault's password is missing, as opposed to wrongly written
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return &e.Cause }

func errorAt(n *Node, pos templating.Pos, msg string) *Error {
	return &Error{Cause: templating.Error{Pos: pos, Msg: msg}, At: n}
}

func (e *Error) hint(text string) *Error {
	e.Cause.Hint = text
	return e
}

func (e *Error) suggest(word string, known []string) *Error {
	return e.hint(cmp.Or(templating.DidYouMean(word, known), e.Cause.Hint))
}

func (e *Error) missing() *Error {
	e.NotFound = true
	return e
}

// wrap places any error at a node, keeping a closer position if it has one.
func wrap(n *Node, pos templating.Pos, err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	wrapped := errorAt(n, pos, err.Error())
	if placed, ok := errors.AsType[*templating.Error](err); ok {
		wrapped.Cause = *placed
		if placed.Pos.File == "" {
			wrapped.Cause.Pos = pos
		}
	}
	return wrapped
}

// Step is one link in the chain of includes that leads to a node.
type Step struct {
	What string
	Pos  templating.Pos
}

// Chain lists the roles, imports and includes around a node, the innermost first.
func (n *Node) Chain() []Step {
	var steps []Step
	for at := range n.Lineage() {
		switch {
		case at.Kind == Included:
			steps = append(steps, Step{"included", at.Parent.Pos})
		case at.Kind == Import && at != n, at.Kind == Root && at != at.Play.Root:
			steps = append(steps, Step{"imported", at.Pos})
		case at.Kind == RoleUse && at.Parent.Kind != Included && at.Parent.Kind != Import:
			steps = append(steps, Step{fmt.Sprintf("role %s used", at.Role.Name), at.Pos})
		}
	}
	return steps
}
