package value

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Pos is a place in a file. Lines and columns count from 1; 0 means unknown.
type Pos struct {
	File      string
	Line, Col int
}

// String gives file:line:col, without the parts that are unknown.
func (p Pos) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
		if p.Col > 0 {
			text += ":" + strconv.Itoa(p.Col)
		}
	}
	return strings.TrimPrefix(text, ":")
}

// Error is a failure with its place and, where there is one, a way out.
type Error struct {
	Pos       Pos
	Msg, Hint string
	Missing   *Missing // set when the cause is something undefined

	cause     error
	undefined *Undefined
}

// Missing says what was undefined, and where it was looked for.
type Missing struct {
	Name  string
	Owner Scope    // the last Scope passed through
	Path  []string // the keys from Owner, ending in Name
}

func (e *Error) Error() string {
	if e.Pos == (Pos{}) {
		return e.Msg
	}
	return e.Pos.String() + ": " + e.Msg
}

func (e *Error) Unwrap() error { return e.cause }

// Errorf makes an Error that has no position yet. It understands %w.
func Errorf(format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Msg: err.Error(), cause: errors.Unwrap(err)}
}

// InFile makes an Error of one that is about a whole file.
func InFile(file string, err error) *Error {
	return &Error{Pos: Pos{File: file}, Msg: err.Error(), cause: err}
}

// WithHint gives e a way out, and returns it.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

// Fail abandons the running template.
func Fail(format string, args ...any) { panic(Errorf(format, args...)) }

// ErrLimit is the cause of a failure that is playhead's own: Ansible may have had a value there.
var ErrLimit = errors.New("past a limit of playhead")

// Limitf is Errorf for a limit of playhead's. Such a failure counts even in a value that is never used.
func Limitf(format string, args ...any) *Error {
	return &Error{Msg: fmt.Sprintf(format, args...), cause: ErrLimit}
}

// FailLimit abandons the running template with the error of Limitf.
func FailLimit(format string, args ...any) { panic(Limitf(format, args...)) }

// Check abandons the running template if err is set.
func Check(err error) {
	if err == nil {
		return
	}
	if known, ok := errors.AsType[*Error](err); ok {
		failure := *known // the original may be cached, and positions are filled in on the way out
		panic(&failure)
	}
	panic(&Error{Msg: err.Error(), cause: err})
}

// Must returns v, or abandons the running template if err is set.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// OnFailure, when deferred, hands the Error of a Fail to handle. Any other panic continues.
func OnFailure(handle func(failure *Error)) {
	if failure := Failure(recover()); failure != nil {
		handle(failure)
	}
}

// Failure interprets the result of recover: nil, or the Error of a Fail. Any other panic continues.
func Failure(recovered any) *Error {
	failure, ok := recovered.(*Error)
	if recovered != nil && !ok {
		panic(recovered)
	}
	return failure
}

// Catch, when deferred, turns a Fail into an error.
func Catch(err *error) {
	if failure := Failure(recover()); failure != nil {
		*err = Explain(failure, true)
	}
}

// PrintSafely stands a note in for a value that show cannot print, such as one that is too large.
func PrintSafely(show func(any) string, v any) (text string) {
	defer OnFailure(func(failure *Error) { text = "<" + cmp.Or(failure.Msg, "undefined") + ">" })
	return show(v)
}
