package runner

import "playhead/runner/internal/undo"

// Restorer lets tests do what the debugger's back does.
func (r *Run) Restorer() *undo.Restorer { return r.restorer }
