package cases

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

// Lab is one case, laid out in a temporary directory, with its hosts running. All of it ends with the test.
type Lab struct {
	Case
	// Dir holds the case's files.
	Dir string
	// Env is the controller's whole environment. Its PATH has an ssh that knows the hosts and leads nowhere else.
	Env []string

	t testing.TB
}

// Start lays the case out, starts its hosts and runs its before.sh. The test's TestMain must call agent.Main.
func (c Case) Start(t testing.TB) *Lab {
	t.Helper()
	l := c.layOut(t, c.Hosts())
	if c.File("before.sh") != nil {
		if said, err := l.Command("bash", "-e", "before.sh").CombinedOutput(); err != nil {
			t.Fatalf("before.sh: %v\n%s", err, said)
		}
	}
	return l
}

// LayOut is Start with no hosts and no before.sh, for what only looks at a case.
func (c Case) LayOut(t testing.TB) *Lab { return c.layOut(t, nil) }

func (c Case) layOut(t testing.TB, hosts []string) *Lab {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	l := &Lab{Case: c, Dir: filepath.Join(root, "case"), t: t}
	c.extract(t, l.Dir)
	tools := startFleet(t, root, hosts)
	home := filepath.Join(root, "home")
	must(t, os.Mkdir(home, 0o700))
	if len(c.Hosts()) > 0 {
		must(t, os.Mkdir(filepath.Join(l.Dir, "tmp"), 0o700))
	}
	l.Env = slices.Concat(environment(tools, "control", "root", home), []string{"LC_ALL=C.UTF-8"}, c.Option("env", ""))
	return l
}

// Command returns a command that runs on the controller, in the case's directory.
func (l *Lab) Command(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = l.Dir, slices.Clone(l.Env)
	return command
}

// Outcome is what a run printed, and how it ended.
type Outcome struct {
	Stdout, Stderr string
	Exit           int
}

// Playhead runs the playhead that is on PATH.
func (l *Lab) Playhead(args ...string) Outcome {
	l.t.Helper()
	var stdout, stderr bytes.Buffer
	command := l.Command("playhead", args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	if command.ProcessState == nil {
		l.t.Fatal(err)
	}
	return Outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Run plays the case, with more flags if any are given.
func (l *Lab) Run(flags ...string) Outcome {
	l.t.Helper()
	return l.Playhead(slices.Concat([]string{"run"}, flags, l.Args())...)
}

// After returns the lines that after.sh prints, which show what the run left on the hosts.
func (l *Lab) After() (lines []string) {
	if l.File("after.sh") == nil {
		return nil
	}
	printed, _ := l.Command("bash", "after.sh").Output() // its last command may fail
	for line := range strings.Lines(strings.ReplaceAll(string(printed), l.Dir, "$CASE")) {
		lines = append(lines, strings.TrimSpace("after: "+line))
	}
	return lines
}

// Transcript reduces an outcome to the lines that are compared, After's among them.
func (l *Lab) Transcript(o Outcome) []string {
	var lines []string
	if l.Option("compare", "") == nil {
		lines = taskLines(strings.ReplaceAll(o.Stdout, l.Dir, "$CASE"))
	}
	return slices.Concat(lines, []string{"exit " + strconv.Itoa(o.Exit)}, l.After())
}

// Check fails the test, with a diff and standard error, unless the outcome is what Ansible's was.
func (l *Lab) Check(o Outcome) {
	l.t.Helper()
	want, got := strings.Join(l.Expected(), "\n")+"\n", strings.Join(l.Transcript(o), "\n")+"\n"
	if got != want {
		l.t.Errorf("%s\nstandard error:\n%s", udiff.Unified("ansible", "playhead", want, got), o.Stderr)
	}
}
