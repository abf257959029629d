package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"playhead/runner/cases"
	"playhead/runner/event"
)

// driven is a playhead process whose events the test reads, and whose commands it writes.
type driven struct {
	process  *exec.Cmd
	commands io.WriteCloser
	stderr   strings.Builder
	events   []event.Event
}

// drive runs playhead to its end, and calls atStop at each stop.
func drive(t *testing.T, lab *cases.Lab, args []string, atStop func(*driven, event.Event)) *driven {
	t.Helper()
	return driveUntil(t, lab, args, event.TypeStop, atStop)
}

// driveUntil is drive for any kind of event.
func driveUntil(t *testing.T, lab *cases.Lab, args []string, kind event.Type, react func(*driven, event.Event)) *driven {
	t.Helper()
	d := &driven{process: lab.Command("playhead", append(args, "--ui", "json", "--commands", "-")...)}
	d.process.Stderr = &d.stderr
	d.commands, _ = d.process.StdinPipe()
	out, _ := d.process.StdoutPipe()
	if err := d.process.Start(); err != nil {
		t.Fatal(err)
	}
	// A run that hangs fails its test with its own goroutines, which the time limit of all the tests would not show.
	const longestSilence = 2 * time.Minute
	watchdog := time.AfterFunc(longestSilence, func() { _ = d.process.Process.Signal(syscall.SIGQUIT) })
	for lines := json.NewDecoder(out); ; {
		var e event.Event
		if lines.Decode(&e) != nil {
			break
		}
		watchdog.Reset(longestSilence)
		d.events = append(d.events, e)
		switch {
		case e.Type == kind:
			react(d, e)
		case e.Type == event.TypeQuestion && e.Kind == event.AsksAboutOtherRun: // the hosts of all tests are this machine
			d.say("go on")
		case e.Type == event.TypeQuestion: // it would wait for ever
			t.Errorf("it asks %q, after: %s", e.Text, d.events[len(d.events)-2].Message)
			d.commands.Close()
		}
	}
	_ = d.process.Wait() // its events say how it ended
	if !watchdog.Stop() {
		t.Fatalf("it hung after %+v\n%s", d.events[max(0, len(d.events)-5):], &d.stderr)
	}
	return d
}

func (d *driven) say(lines ...string) { fmt.Fprintln(d.commands, strings.Join(lines, "\n")) }
