package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/txtar"
)

// TestRecordedCases runs the parity cases that need no fleet, and compares as lab/parity does.
func TestRecordedCases(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/cases/language/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(archive.Comment, []byte("# hosts: none\n")) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				runCase(t, archive)
			})
		}
	}
}

// apart is a command that reads none of the user's configuration, and leaves nothing in the user's folders.
func apart(t *testing.T, dir, name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + os.TempDir(), "LC_ALL=C.UTF-8"}
	return command
}

func runCase(t *testing.T, archive *txtar.Archive) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = txtar.Write(archive, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	option := func(name, otherwise string) []string {
		if given := regexp.MustCompile(`(?m)^# ` + name + `: (.*)$`).FindSubmatch(archive.Comment); given != nil {
			otherwise = string(given[1])
		}
		words, _ := shellquote.Split(otherwise)
		return words
	}
	command := apart(t, dir, "playhead", append([]string{"run"}, option("args", "-i hosts play.yml")...)...)
	command.Env = append(command.Env, option("env", "")...)
	output, _ := command.Output()
	if len(option("compare", "")) > 0 {
		output = nil
	}
	got := append(transcript(strings.ReplaceAll(string(output), dir, "$CASE")), "exit "+strconv.Itoa(command.ProcessState.ExitCode()))
	after, _ := apart(t, dir, "sh", "after.sh").Output() // most cases have none
	for line := range strings.Lines(string(after)) {
		got = append(got, strings.TrimSpace("after: "+line))
	}
	recorded, _ := os.ReadFile(filepath.Join(dir, "expected"))
	var want []string
	for line := range strings.Lines(string(recorded)) {
		if head, body, _ := strings.Cut(line, " => {\""); body != "" && statusLine.MatchString(line) && !strings.HasSuffix(line, ")\n") {
			line = head + " => " + canonical(`{"`+body)
		}
		want = append(want, strings.TrimSpace(line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("playhead:\n%s\n\nAnsible:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

var (
	headerLine = regexp.MustCompile(`^((?:PLAY|TASK|RUNNING HANDLER) \[.*\]|PLAY RECAP|NO MORE HOSTS LEFT) \*+$`)
	statusLine = regexp.MustCompile(`^(ok|changed|skipping|failed|fatal|FAILED - RETRYING): \[(.+?)(?: -> .*?)?\]`)
	otherLine  = regexp.MustCompile(`^(included: |\S+\s+: ok=\d|skipping: no hosts matched)`)
)

func canonical(text string) string {
	var v map[string]any
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		return text
	}
	sorted, _ := json.Marshal(v)
	return string(sorted)
}

// transcript keeps the lines that must agree with Ansible's, with each task's in the order of their hosts.
func transcript(output string) (done []string) {
	var task [][2]string
	flush := func() {
		slices.SortStableFunc(task, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
		for _, entry := range task {
			done = append(done, entry[1])
		}
		task = nil
	}
	for lines := strings.Split(output, "\n"); len(lines) > 0; lines = lines[1:] {
		line := strings.TrimSpace(lines[0])
		if header := headerLine.FindStringSubmatch(line); header != nil {
			flush()
			done = append(done, header[1])
		} else if status := statusLine.FindStringSubmatch(line); status != nil {
			line, _, _ = strings.Cut(line, ` => {"`)
			if head, spread := strings.CutSuffix(line, " => {"); spread {
				end := slices.Index(lines, "}")
				if line = head; status[1] == "ok" || status[1] == "changed" {
					line += " => " + canonical("{"+strings.Join(lines[1:end+1], ""))
				}
				lines = lines[end:]
			}
			task = append(task, [2]string{status[2], strings.TrimSpace(line)})
		} else if line == "...ignoring" {
			task = append(task, [2]string{task[len(task)-1][0], line})
		} else if otherLine.MatchString(line) {
			task = append(task, [2]string{"~", strings.Join(strings.Fields(line), " ")})
		}
	}
	flush()
	return done
}
