package console

import (
	"fmt"
	"strings"

	"playhead/runner/event"
	"playhead/runner/steer"
)

// This file has the commands that send the run to another task.

func back(c *call) (string, error) {
	spec, anyway := strings.CutSuffix(" "+c.argument, " anyway")
	return move(c, steer.Move{Spec: strings.TrimSpace(spec), Anyway: anyway})
}

func jump(c *call) (string, error) { return move(c, steer.Move{Jump: true, Spec: c.argument}) }

func move(c *call, asked steer.Move) (string, error) {
	asked.Target = c.target()
	reply, err := c.do(asked)
	if err != nil {
		return "", err
	}
	c.outcome.Moved = reply.Moved
	return DescribeMove(asked, reply.Moved)
}

// DescribeMove words what came of a move. One that changes held back is an error.
func DescribeMove(asked steer.Move, moved *steer.Moved) (string, error) {
	place := "'" + moved.Task + "' at " + moved.Pos.String()
	switch {
	case !moved.Done:
		lines := append([]string{"nothing was done, because going back to " + place + " cannot undo all"}, changeLines("Cannot be undone", moved.Remains)...)
		return "", &event.Problem{Message: strings.Join(lines, "\n"), Hint: "'" + strings.Join(strings.Fields("back "+asked.Spec+" anyway"), " ") + "' goes back, and leaves those as they are"}
	case asked.Jump:
		place = "on from " + place
	default:
		place = "back before " + place
	}
	return strings.Join(append([]string{event.Names(moved.Hosts) + ": " + place}, MoveDetails(moved)...), "\n"), nil
}

// MoveDetails lists what a move has done, or would do.
func MoveDetails(moved *steer.Moved) []string {
	restored, remains := "Restored", "Not undone"
	if !moved.Done {
		restored, remains = "Will restore", "Cannot be undone"
	}
	lines := append(changeLines(remains, moved.Remains), changeLines(restored, moved.Restored)...)
	for _, handler := range moved.Handlers {
		lines = append(lines, "  The handler '"+handler+"' will run again.")
	}
	switch {
	case moved.Over == 1:
		lines = append(lines, "  1 task is jumped over.")
	case moved.Over > 1:
		lines = append(lines, fmt.Sprintf("  %d tasks are jumped over.", moved.Over))
	}
	return lines
}

func changeLines(heading string, changes []steer.Change) (lines []string) {
	const listed = 12
	for _, c := range changes[:min(len(changes), listed)] {
		lines = append(lines, strings.TrimRight("  "+heading+"   "+event.Names(c.Machines)+"   "+c.What+"   "+c.Detail, " "))
	}
	if more := len(changes) - listed; more > 0 {
		lines = append(lines, fmt.Sprintf("  %s   %d more", heading, more))
	}
	return lines
}
