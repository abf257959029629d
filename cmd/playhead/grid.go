package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"playhead/tui"
)

// showGrid shows a live run until the operator leaves. If they asked to resume it or run it again, that is the error.
func (s *settings) showGrid(run tui.Live) error {
	run.Repeatable = s.repeatable
	ending, err := tui.Steer(run, os.Stdout)
	switch {
	case err != nil:
		return err
	case ending.Next == tui.Detached:
		fmt.Println("The run goes on. To come back: playhead attach", s.Number)
	case ending.Next != tui.Left:
		return nextCommand{ending, s.Number}
	}
	return exitStatus(ending.Exit)
}

// nextCommand is a command that is to follow this one, once it has let go of its run.
type nextCommand struct {
	tui.Ending
	number int
}

func (nextCommand) Error() string { return "another run is to follow" }

// arguments takes those of the command that first started the run.
func (q nextCommand) arguments(first []string) []string {
	var flags []string
	for _, spec := range q.Breaks {
		flags = append(flags, "--break="+spec)
	}
	if q.Next == tui.Resumed {
		return append([]string{"resume", strconv.Itoa(q.number)}, flags...)
	}
	if q.Hosts != nil {
		flags = append(flags, "--limit="+strings.Join(q.Hosts, ","))
	}
	end := slices.Index(append(slices.Clip(first), "--"), "--")
	var kept []string
	for i := 0; i < end; i++ {
		switch name, _, hasValue := strings.Cut(first[i], "="); {
		case name == "--break" && !hasValue:
			i++
		case name != "--break" && name != "--step":
			kept = append(kept, first[i])
		}
	}
	return slices.Concat(kept, flags, first[end:])
}
