package value

import (
	"cmp"
	"fmt"
	"slices"
)

// Undefined stands for what a template asked for and did not find. It can be passed
// on, tested and defaulted; any other use fails. Its message is built only then.
//
// With Err set, it stands for a value that could not be worked out. That can be passed on too, so an error
// in a value that is never used fails nothing, but it cannot be tested or defaulted.
type Undefined struct {
	Key       any    // the variable, attribute or index
	Container any    // where Key was looked for, unless it is a variable
	Variable  bool   // Key is a variable, and Container the view of its Scope
	Reason    string // replaces the message that Key would give
	Blank     bool   // from an inline if without else: prints as nothing
	Err       error  // why the value could not be worked out
	Sealed    Sealed // the vault value, if Err is the failure to decrypt it
	Place     Place
}

// Place locates something in a template. The position is worked out only when an error needs it.
type Place struct {
	In     interface{ Locate(offset int) Pos }
	Offset int
}

// Pos returns the position, or none for the zero Place.
func (p Place) Pos() Pos {
	if p.In == nil {
		return Pos{}
	}
	return p.In.Locate(p.Offset)
}

// Raise fails because u was used.
func (u *Undefined) Raise() {
	Check(u.Err)
	panic(&Error{undefined: u})
}

// UndefinedCause returns the undefined value whose use caused a failure, if one did.
func UndefinedCause(failure *Error) *Undefined { return failure.undefined }

// IsUndefined is Jinja's test of that name.
func IsUndefined(v any) bool {
	u, ok := v.(*Undefined)
	if ok {
		Check(u.Err)
	}
	return ok
}

// IsBlank reports whether v comes from an inline if that was false and has no else.
func IsBlank(v any) bool {
	u, ok := v.(*Undefined)
	return ok && u.Blank
}

func (u *Undefined) typeName() string {
	switch {
	case u.Blank:
		return "Undefined"
	case u.Sealed != nil:
		return "VaultExceptionMarker"
	case u.Err != nil:
		return "CapturedExceptionMarker"
	}
	return "UndefinedMarker"
}

// Explain words a failure that an undefined value caused, and returns it. Only if asked does it look for a similar name.
func Explain(failure *Error, suggest bool) *Error {
	if failure.undefined != nil {
		failure.undefined.explain(failure, suggest)
	}
	return failure
}

func (u *Undefined) explain(e *Error, suggest bool) {
	if at := u.Place.Pos(); at != (Pos{}) {
		e.Pos = at
	}
	name := ""
	if u.Key != nil {
		name = PrintSafely(Str, u.Key)
	}
	e.Missing = &Missing{Name: name, Path: []string{name}}
	switch {
	case u.Reason != "":
		e.Msg = u.Reason
	case u.Variable:
		e.Msg = fmt.Sprintf("'%s' is undefined", name)
	default:
		e.Msg = fmt.Sprintf("object of type '%s' has no attribute %s", TypeName(u.Container), PrintSafely(Repr, u.Key))
	}
	dict, ok := u.Container.(*Dict)
	if !ok {
		return
	}
	if dict.view != nil && !u.Variable && u.Reason == "" {
		if worded, ok := dict.view.source.(interface{ Lacks(name string) string }); ok {
			e.Msg = cmp.Or(worded.Lacks(name), e.Msg)
		}
	}
	if suggest {
		e.Hint = DidYouMean(name, keyNames(dict))
	}
	path := []string{name}
	for ; dict != nil && dict.view != nil; dict = dict.view.parent {
		if owner := dict.view.source; owner != nil {
			slices.Reverse(path)
			e.Missing.Owner = withoutOverlays(owner)
			e.Missing.Path = path
			return
		}
		path = append(path, PrintSafely(Str, dict.view.key))
	}
}

func keyNames(d *Dict) []string {
	names := NamesOf(d)
	if names == nil {
		for _, key := range d.Keys() {
			names = append(names, Str(key))
		}
	}
	return names
}
