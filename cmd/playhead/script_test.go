package main

import (
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"playhead/runner/agent"
)

// TestMain puts this test program on PATH under both of playhead's names.
func TestMain(m *testing.M) {
	agent.Main()
	testscript.Main(m, map[string]func(){"playhead": main, "ansible-playbook": main})
}

func TestScripts(t *testing.T) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // so that programs do not inherit nohup's deafness to it
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Setup: func(env *testscript.Env) error {
		env.Setenv("HOME", env.WorkDir)
		return nil
	}})
}
