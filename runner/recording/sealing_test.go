package recording

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"playhead/runner/event"
	"playhead/runner/seal"
)

// keep records events among the kept runs, and gives the file.
func keep(t *testing.T, o Options, events []event.Event) string {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	in := make(chan event.Event, len(events))
	for _, e := range events {
		in <- e
	}
	close(in)
	for range Record(in, o) {
		continue
	}
	paths, err := Kept()
	check(t, err)
	return paths[0]
}

func loseTheKey(t *testing.T) { t.Setenv("XDG_DATA_HOME", t.TempDir()) }

// without leaves out what tells of sealing, and what the debugger said, which only the key gives back.
func without(events []event.Event) []event.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool {
		return e.Kind == event.KindSealed || e.Type == event.TypeAnswer || e.Type == event.TypeStop
	})
}

func TestTheKeyGivesEverythingAndWithoutItAllThatWasPrinted(t *testing.T) {
	for _, run := range []event.Run{{}, {Verbosity: 1}, {Verbosity: 3}, {HideOK: true, HideSkipped: true}} {
		want, _ := readAll(t, save(t, version1(t)))
		want[0].Run = &run
		path := keep(t, Options{}, want)
		if got, damaged := readAll(t, path); damaged || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: with the key it reads differently", run)
		}
		loseTheKey(t)
		got, damaged := readAll(t, path)
		if damaged || got[1].Kind != event.KindSealed || plain(without(got)) != plain(without(want)) {
			t.Errorf("%+v: without the key it prints\n%s\nand not\n%s", run, plain(got), plain(want))
		}
	}
}

func fleetRun(hosts int) []event.Event {
	now := time.Now().UTC().Truncate(time.Millisecond)
	secret := json.RawMessage(`{"stdout":"secret"}`)
	events := []event.Event{
		{Type: event.TypeRun, Run: &event.Run{HideSkipped: true}},
		{Type: event.TypeSource, Text: "secret"},
		{Type: event.TypePlay, Play: &event.Play{}, Rows: []event.Row{{ID: 1, Kind: event.RowTask}}},
		{Type: event.TypeOutput, Row: 1, Text: "secret"},
		{Type: event.TypeRetry, Row: 1, Result: secret},
		{Type: event.TypeResult, Row: 1, Status: event.Skipped, Item: &event.Item{Label: "secret"}, Detail: &event.Detail{Skip: &event.Skip{Condition: "secret"}}},
		{Type: event.TypeStop, Stop: &event.Stop{Holds: []event.Hold{{Args: secret, Result: secret}}}},
		{Type: event.TypeAnswer, Command: "set a=secret", Text: "secret"},
		{Type: "of a later version", Message: "secret"},
	}
	for i := range hosts {
		host := fmt.Sprint("web", i)
		events[2].Play.Hosts = append(events[2].Play.Hosts, host)
		route := &event.Route{Host: host, Address: event.Setting{Value: "secret"}}
		events = append(events,
			event.Event{Type: event.TypeStart, Row: 1, Host: host, Route: route},
			event.Event{Type: event.TypeResult, Row: 1, Host: host, Status: event.Changed, Result: secret, Duration: time.Second})
	}
	events = slices.Insert(events, 3, event.Event{Type: event.TypeTask, Row: 1, Task: "Work", Hosts: events[2].Play.Hosts})
	events = append(events, event.Event{Type: event.TypeEnd, Exit: new(0)})
	for i := range events {
		events[i].Time = now.Add(time.Duration(i) * time.Millisecond)
	}
	return events
}

func TestWhatWasNotPrintedIsNotInClear(t *testing.T) {
	want := fleetRun(100)
	path := keep(t, Options{}, want)
	text, err := os.ReadFile(path)
	check(t, err)
	if bytes.Contains(text, []byte("secret")) || !bytes.Contains(text, []byte(`{"type":"cells"`)) {
		t.Errorf("the file holds\n%s", text)
	}
	if spaced, _ := readAll(t, save(t, bytes.ReplaceAll(text, []byte(`"type":`), []byte(`"type": `)))); len(spaced) != len(want) {
		t.Errorf("as another program writes JSON, it has %d events of %d", len(spaced), len(want))
	}
	loseTheKey(t)
	got, _ := readAll(t, path)
	last, wanted := got[len(got)-2], want[len(want)-2]
	if plain(without(got)) != plain(without(want)) || !last.Time.Equal(wanted.Time) || last.Duration != wanted.Duration {
		t.Errorf("without the key, the last result is %+v, and it prints\n%s", last, plain(got))
	}
}

func TestAnOpenedVaultsPasswordIsNeededToo(t *testing.T) {
	path := keep(t, Options{Vaults: func() []string { return []string{"sesame"} }}, fleetRun(1))
	for password, opens := range map[string]bool{"sesame": true, "wrong": false} {
		r, err := Open(path)
		check(t, err)
		if !r.NeedsVault() {
			t.Error("it does not say that it needs a password")
		}
		r.UseVaultPasswords([]string{password})
		var all strings.Builder
		for e := range r.Events(t.Context(), false) {
			all.WriteString(e.Text + e.Message)
		}
		if strings.Contains(all.String(), "secret") != opens || strings.Contains(all.String(), "--vault-password-file") == opens {
			t.Errorf("with %s it gives %s", password, &all)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"type":"cells","places":[0],"statuses":["ok"],"after_ms":[1],"durations_ms":[1]}`))
	f.Add([]byte(`{"type":"sealed","lines":1,"data":"AQ=="}`))
	f.Add([]byte(`{"type":"result","row":1,"host":"a","route":{"host":"a"},"result":{"a":"\""}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		u := unpacker{decoder: newDecoder(), take: func(e *event.Event) {
			if e.Type == "" {
				t.Errorf("%q gives an event without a type", line)
			}
		}}
		_ = u.unpack(line)
	})
}

// benchmarkResult is a result as a fleet's run has them.
func benchmarkResult(i int) event.Event {
	host := fmt.Sprintf("prod-shop-app-%03d.eu-west-1.example.test", i%300)
	at := event.Pos{File: "roles/app/tasks/main.yml", Line: i / 300, Col: 3}
	return event.Event{
		Type: event.TypeResult, Time: time.Now(), Seq: i, Step: "0123456789abcdef.1", Row: 1, Task: "app : Ensure that all is right", Host: host,
		Status: event.OK, Result: json.RawMessage(`{"changed": false}`), Duration: time.Duration(i),
		Route:  &event.Route{Host: host, Connection: event.Setting{Value: "ssh", Origin: "the default"}, Address: event.Setting{Value: host, Origin: "its name"}},
		Inputs: &event.Inputs{Args: json.RawMessage(`{"at": 1}`), Reads: []event.Variable{{Name: "n", Value: fmt.Sprint(i % 300), Origin: "host " + host, Pos: at}}},
	}
}

func BenchmarkSealAResult(b *testing.B) {
	key, err := seal.MakeKey()
	if err != nil {
		b.Fatal(err)
	}
	s, play := newSealing(io.Discard, seal.NewSealer(key, nil)), &event.Play{}
	var events []event.Event
	for i := range 3000 {
		events, play.Hosts = append(events, benchmarkResult(i)), append(play.Hosts, benchmarkResult(i).Host)
	}
	s.Write(event.Event{Type: event.TypePlay, Play: play})
	for i := 0; b.Loop(); i++ {
		s.Write(events[i%len(events)])
	}
}

// BenchmarkDecodeAResult shows what the quick way is worth.
func BenchmarkDecodeAResult(b *testing.B) {
	var lines [][]byte
	for i := range 3000 {
		line, _ := json.Marshal(benchmarkResult(i))
		lines = append(lines, line)
	}
	for name, decode := range map[string]func([]byte, *event.Event) error{
		"quick":   newDecoder().decode,
		"library": func(line []byte, e *event.Event) error { return json.Unmarshal(line, e) },
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if err := decode(lines[i%len(lines)], &event.Event{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
