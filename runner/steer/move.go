package steer

import "playhead/runner/event"

// Move asks for hosts to be sent to another task: Moved. With no place given, it goes back to the last task that ran.
type Move struct {
	Target
	Jump bool // undo nothing; otherwise go back

	Spec         string // the place, as a breakpoint's
	ToRow        int    // or the place by its row
	ToBreakpoint bool   // or the last task that ran and has a breakpoint, failing which the batch's first

	Anyway bool // go back although some changes cannot be undone
	Stop   bool // after a jump, stop before the task even if the run is not being stepped
	DryRun bool // only say what would be done
}

// Command is the debugger's word for the move.
func (m Move) Command() string {
	if m.Jump {
		return "jump"
	}
	return "back"
}

// Moved is what came, or would come, of a move.
type Moved struct {
	Task  string // the one that the hosts go to
	Pos   event.Pos
	Hosts []string

	Restored []Change // paths
	Remains  []Change // what cannot be undone
	Handlers []string // that had run, and are to run again
	Over     int      // how many tasks are jumped over

	Done bool // false after a dry run, and if changes that remain held the move back
	// Resume says that the run had ended. The move is in its journal, and the run is now to be resumed.
	Resume bool
	Stops  bool // the run is to stop before the task
}

// Change is a path that some tasks wrote, or a task that did something else.
type Change struct {
	Machines []string
	What     string // the path, or the task's name in quotes
	Detail   string // what is set back, or why nothing can be
}
