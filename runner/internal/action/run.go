package action

import (
	"context"

	"playhead/templating"
)

// Run runs one module call. An error fails the task with its message, except that a
// *transport.UnreachableError makes the host unreachable.
func Run(ctx context.Context, t *Task) (*templating.Dict, error) {
	if own, ok := actions[t.Module]; ok {
		return own(ctx, t)
	}
	return remote(ctx, t)
}

// Has reports whether a module has a half on the controller.
func Has(module string) bool { return actions[module] != nil }
