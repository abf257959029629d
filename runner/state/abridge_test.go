package state

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"playhead/runner/event"
)

func TestLargeResultsLeaveMemoryAndComeBackWhole(t *testing.T) {
	hosts := []string{"a", "b", "c", "d"}
	run := folded(event.Event{Type: event.TypePlay, Rows: []event.Row{task(1, 0, "Print")}, Play: &event.Play{Hosts: hosts}})
	play, row := run.Current(), run.Row(1)
	var abridger Abridger
	filler := strings.Repeat("x", wholeResults/4)
	inMemory, kinds := 0, map[string]bool{}
	for _, name := range hosts {
		e := result(1, name, event.Failed, fmt.Sprintf(`"rc": 3, "stderr": "%s from %s %[1]s"`, filler, name))
		whole := e.Result
		run.FoldAbridged(&e, abridger.Abridge(&e))

		cell := row.Cell(play.Host(name))
		turn := cell.Turns[0]
		inMemory += len(turn.Result)
		kinds[WithoutTimes(turn.Result)] = true
		if !bytes.Equal(turn.Whole().Result, whole) || string(turn.ExitStatus()) != "3" || !cell.Mentions(play, "from "+name) {
			t.Errorf("%s's result is not whole", name)
		}
	}
	if inMemory > wholeResults || len(kinds) != len(hosts) {
		t.Errorf("%d bytes are in memory, of %d different results", inMemory, len(kinds))
	}
}
