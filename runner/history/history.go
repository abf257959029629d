// Package history is the store of this account's runs: it lists them, and finds one by its number or its directory.
// A run is known by its recording, by its journal, and while it goes on by its socket.
package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/recording"
)

// State is the word for how a run stands.
type State string

// The states.
const (
	Running State = "running"
	Paused  State = "paused"
	OK      State = "ok"
	Failed  State = "failed"
	Stopped State = "stopped"
	CutOff  State = "cut off"
)

// Run is one line of `playhead runs --ui json`.
type Run struct {
	Number    int           `json:"number"`
	Time      time.Time     `json:"time"`
	State     State         `json:"state"`
	Exit      *int          `json:"exit,omitempty"`
	Resumable bool          `json:"resumable"`
	Dir       string        `json:"dir"`
	Playbooks []string      `json:"playbooks"`
	Inventory []string      `json:"inventory,omitempty"`
	Limit     string        `json:"limit,omitempty"`
	Tags      []string      `json:"tags,omitempty"`
	SkipTags  []string      `json:"skip_tags,omitempty"`
	Undoes    int           `json:"undoes,omitempty"` // the run that this one takes back
	Undoable  bool          `json:"undoable"`
	Check     bool          `json:"check"`
	Commit    string        `json:"commit,omitempty"`
	Dirty     bool          `json:"dirty,omitempty"`
	User      string        `json:"user,omitempty"`
	Duration  time.Duration `json:"duration_ns"`
	Hosts     HostCounts    `json:"hosts"`
	File      string        `json:"file,omitempty"`

	summary recording.Summary
}

// HostCounts counts each host of the recap once, by the worst that happened to it.
type HostCounts struct {
	OK          int `json:"ok"`
	Changed     int `json:"changed"`
	Failed      int `json:"failed"`
	Unreachable int `json:"unreachable"`
}

// List gives the runs that are going on and those that are recorded, the newest first.
func List(ctx context.Context) ([]Run, error) {
	entries, err := recording.List()
	var runs []Run
	for _, entry := range entries {
		if s, err := recording.Summarize(entry.Path); err == nil {
			runs = append(runs, describe(entry, s))
		}
	}
	for _, going := range Live(ctx) {
		i := slices.IndexFunc(runs, func(run Run) bool { return run.Number == going.Number })
		if i < 0 { // it is not recorded
			i = len(runs)
			runs = append(runs, Run{})
		}
		run := &runs[i]
		if run.Playbooks == nil { // a recording lags behind its run
			*run = describe(recording.Entry{Number: going.Number, Path: run.File}, recording.Summary{Run: going.Run, Began: going.Began})
		}
		run.State = Running
		run.Exit = nil
		run.Resumable, run.Undoable = false, false
		run.Duration = run.summary.Earlier + time.Since(going.Began)
		if going.Paused {
			run.State = Paused
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return b.Number - a.Number })
	return runs, err
}

// Kept describes a recording that is in the store, where its number is that of a run of this account. Any other gives zero.
func Kept(path string) Run {
	entry, found := entryOf(path)
	s, err := recording.Summarize(entry.Path)
	if !found || err != nil {
		return Run{}
	}
	return describe(entry, s)
}

func describe(entry recording.Entry, s recording.Summary) Run {
	playbooks := lists.Map(s.Playbooks, func(path string) string { return strings.TrimPrefix(path, s.Dir+"/") })
	run := Run{
		Number: entry.Number, Time: s.Began, Exit: s.Exit, Dir: s.WorkDir, Playbooks: playbooks, Inventory: s.Inventory, Limit: s.Limit,
		Tags: s.Tags, SkipTags: s.SkipTags, Check: s.Check, Undoes: s.Undoes, Commit: s.Commit, Dirty: s.Dirty, User: s.User, Duration: s.Duration(),
		File: entry.Path, summary: s,
	}
	switch {
	case s.Exit == nil && s.Running:
		run.State, run.Duration = Running, s.Earlier+time.Since(s.AttemptBegan)
	case s.Exit == nil:
		run.State = CutOff
	case *s.Exit == event.ExitOK:
		run.State = OK
	case *s.Exit == event.ExitStopped:
		run.State = Stopped
	default:
		run.State = Failed
	}
	run.Resumable = run.State != Running && HasJournal(entry.Number)
	run.Undoable = run.State != Running && exists(recording.ChangesPath, entry.Number)
	for _, t := range s.Recap {
		switch {
		case t.Unreachable > 0:
			run.Hosts.Unreachable++
		case t.Failed > 0:
			run.Hosts.Failed++
		case t.Changed > 0:
			run.Hosts.Changed++
		default:
			run.Hosts.OK++
		}
	}
	return run
}
