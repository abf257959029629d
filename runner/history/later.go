package history

import (
	"context"
	"maps"
	"slices"
	"time"

	"playhead/runner/event"
	"playhead/runner/internal/vars"
	"playhead/runner/recording"
)

// Changes is the hosts that one run has changed.
type Changes struct {
	Number    int
	Playbooks []string
	Latest    time.Time
	Hosts     []string
}

// ChangesSince lists the recorded runs, other than one, that have changed any host after some time. The
// controller counts as a host only for the runs of the same directory.
func ChangesSince(ctx context.Context, except int, since time.Time, dir string) []Changes {
	entries, _ := recording.List() // what cannot be listed cannot be asked about
	var all []Changes
	for _, entry := range entries {
		s, err := recording.Summarize(entry.Path)
		if err != nil || entry.Number == except || s.Check || !s.Latest.After(since) {
			continue
		}
		hosts := changedHosts(ctx, entry.Path, s, since)
		if s.WorkDir != dir {
			hosts = slices.DeleteFunc(hosts, vars.IsLoopback)
		}
		if len(hosts) > 0 {
			all = append(all, Changes{Number: entry.Number, Playbooks: describe(entry, s).Playbooks, Latest: s.Latest, Hosts: hosts})
		}
	}
	return all
}

// changedHosts goes by the time of each result. Where a result does not say when, or whether, it changed its host, that counts
// against the run.
func changedHosts(ctx context.Context, path string, s recording.Summary, since time.Time) []string {
	reader, err := recording.Open(path)
	if err != nil {
		return nil
	}
	changed, ignored := map[string]bool{}, map[string]bool{}
	resumedSince := false // an earlier attempt was at work since then; the recording has lost the times of its results
	for e := range reader.Events(ctx, false) {
		switch {
		case e.Type == event.TypeAttempt:
			resumedSince = resumedSince || e.Attempt.Began.Add(e.Attempt.Duration).After(since)
		case e.Type != event.TypeResult || !e.Time.After(since) || e.Earlier && !resumedSince:
		case e.Status == event.Changed:
			changed[e.Host] = true
		case e.Status == event.Ignored:
			ignored[e.Host] = true
		}
	}
	for _, tally := range s.Recap {
		if tally.Changed > 0 && (resumedSince || ignored[tally.Host]) {
			changed[tally.Host] = true
		}
	}
	return slices.Sorted(maps.Keys(changed))
}
