package tui

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"playhead/runner"
	"playhead/runner/event"
)

// faultyRun panics at a command, which the screen's own goroutine gives it.
type faultyRun struct {
	idleRun
	events chan event.Event
}

func (faultyRun) Command(string) { panic("a fault") }

func (r faultyRun) Stop(runner.StopMode) {
	r.events <- event.Event{Type: event.TypeEnd, Exit: new(99)}
	close(r.events)
}

// typist presses a key once the screen has opened.
type typist struct {
	keys    *os.File
	written strings.Builder
}

func (w *typist) Write(text []byte) (int, error) {
	if w.written.Write(text); string(text) == backgroundQuery {
		_, _ = w.keys.WriteString(":where\r")
	}
	return len(text), nil
}

func TestAPanicRestoresTheTerminalAndEndsTheRun(t *testing.T) {
	keys, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keys.Close()
	defer tty.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = tty
	before, _ := term.GetState(int(tty.Fd()))

	run, out := faultyRun{events: make(chan event.Event, 2)}, &typist{keys: keys}
	run.events <- event.Event{Type: event.TypePlay, Play: &event.Play{Hosts: []string{"web1"}}}
	exit, err := Show(run.events, run, out)
	if exit != 99 || err == nil || !strings.Contains(err.Error(), "the screen failed: a fault") {
		t.Errorf("the status is %d, and the error %v", exit, err)
	}
	if after, _ := term.GetState(int(tty.Fd())); *after != *before {
		t.Error("the terminal's modes were not restored")
	}
	last := func(mode string) int { return strings.LastIndex(out.written.String(), "\x1b[?"+mode) }
	if last("1049l") <= last("1049h") || last("25h") <= last("25l") || last("1002l") <= last("1002h") {
		t.Errorf("the screen, the cursor or the mouse was not given back: %q", out.written.String())
	}
}

func TestTheEndOfARunWaitsForNoFrame(t *testing.T) {
	events := make(chan event.Event, 1)
	defer close(events)
	events <- event.Event{Type: event.TypeEnd, Exit: new(0)}
	in := collect(events)
	in.await(time.Hour)
	if d := in.next(); len(d.events) != 1 {
		t.Errorf("%d events are in", len(d.events))
	}
}
