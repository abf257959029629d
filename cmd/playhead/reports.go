package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"playhead/runner"
	"playhead/runner/event"
	"playhead/runner/lib/tilde"
	"playhead/runner/report"
)

// writeReports passes a run's events on, and writes the log and the JUnit file that the configuration asks for.
// Both hold what plain output prints, less vaulted values. A failure to write either is only a warning.
func writeReports(events <-chan event.Event, o runner.Options) <-chan event.Event {
	wanted, err := runner.ReadReports(o)
	if err != nil || wanted == (runner.Reports{}) { // the run itself reports an error in the configuration
		return events
	}
	out := make(chan event.Event, cap(events))
	go func() {
		defer close(out)
		r := &reports{public: report.NewPublic()}
		if wanted.JUnit {
			r.junit = report.NewJUnit(report.JUnitFromEnvironment())
		}
		if wanted.LogPath != "" {
			file, err := os.OpenFile(wanted.LogPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
			r.warn("log_path", err)
			if err == nil {
				defer file.Close()
				r.log = report.NewPlain(file, file, report.Style{Log: true})
			}
		}
		for e := range events {
			r.write(e, len(events) == 0)
			for ; e.Type != event.TypeRun && len(r.warnings) > 0; r.warnings = r.warnings[1:] {
				out <- event.Event{Type: event.TypeNotice, Time: e.Time, Message: r.warnings[0]}
			}
			event.Send(context.Background(), out, &e)
		}
	}()
	return out
}

type reports struct {
	public   *report.Public
	log      *report.Plain
	junit    *report.JUnit
	warnings []string
}

func (r *reports) warn(what string, err error) {
	if err != nil {
		r.warnings = append(r.warnings, what+" is not being written: "+err.Error())
	}
}

func (r *reports) write(whole event.Event, idle bool) {
	e, isPublic := r.public.Of(&whole)
	if r.log != nil {
		if isPublic {
			r.log.Write(e)
		}
		if idle || e.Type == event.TypeEnd {
			r.flushLog()
		}
	}
	if r.junit != nil && isPublic {
		r.junit.Write(e)
		if e.Type == event.TypeEnd {
			r.warn("the junit callback's file", saveJUnit(r.junit, e.Time))
		}
	}
}

func (r *reports) flushLog() {
	if err := r.log.Flush(); err != nil {
		r.warn("log_path", err)
		r.log = nil
	}
}

func saveJUnit(junit *report.JUnit, now time.Time) error {
	dir := tilde.Expand(cmp.Or(os.Getenv("JUNIT_OUTPUT_DIR"), "~/.ansible.log"))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%s-%d.%06d.xml", junit.Name(), now.Unix(), now.Nanosecond()/1000)))
	if err != nil {
		return err
	}
	return errors.Join(junit.Finish(file), file.Close())
}
