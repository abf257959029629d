package recording

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"playhead/runner/event"
	"playhead/runner/report"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "playhead-recording-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("XDG_STATE_HOME", home)
	os.Setenv("XDG_DATA_HOME", home)
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// version1 must never be rewritten: it stands for the recordings that people have kept.
func version1(t *testing.T) []byte {
	text, err := os.ReadFile("testdata/version1.jsonl")
	check(t, err)
	return text
}

func save(t *testing.T, text []byte) string {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func readAll(t *testing.T, path string) (events []event.Event, damaged bool) {
	t.Helper()
	r, err := Open(path)
	check(t, err)
	for e := range r.Events(t.Context(), false) {
		events = append(events, e)
	}
	return events, r.Damaged()
}

func plain(events []event.Event) string {
	var out strings.Builder
	p := report.NewPlain(&out, &out, report.Style{})
	for _, e := range events {
		p.Write(e)
	}
	_ = p.Flush()
	return out.String()
}

func TestVersion1Opens(t *testing.T) {
	events, damaged := readAll(t, save(t, version1(t)))
	if want := bytes.Count(version1(t), []byte("\n")) - 1; damaged || len(events) != want {
		t.Fatalf("read %d events of %d", len(events), want)
	}
	for _, want := range []string{"changed: [web2 -> lb1]", "+b", "FAILED - RETRYING: [web1]: Wait", "RUNNING HANDLER [Restart]", "[HAZARD repeated-on-delegate]", "failed=1"} {
		if !strings.Contains(plain(events), want) {
			t.Errorf("%q is not in\n%s", want, plain(events))
		}
	}
}

func TestAsEditorsSaveIt(t *testing.T) {
	clean := version1(t)
	want, _ := readAll(t, save(t, clean))
	for name, text := range map[string][]byte{
		"CRLF":             bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n")),
		"a mark":           append([]byte("\ufeff"), clean...),
		"blank lines":      append([]byte("\n"), bytes.ReplaceAll(clean, []byte("\n"), []byte(" \n\n"))...),
		"no final newline": bytes.TrimSpace(clean),
	} {
		if got, _ := readAll(t, save(t, text)); !reflect.DeepEqual(got, want) {
			t.Errorf("with %s it reads differently", name)
		}
	}
}

func TestCutAnywhere(t *testing.T) {
	whole := version1(t)
	random := rand.New(rand.NewPCG(7, 8))
	first := bytes.IndexByte(whole, '\n') + 1
	for range 40 {
		text := whole[:first+random.IntN(len(whole)-first-1)]
		events, damaged := readAll(t, save(t, text))
		want := bytes.Count(text, []byte("\n")) - 1
		if whole[len(text)] == '\n' {
			want++
		}
		if last := events[len(events)-1]; damaged || len(events) != want+1 || !strings.Contains(last.Message, "writer died") {
			t.Fatalf("cut at %d: %d events for %d whole lines, and the last is %+v", len(text), len(events), want, last)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "not a playhead recording",
		"- hosts: all\n":           "not a playhead recording",
		strings.Repeat("x", 1<<20): "not a playhead recording",
		`{"type":"run"}` + "\n":    "the output of --ui json",
		`{"type":"recording","version":2}` + "\n": "version 2, and this playhead reads up to version 1",
	} {
		if _, err := Open(save(t, []byte(text))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: the error is %v, want %s", text, err, want)
		}
	}
}

func TestDamageNamesItsLine(t *testing.T) {
	for _, line := range []string{"oops", "{}", `{"type":"play"}`, `{"type":"end"}`, `{"type":"rows","rows":[{"id":1,"parent":1}]}`} {
		events, damaged := readAll(t, save(t, []byte(`{"type":"recording","version":1}`+"\n"+`{"type":"of a later version"}`+"\n"+line+"\n")))
		if !damaged || len(events) != 2 || !strings.Contains(events[1].Message, "run.jsonl:3: the recording is damaged") {
			t.Errorf("%s: the events are %+v", line, events)
		}
	}
}

// The quick way must read whatever it accepts exactly as encoding/json does.
func TestQuickAgreesWithTheLibrary(t *testing.T) {
	random, d, taken := rand.New(rand.NewPCG(9, 10)), newDecoder(), 0
	for line := range bytes.Lines(version1(t)) {
		for round := range 30 {
			text := bytes.Clone(bytes.TrimSpace(line))
			at := random.IntN(len(text))
			if round > 0 {
				text = slices.Replace(text, at, at+random.IntN(2), []byte([]string{"", `"`, `\`, ",", "{", "}", "]", " ", "9", "\xff", `\u00e9`}[random.IntN(11)])...)
			}
			var got, want event.Event
			if !d.quick(text, &got) {
				continue
			}
			taken++
			if json.Unmarshal(text, &want) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s\nis read as %+v\nand not as %+v", text, got, want)
			}
		}
	}
	if taken < 50 {
		t.Errorf("only %d lines went the quick way", taken)
	}
}

func record(path string, events ...event.Event) (passed []event.Event) {
	in := make(chan event.Event, len(events)+2)
	for _, e := range slices.Concat([]event.Event{{Type: event.TypeRun, Run: &event.Run{}}}, events, []event.Event{{Type: event.TypeEnd, Exit: new(0)}}) {
		in <- e
	}
	close(in)
	for e := range Record(in, Options{File: path}) {
		passed = append(passed, e)
	}
	return passed
}

func TestNoSecretAndNoOtherReader(t *testing.T) {
	path := save(t, version1(t))
	check(t, os.Chmod(path, 0o666))
	passed := record(path,
		event.Event{Type: event.TypeAnswer, Text: "secret", Private: true},
		event.Event{Type: event.TypeTask, Task: "********", Unmasked: &event.Event{Task: "secret"}})
	text, err := os.ReadFile(path)
	check(t, err)
	info, err := os.Stat(path)
	check(t, err)
	if len(passed) != 4 || bytes.Contains(text, []byte("secret")) || !bytes.Contains(text, []byte("****")) || info.Mode().Perm() != 0o600 {
		t.Errorf("%d events passed, and the file has mode %v:\n%s", len(passed), info.Mode(), text)
	}
}

func TestARecordingBehindALinkIsPrivateToo(t *testing.T) {
	target, link := save(t, nil), filepath.Join(t.TempDir(), "latest.jsonl")
	check(t, os.Chmod(target, 0o666))
	check(t, os.Symlink(target, link))
	record(link)
	info, err := os.Stat(target)
	check(t, err)
	if info.Size() == 0 || info.Mode().Perm() != 0o600 {
		t.Errorf("the file has %d bytes and mode %v", info.Size(), info.Mode())
	}
}

func TestFailureOnlyWarns(t *testing.T) {
	dir := t.TempDir()
	check(t, syscall.Mkfifo(filepath.Join(dir, "unread"), 0o600))
	for _, name := range []string{"missing/run.jsonl", "site.yml", ".", "unread"} {
		passed := record(filepath.Join(dir, name))
		if len(passed) != 3 || !strings.Contains(passed[1].Message, "not being recorded") || passed[2].Type != event.TypeEnd {
			t.Errorf("%s: the events are %+v", name, passed)
		}
	}
}

func TestOnlyTheNewestAreKept(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	going := make(chan event.Event, 1)
	going <- event.Event{Type: event.TypeRun, Run: &event.Run{}}
	defer close(going)
	<-Record(going, Options{})
	for range keptRuns + 3 {
		record("")
	}
	outcomes := func() string {
		paths, err := Kept()
		check(t, err)
		counts := map[string]int{}
		for _, path := range paths {
			s, err := Summarize(path)
			check(t, err)
			counts[s.Outcome()]++
		}
		return fmt.Sprint(counts)
	}
	if got := outcomes(); got != "map[ok:50 running:1]" {
		t.Errorf("by count, these are kept: %s", got)
	}
	paths, _ := Kept()
	info, err := os.Stat(paths[0])
	check(t, err)
	check(t, os.Truncate(paths[3], 1000*info.Size()))
	prune(paths, keptRuns, 200*info.Size())
	if left, _ := Kept(); !slices.Equal(left, slices.Delete(slices.Clone(paths), 3, 4)) {
		t.Errorf("beside one large recording, %d of %d are kept", len(left), len(paths))
	}
	prune(paths, keptRuns, 0)
	if got := outcomes(); got != "map[ok:1 running:1]" {
		t.Errorf("with no room, these are kept: %s", got)
	}
}

func TestOnlyAnIdleRecordingIsReplaced(t *testing.T) {
	inventory, link := save(t, []byte("web1\n")), filepath.Join(t.TempDir(), "latest")
	check(t, os.Symlink(inventory, link))
	busy := filepath.Join(t.TempDir(), "busy")
	going := make(chan event.Event, 1)
	going <- event.Event{Type: event.TypeRun, Run: &event.Run{}}
	defer close(going)
	<-Record(going, Options{File: busy})
	for path, want := range map[string]string{inventory: "is not a recording", link: "is not a recording", busy: "another run"} {
		before, _ := os.ReadFile(path)
		passed := record(path)
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) || !strings.Contains(passed[1].Message, want) {
			t.Errorf("%s now holds %q, and the events are %+v", path, after, passed)
		}
	}
}

func TestRunsKeepTheirNumbers(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir, _ := directory()
	check(t, os.MkdirAll(dir, 0o700))
	released := filepath.Join(dir, "20260101T000000.000000Z-1.jsonl")
	check(t, os.WriteFile(released, version1(t), 0o600))
	record("")
	named := filepath.Join(t.TempDir(), "named")
	record(named)
	runs, err := List()
	check(t, err)
	if len(runs) != 3 || runs[0] != (Entry{3, named}) || runs[2] != (Entry{1, released}) {
		t.Fatalf("the runs are %v", runs)
	}
	check(t, os.Remove(named))
	if next, _ := NextNumber(); next != 4 {
		t.Errorf("after the newest was removed, the next number is %d", next)
	}
}
