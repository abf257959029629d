package steer

import "playhead/runner/event"

// Move is the rest of a Back or a Jump request. With no place given, Back goes to the last task that ran.
type Move struct {
	Spec         string // the place, as a breakpoint's
	Row          int    // or the place by its row
	ToBreakpoint bool   // or the last task that ran and has a breakpoint, failing which the batch's first

	Anyway bool // go back although some changes cannot be undone
	Stop   bool // after a jump, stop before the task even if the run is not being stepped
	DryRun bool // only say what would be done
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
