package stale

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/event"
)

const (
	mostNotices = 12
	mostCauses  = 8
)

// group is the findings of several hosts about one task.
type group struct {
	*Finding
	hosts  []string
	causes []string
}

// Notices words some findings, one for each task. run is what the operator calls the run, such as "Run 42".
func Notices(run string, findings []*Finding) []event.Event {
	type identity struct {
		kind  Kind
		title string
		pos   event.Pos
	}
	var groups []*group
	known := map[identity]*group{}
	for _, f := range findings {
		id := identity{f.Kind, f.Title, f.Pos}
		if known[id] == nil {
			known[id] = &group{Finding: f}
			groups = append(groups, known[id])
		}
		known[id].add(f)
	}
	var notices []event.Event
	for _, g := range groups[:min(len(groups), mostNotices)] {
		notices = append(notices, event.Event{Type: event.TypeNotice, Kind: event.NoticeStale, Pos: g.Pos, Hosts: g.hosts, Message: g.message(run)})
	}
	if more := len(groups) - mostNotices; more > 0 {
		notices = append(notices, event.Event{Type: event.TypeNotice, Kind: event.NoticeStale, Message: fmt.Sprintf("There are %d more such differences.", more)})
	}
	return notices
}

func (g *group) add(f *Finding) {
	if host := f.Cell.Host; host != "" && (len(g.hosts) == 0 || g.hosts[len(g.hosts)-1] != host) {
		g.hosts = append(g.hosts, host)
	}
	for _, cause := range f.Causes {
		if len(g.causes) < mostCauses && !slices.Contains(g.causes, cause) {
			g.causes = append(g.causes, cause)
		}
	}
}

func (g *group) message(run string) string {
	task, hosts := "'"+g.Title+"'", event.Names(g.hosts)
	var causes strings.Builder
	for _, cause := range g.causes {
		causes.WriteString("\n  " + strings.TrimSpace(cause))
	}
	switch g.Kind {
	case Added:
		return task + " is new, and stands before tasks that have finished on " + hosts + "."
	case Removed:
		return task + " is gone, or no longer reached, and has run on " + hosts + "."
	case Undone:
		return fmt.Sprintf("On %s, the always task '%s' may have undone %s, which stands before its block.", hosts, strings.Join(g.causes, "', '"), task)
	case OtherHosts:
		return "The play " + task + " has other hosts than when it began:" + causes.String()
	case Environment:
		return "The playbook reads the environment variable " + g.Title + ", which is not what it was when the run began."
	case LaterRun:
		return g.Title + " has changed some of the same hosts since, and going on may undo that:" + causes.String()
	}
	return run + " finished " + task + " on " + hosts + " with other inputs than it would have now:" + causes.String()
}
