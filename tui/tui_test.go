package tui

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"playhead/runner/event"
	"playhead/runner/steer"
)

// stoppable ends when it is told to stop.
type stoppable struct {
	idleRun
	events chan event.Event
}

func (r stoppable) Subscribe(context.Context) <-chan event.Event { return r.events }

func (r stoppable) Do(_ context.Context, request steer.Request) (steer.Reply, error) {
	if _, stops := request.(steer.Stop); stops {
		r.events <- event.Event{Type: event.TypeEnd, Exit: new(event.ExitStopped)}
		close(r.events)
	}
	return steer.Reply{}, nil
}

// faulty is a terminal on which the first frame panics.
type faulty struct{ written strings.Builder }

func (w *faulty) Write(text []byte) (int, error) {
	if strings.Contains(string(text), "RUNNING") {
		panic("a fault")
	}
	return w.written.Write(text)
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

	run, out := stoppable{events: make(chan event.Event, 2)}, &faulty{}
	run.events <- event.Event{Type: event.TypePlay, Play: &event.Play{Hosts: []string{"web1"}}}
	end, err := Steer(Live{Handle: run, Role: steer.Owns, InProcess: true}, out)
	if end.Exit != 99 || err == nil || !strings.Contains(err.Error(), "the screen failed: a fault") {
		t.Errorf("the status is %d, and the error %v", end.Exit, err)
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
	in := collect(events, nil)
	in.await(time.Hour)
	if d := in.next(); len(d.events) != 1 {
		t.Errorf("%d events are in", len(d.events))
	}
}
