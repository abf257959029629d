package value

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
	var known *Error
	if errors.As(err, &known) {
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

// Failure interprets the result of recover: nil, or the Error of a Fail. Any other panic continues.
func Failure(recovered any) *Error {
	if recovered == nil {
		return nil
	}
	failure, ok := recovered.(*Error)
	if !ok {
		panic(recovered)
	}
	return failure
}

// Catch, when deferred, turns a Fail into an error.
func Catch(err *error) { CatchRecovered(recover(), err, true) }

// CatchRecovered is Catch for the result of recover. Only if asked does it look for a name like one that is undefined.
func CatchRecovered(recovered any, err *error, suggest bool) {
	if failure := Failure(recovered); failure != nil {
		if failure.undefined != nil {
			failure.undefined.explain(failure, suggest)
		}
		*err = failure
	}
}

// PrintSafely stands a note in for a value that show cannot print, such as one that is too large.
func PrintSafely(show func(any) string, v any) (text string) {
	defer func() {
		if failure := Failure(recover()); failure != nil {
			text = "<" + cmp.Or(failure.Msg, "undefined") + ">"
		}
	}()
	return show(v)
}

// Suggest returns the known word nearest to word, or "" if none is near.
func Suggest(word string, known []string) string {
	best, limit := "", min(len(word)/3, 3)+1
	if len(word) > 100 {
		return ""
	}
	lower := strings.ToLower(word)
	for _, candidate := range known {
		if candidate == word || max(len(candidate)-len(word), len(word)-len(candidate)) >= limit {
			continue
		}
		if d := distance(lower, strings.ToLower(candidate), limit); d < limit {
			best, limit = candidate, d
		}
	}
	return best
}

// DidYouMean words Suggest's answer as a hint.
func DidYouMean(word string, known []string) string {
	if near := Suggest(word, known); near != "" {
		return "did you mean '" + near + "'?"
	}
	return ""
}

// distance counts the edits between two words; swapping neighbours is one. It gives up at limit.
func distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	older := make([]int, len(b)+1)
	previous := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		if min(slices.Min(row), slices.Min(previous)) >= limit {
			return limit
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
