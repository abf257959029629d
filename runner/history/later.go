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

// ChangesSince lists the recorded runs, other than one, that were at work after some time and changed any host. The
// controller counts as a host only for the runs of the same directory.
func ChangesSince(ctx context.Context, except int, since time.Time, dir string) []Changes {
	entries, _ := recording.List() // what cannot be listed cannot be asked about
	var all []Changes
	for _, entry := range entries {
		s, err := recording.Summarize(entry.Path)
		if err != nil || entry.Number == except || s.Check || !s.Latest.After(since) {
			continue
		}
		hosts := changedHosts(ctx, entry.Path, s)
		if s.WorkDir != dir {
			hosts = slices.DeleteFunc(hosts, vars.IsLoopback)
		}
		if len(hosts) > 0 {
			all = append(all, Changes{Number: entry.Number, Playbooks: describe(entry, s).Playbooks, Latest: s.Latest, Hosts: hosts})
		}
	}
	return all
}

// changedHosts goes by the recap, or by the results of a run that has none.
func changedHosts(ctx context.Context, path string, s recording.Summary) []string {
	changed := map[string]bool{}
	for _, tally := range s.Recap {
		if tally.Changed > 0 {
			changed[tally.Host] = true
		}
	}
	if s.Recap != nil {
		return slices.Sorted(maps.Keys(changed))
	}
	reader, err := recording.Open(path)
	if err != nil {
		return nil
	}
	for e := range reader.Events(ctx, false) {
		if e.Type == event.TypeResult && e.Status == event.Changed {
			changed[e.Host] = true
		}
	}
	return slices.Sorted(maps.Keys(changed))
}
