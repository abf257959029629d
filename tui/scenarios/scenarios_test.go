// Package scenarios drives the real program in a terminal emulator. Each file under testdata is one scenario,
// in testscript's language with the commands of terminal_test.go.
package scenarios

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	// So that a change to the program makes a cached result stale.
	_ "playhead/tui"
)

var bin string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	var err error
	if bin, err = os.MkdirTemp("", "playhead-scenarios-"); err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(bin)
	if said, err := exec.Command("go", "build", "-buildvcs=false", "-o", bin, "playhead/cmd/playhead").CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", said, err)
		return 1
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // so that programs do not inherit nohup's deafness to it
	return m.Run()
}

const hosts = `[web]
web1
web2
web3

[lb]
lb1

[all:vars]
ansible_connection=local
`

func TestScenarios(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: commands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("TERM", "xterm-256color")
			env.Setenv("COLORTERM", "truecolor")
			env.Setenv("LANG", "C.UTF-8")
			env.Setenv("ANSIBLE_INVENTORY", "hosts")
			env.Values[sessionKey{}] = &session{}
			env.Defer(func() { endRuns(env.Vars) })
			return os.WriteFile(filepath.Join(env.WorkDir, "hosts"), []byte(hosts), 0o600)
		},
	})
}

// endRuns stops what a scenario has left. A run whose terminal is gone would wait a day for somebody to attach.
func endRuns(environment []string) {
	playhead := func(input string, args ...string) []byte {
		command := exec.Command(filepath.Join(bin, "playhead"), args...)
		command.Env, command.Stdin = environment, strings.NewReader(input)
		said, _ := command.Output() // a run may end by itself meanwhile
		return said
	}
	for line := range strings.Lines(string(playhead("", "runs", "--ui", "plain"))) {
		if fields := strings.Fields(line); len(fields) > 1 && (fields[1] == "paused" || fields[1] == "running") {
			playhead("quit\n", "attach", fields[0], "--commands", "-")
		}
	}
}
