package scenarios

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/creack/pty"

	"playhead/runner/event"
)

// writeFleet records 2,000 hosts through 500 tasks, each a start with an SSH route and then a command's result.
func writeFleet(b *testing.B, path string) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	defer out.Flush()
	write := func(e event.Event) {
		e.Time = time.Now()
		_ = json.NewEncoder(out).Encode(&e) // a short file fails the benchmark
	}
	play, rows := &event.Play{Name: "Fleet", Batch: 1, Batches: 1}, make([]event.Row, 500)
	for i := range 2000 {
		play.Hosts = append(play.Hosts, fmt.Sprintf("web%04d", i))
	}
	for i := range rows {
		rows[i] = event.Row{ID: i + 1, Kind: event.RowTask, Name: fmt.Sprint("Task number ", i+1)}
	}
	fmt.Fprintln(out, `{"type":"recording","version":1}`)
	write(event.Event{Type: event.TypePlay, Play: play, Rows: rows})
	for _, row := range rows {
		write(event.Event{Type: event.TypeTask, Row: row.ID, Task: row.Name, Hosts: play.Hosts})
		for _, host := range play.Hosts {
			setting := event.Setting{Value: host, Name: "ansible_host", Owner: host, Origin: "group all", Pos: event.Pos{File: "hosts.ini", Line: 9}}
			route := &event.Route{Host: host, Connection: event.Setting{Value: "ssh", Origin: "the default"}, Address: setting, User: setting}
			write(event.Event{Type: event.TypeStart, Row: row.ID, Task: row.Name, Host: host, Route: route})
			write(event.Event{Type: event.TypeResult, Row: row.ID, Task: row.Name, Host: host, Status: event.OK, Duration: time.Millisecond,
				Result: json.RawMessage(`{"changed":false,"cmd":["true"],"rc":0,"stderr":"","stdout":""}`)})
		}
	}
	write(event.Event{Type: event.TypeEnd, Exit: new(0)})
}

// BenchmarkOpenMillionResults times `playhead replay` from its start until the finished grid is drawn.
func BenchmarkOpenMillionResults(b *testing.B) {
	path := filepath.Join(b.TempDir(), "run.jsonl")
	writeFleet(b, path)
	finished := regexp.MustCompile(`DONE.* 2000 hosts`)
	for b.Loop() {
		program := exec.Command(filepath.Join(bin, "playhead"), "replay", path)
		program.Env = []string{"TERM=xterm"}
		drawUntil(b, program, finished)
	}
}

// BenchmarkOpenHome times bare `playhead` from its start until it has drawn the playbooks of the directory that PROJECT names,
// or else those of the manual's examples.
func BenchmarkOpenHome(b *testing.B) {
	for b.Loop() {
		program := exec.Command(filepath.Join(bin, "playhead"))
		program.Dir = cmp.Or(os.Getenv("PROJECT"), "../../docs/examples")
		program.Env = []string{"TERM=xterm", "HOME=" + b.TempDir()}
		drawUntil(b, program, regexp.MustCompile(`quit`))
	}
}

// drawUntil times a program on a terminal until it has drawn something, and then ends it.
func drawUntil(b *testing.B, program *exec.Cmd, finished *regexp.Regexp) {
	screen, err := pty.StartWithSize(program, &pty.Winsize{Cols: 120, Rows: 40})
	if err != nil {
		b.Fatal(err)
	}
	var drawn []byte
	for piece := make([]byte, 32<<10); err == nil && !finished.Match(drawn); {
		var n int
		n, err = screen.Read(piece)
		drawn = append(drawn[max(0, len(drawn)-1024):], piece[:n]...)
	}
	b.StopTimer()
	_ = program.Process.Kill()
	_ = program.Wait()
	screen.Close()
	if err != nil {
		b.Fatalf("%v, after %q", err, drawn)
	}
	b.StartTimer()
}
