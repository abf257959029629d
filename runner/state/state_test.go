package state

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"playhead/runner/event"
)

func folded(events ...event.Event) *Run {
	run := New()
	for i := range events {
		run.Fold(&events[i])
	}
	return run
}

func result(row int, host string, status event.Status, fields string) event.Event {
	return event.Event{Type: event.TypeResult, Row: row, Host: host, Status: status, Result: json.RawMessage("{" + fields + "}")}
}

func task(id, parent int, name string) event.Row {
	return event.Row{ID: id, Parent: parent, Kind: event.RowTask, Name: name}
}

// table writes a play as a line for each row: its number, its name, and each host's state.
func table(p *Play) string {
	var lines []string
	for _, row := range p.Outline() {
		line := fmt.Sprint(row.Number, " ", row.Title, ":")
		for _, h := range p.Members {
			line += " " + row.State(h).String()
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestARolloutIsOnePlayNumberedFromTheTop(t *testing.T) {
	rows := func(base int) []event.Row {
		return []event.Row{{ID: base + 1, Kind: event.RowInclude, Name: "Include"}, task(base+2, 0, "Last")}
	}
	run := folded(
		event.Event{Type: event.TypePlay, Rows: rows(0), Play: &event.Play{Batch: 1, Batches: 3, Hosts: []string{"a"}, All: []string{"a", "b", "c"}, Sizes: []int{1, 1, 1}}},
		result(1, "a", event.Skipped, ""), result(2, "a", event.Changed, ""),
		event.Event{Type: event.TypePlay, Rows: rows(10), Play: &event.Play{Batch: 2, Batches: 3, Hosts: []string{"b"}}},
		result(11, "b", event.OK, ""),
		event.Event{Type: event.TypeRows, Rows: []event.Row{{ID: 13, Parent: 11, Kind: event.RowIncluded}, task(14, 13, "Inner")}},
		event.Event{Type: event.TypeIncluded, Row: 11, Hosts: []string{"b"}},
	)
	want := "1 Include: skipped ok waiting\n2 Inner: not run waiting waiting\n3 Last: changed waiting waiting"
	if got := table(run.Current()); len(run.Plays) != 1 || got != want {
		t.Errorf("%d plays, and the last is\n%s", len(run.Plays), got)
	}
	last := run.Row(12)
	if last != run.Row(2) || last.IDFor(run.Current().Host("a")) != 2 || last.IDFor(nil) != 12 {
		t.Error("the batches do not share the row, each by its own ID")
	}
}

func TestALaterBatchGetsTheArrowOfARunOnceTaskThatHadNoForecast(t *testing.T) {
	migrate := task(1, 0, "Migrate")
	migrate.RunOnce = true
	ran := result(1, "a", event.Changed, "")
	ran.Delegate, ran.Route = "db", &event.Route{}
	p := folded(
		event.Event{Type: event.TypePlay, Rows: []event.Row{migrate}, Play: &event.Play{Batch: 1, Batches: 2, Hosts: []string{"a"}, All: []string{"a", "b"}, Sizes: []int{1, 1}}},
		ran,
	).Current()
	if links := p.Outline()[0].Links(p.Host("b")); len(links) != 1 || links[0].To.Name != "db" {
		t.Errorf("b's arrows are %v", links)
	}
}

func TestADelegateMayJoinInALaterBatch(t *testing.T) {
	delegated := result(1, "a", event.OK, "")
	delegated.Delegate = "b"
	p := folded(
		event.Event{Type: event.TypePlay, Rows: []event.Row{task(1, 0, "Work")}, Play: &event.Play{Batch: 1, Batches: 2, Hosts: []string{"a"}}}, delegated,
		event.Event{Type: event.TypePlay, Rows: []event.Row{task(2, 0, "Work")}, Play: &event.Play{Batch: 2, Batches: 2, Hosts: []string{"b"}}},
		event.Event{Type: event.TypeStart, Row: 2, Host: "b"}, event.Event{Type: event.TypeEnd},
	).Current()
	if got := table(p); got != "1 Work: ok outcome unknown" || len(p.Delegates) != 0 || p.Outline()[0].Links(p.Members[0])[0].To != p.Members[1] {
		t.Errorf("it has the delegates %v, and is\n%s", p.Delegates, got)
	}
}

func TestAFailureInARescueLeadsToTheRealOne(t *testing.T) {
	rows := []event.Row{{ID: 1, Kind: event.RowBlock}, task(2, 1, "Deploy"), {ID: 3, Parent: 1, Kind: event.RowRescue}, task(4, 3, "Give up")}
	run := folded(event.Event{Type: event.TypePlay, Rows: rows, Play: &event.Play{Hosts: []string{"a"}}},
		result(2, "a", event.Rescued, `"rc": 1, "cmd": "x", "msg": "non-zero", "stderr": "first\ndisk full"`), result(4, "a", event.Failed, `"msg": "rolled back"`))
	origin := run.Failures()[0].Origin()
	if says := origin.Cell().Summary(run.Current()); origin.Row.Title != "Deploy" || says != "disk full" {
		t.Errorf("it leads to %s, which says %q", origin.Row.Title, says)
	}
}

func TestSayingsAndTallies(t *testing.T) {
	events := []event.Event{{Type: event.TypePlay, Rows: []event.Row{task(1, 0, "Say")}, Play: &event.Play{Hosts: strings.Fields("a b c d e")}}}
	for host, message := range map[string]string{"a": "usual", "b": "usual", "c": "rare"} {
		e := result(1, host, event.OK, `"msg": "`+message+`"`)
		e.Detail, e.Delegate = &event.Detail{Show: true}, "lb"
		events = append(events, e)
	}
	run := folded(events...)
	row := run.Row(1)
	row.Tally(false)
	failure := result(1, "d", event.Failed, `"msg": "broken"`)
	run.Fold(&failure)
	var summary []string
	for _, s := range row.MessageGroups() {
		summary = append(summary, fmt.Sprint(s.Text, len(s.Hosts)))
	}
	if !slices.Equal(summary, []string{"broken1", "rare1", "usual2"}) {
		t.Errorf("it says %v", summary)
	}
	if n := row.Tally(false); n.Counts[OK] != 3 || n.Worst() != Failed || n.Home != 1 || len(n.DelegateGroups) != 1 || n.DelegateGroups[0].Total() != 3 {
		t.Errorf("its tally is %+v", n)
	}
}

func TestOfATopicsHandlersOnlyThoseThatHaveNotRunArePending(t *testing.T) {
	first, second := event.Pos{File: "p.yml", Line: 7}, event.Pos{File: "p.yml", Line: 8}
	change := result(1, "a", event.Changed, "")
	change.Notified, change.Handlers = []string{"web changed"}, []event.Handler{{Name: "Restart", Pos: first}, {Name: "Check", Pos: second}}
	rows := []event.Row{task(1, 0, "Write"), {ID: 2, Kind: event.RowFlush}, {ID: 3, Parent: 2, Kind: event.RowHandler, Name: "Restart", Pos: first}}
	run := folded(event.Event{Type: event.TypePlay, Rows: rows, Play: &event.Play{Hosts: []string{"a"}}}, change, result(3, "a", event.OK, ""))
	if pending := run.Current().Members[0].Pending; len(pending) != 1 || pending[0].Handler.Name != "Check" {
		t.Errorf("the pending handlers are %v", pending)
	}
}

func TestAHandlerIsOwedUntilItRuns(t *testing.T) {
	change := result(1, "a", event.Changed, "")
	change.Notified = []string{"Restart"}
	rows := []event.Row{task(1, 0, "Write"), {ID: 2, Kind: event.RowFlush}, {ID: 3, Parent: 2, Kind: event.RowHandler, Name: "Restart"}}
	run := folded(event.Event{Type: event.TypePlay, Rows: rows, Play: &event.Play{Hosts: []string{"a"}}}, change)
	h := run.Current().Members[0]
	if len(h.Pending) != 1 || h.Pending[0].By != run.Row(1) {
		t.Fatalf("after the change it is owed %v", h.Pending)
	}
	handled := result(3, "a", event.Changed, "")
	run.Fold(&handled)
	if len(h.Pending) != 0 {
		t.Errorf("after the handler it is owed %v", h.Pending)
	}
}

func TestTheCauseOfAFailureNamesFailedWhen(t *testing.T) {
	for result, want := range map[string]string{
		`{"msg": "OK", "failed_when_result": true}`:    "failed_when is true: OK",
		`{"failed_when_result": true}`:                 "failed_when is true",
		`{"msg": "late", "failed_when_result": false}`: "late",
	} {
		if got := (Turn{Result: []byte(result)}).Cause(); got != want {
			t.Errorf("%s gives %q", result, got)
		}
	}
}

func TestShortNames(t *testing.T) {
	for names, want := range map[string]string{
		"web1 web2":                                 "web1, web2 | ",
		"web1.example.com web2.example.com":         "web1, web2 | ",
		"prod-app-017.eu.test prod-app-101.eu.test": "017, 101 | prod-app-….eu.test",
		"prod-app-01.eu.test prod-app-01.us.test":   "eu, us | prod-app-01.….test",
		"prod-web-a.eu.test prod-db-b.us.test":      "web-a, db-b | prod-…",
		"applicationserver01 applicationserver02":   "01, 02 | applicationserver…",
		"192.168.100.4 192.168.100.15":              "4, 15 | 192.168.100.…",
		"production-web production-web-canary":      "web, web-canary | production-…",
		"prod-shop-app-017.eu-west-1.example.test":  "app-017 | ",
	} {
		p := folded(event.Event{Type: event.TypePlay, Play: &event.Play{Hosts: strings.Fields(names)}}).Current()
		if n := p.Names(Distinct); n.List(p.Members)+" | "+n.Pattern != want {
			t.Errorf("%s are %s | %s", names, n.List(p.Members), n.Pattern)
		}
	}
}
