// Package recording keeps a run's events in a file, and reads them back, also while they are being written.
//
// A recording is the JSON event stream under a header. Unless the operator named the file, the events are sealed, and
// only their public part stands in clear. The writer holds a lock on the file for as long as it lives, which is how
// a reader tells a quiet run from a dead one.
package recording

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/account"
	"playhead/runner/lib/git"
	"playhead/runner/report"
	"playhead/runner/seal"
)

// formatVersion goes up when an older reader would misread a recording, not when a field or a type is added.
const formatVersion = 1

const headerType = "recording"

type header struct {
	Type       string    `json:"type"`
	Time       time.Time `json:"time"`
	Version    int       `json:"version"`
	Playhead   string    `json:"playhead,omitempty"`
	Commit     string    `json:"commit,omitempty"`
	Dirty      bool      `json:"dirty,omitempty"` // files differed from the commit
	User       string    `json:"user,omitempty"`
	Invocation []byte    `json:"invocation,omitempty"` // sealed

	// These are of a resumed run.
	Began   time.Time     `json:"began,omitzero"` // its first attempt
	BeganBy string        `json:"began_by,omitempty"`
	Earlier time.Duration `json:"earlier_ns,omitempty"` // how long its earlier attempts took
}

// Options say where and how a run is recorded.
type Options struct {
	File     string          // for everything in clear; if empty, the run is sealed and kept in the state directory
	Number   int             // from NextNumber; if 0, the next is taken
	Playhead string          // the program's version
	Vaults   func() []string // the passwords of the vaults that the run has opened so far

	Invocation *Invocation // may be nil
	Earlier    *Summary    // of the recording that a resumed run replaces; may be nil
}

// lines is a file of events in either form.
type lines interface {
	Write(event.Event)
	Flush() error
}

// recorder writes one run.
type recorder struct {
	options  Options
	path     string
	file     *os.File
	lines    lines // nil while nothing is being recorded
	pace     pace
	warnings []string
}

// Record passes events on, and writes them down. If that fails, a notice joins the events and the run goes on.
func Record(events <-chan event.Event, o Options) <-chan event.Event {
	out := make(chan event.Event, max(cap(events), 1))
	go func() {
		defer close(out)
		(&recorder{options: o, path: o.File}).pass(events, out)
	}()
	return out
}

func (r *recorder) pass(events <-chan event.Event, out chan<- event.Event) {
	var due <-chan time.Time
	defer func() {
		r.flush()
		r.file.Close()
	}()
	for {
		select {
		case <-due:
			due = nil
			r.flush()
		case e, open := <-events:
			if !open {
				return
			}
			r.write(e)
			// Little is held back while this goroutine may wait, so a kill loses no more than a moment.
			switch {
			case e.Type == event.TypeEnd, len(out) == cap(out) && r.pace.allows():
				r.flush()
			case due != nil:
			case len(events) == 0 && r.pace.allows():
				r.flush()
			default:
				due = time.After(flushInterval)
			}
			for ; e.Type != event.TypeRun && len(r.warnings) > 0; r.warnings = r.warnings[1:] {
				r.send(out, event.Event{Type: event.TypeNotice, Time: e.Time, Message: r.warnings[0]})
			}
			r.send(out, e)
		}
	}
}

// send flushes if the reader of the events has paused.
func (r *recorder) send(out chan<- event.Event, e event.Event) {
	if len(out) < cap(out) && !e.IsHeavy() {
		out <- e
		return
	}
	brief, cancel := context.WithTimeout(context.Background(), flushInterval)
	defer cancel()
	if !event.Send(brief, out, &e) {
		r.flush()
		event.Send(context.Background(), out, &e)
	}
}

func (r *recorder) write(e event.Event) {
	if e.Type == event.TypeRun && r.file == nil {
		r.giveUpOn(r.begin(e.Run))
	}
	if r.lines != nil && !e.Private {
		r.lines.Write(e)
	}
}

func (r *recorder) flush() {
	if r.lines != nil {
		r.giveUpOn(r.lines.Flush())
	}
}

func (r *recorder) giveUpOn(err error) {
	if err == nil {
		return
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && r.path != "" { // the file was opened under a temporary name
		err = fmt.Errorf("%s: %w", r.path, cause.Err)
	}
	r.lines = nil
	r.warnings = append(r.warnings, "this run is not being recorded: "+err.Error()+"; choose another place with --record FILE, or use --no-record")
}

func (r *recorder) begin(run *event.Run) (err error) {
	head := r.header(run)
	if r.options.File != "" {
		if r.file, err = create(r.path, head); err != nil {
			return err
		}
		r.lines = report.NewJSON(r.file)
		_ = register(r.options.Number, r.path) // the file is there all the same, without a number
		return nil
	}
	if r.file, r.path, err = createKept(r.options.Number, head); err != nil {
		return err
	}
	var sealer *seal.Sealer
	if key, err := seal.MakeKey(); err == nil {
		sealer = seal.NewSealer(key, r.options.Vaults)
	} else {
		r.warnings = append(r.warnings, "only what this run prints is being recorded: "+err.Error())
	}
	r.lines = newSealing(r.file, sealer)
	return nil
}

func (r *recorder) header(run *event.Run) header {
	head := header{
		Type: headerType, Time: time.Now(), Version: formatVersion, Playhead: r.options.Playhead,
		User: account.Operator(), Invocation: r.options.Invocation.sealed(),
	}
	if len(run.Playbooks) > 0 {
		status := git.ReadStatus(filepath.Dir(run.Playbooks[0]))
		head.Commit = status.Commit
		head.Dirty = status.Edited > 0
	}
	if earlier := r.options.Earlier; earlier != nil {
		head.Began = earlier.Began
		head.BeganBy = earlier.User
		head.Earlier = earlier.Duration()
		// Some of its work was done with the files as they were then.
		head.Dirty = head.Dirty || earlier.Dirty || earlier.Commit != head.Commit
	}
	return head
}

// A quiet run is written at once, and a busy one at intervals, since few large frames take far less room.
const (
	flushInterval = 100 * time.Millisecond
	flushBurst    = 50
)

type pace struct{ paidUntil time.Time }

// allows reports whether a flush may come ahead of its interval, and counts it.
func (p *pace) allows() bool {
	now := time.Now()
	if p.paidUntil.Before(now) {
		p.paidUntil = now
	}
	if p.paidUntil.Sub(now) > flushBurst*flushInterval {
		return false
	}
	p.paidUntil = p.paidUntil.Add(flushInterval)
	return true
}
