package lifetime

import (
	"errors"
	"fmt"
	"runtime/debug"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
)

// Fatal is an error that ends a run, with its exit status.
type Fatal struct {
	Err  error
	At   *playbook.Node
	Exit int
}

func (f *Fatal) Error() string { return f.Err.Error() }
func (f *Fatal) Unwrap() error { return f.Err }

// Crash words a panic, with the stack of the goroutine that calls it.
func Crash(cause any) error {
	return &Fatal{Err: fmt.Errorf("playhead has a bug: %v\n%s", cause, debug.Stack()), Exit: event.ExitCrashed}
}

// ExitFor gives the status of an error that is found outside any task.
func ExitFor(err error) int {
	if fatal, ok := errors.AsType[*Fatal](err); ok {
		return fatal.Exit
	}
	if loading, ok := errors.AsType[*playbook.Error](err); ok && loading.NotFound {
		return event.ExitError
	}
	return event.ExitUnreadable
}

// Unreadable gives an error from loading playbooks its exit status.
func Unreadable(err error) error { return &Fatal{Err: err, Exit: ExitFor(err)} }
