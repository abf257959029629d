package commands

import (
	"context"
	"testing"

	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

func TestCommandAndShell(t *testing.T) {
	m := moduletest.New(t)
	m.Allow("touch", "cat")
	m.Converges(command, args{"cmd": "touch 'a b'", "chdir": m.Root, "creates": "a*"})
	m.Converges(shell, args{"_raw_params": "echo $ROOT > c", "chdir": m.Root, "creates": "c"})
	m.WantFile("/c", m.Root+"\n")
	m.Check(shell, args{"cmd": "touch $ROOT/never"}).Skipped()
	m.Run(command, args{"argv": []string{"cat"}, "stdin": "a; b"}).Changed().Want("stdout_lines", "['a; b']")
	m.Run(shell, args{"cmd": "echo no >&2; exit 3"}).Failed("non-zero").Want("rc", 3).Want("stderr", "no")
	m.Run(command, args{"cmd": "missing"}).Failed("cannot run missing").Want("rc", 2)
	if live, _, _ := m.Seen(); live != "a; b\nno\n" {
		t.Errorf("the live output was %q", live)
	}
}

func TestACancelledCommandFails(t *testing.T) {
	m := moduletest.New(t)
	var cancel func()
	m.Context, cancel = context.WithCancel(t.Context())
	cancel()
	m.Run(shell, args{"cmd": "while :; do :; done"}).Failed("cancel")
}

func TestPing(t *testing.T) {
	m := moduletest.New(t)
	m.Check(ping, nil).OK().Want("ping", "pong")
	m.Run(ping, args{"data": "crash"}).Failed("boom")
	m.Run(ping, args{"date": 1}).Failed("ping has no option date; it takes data")
}

func TestAsyncStatus(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/home/.ansible_async/j1", `{"started": true, "finished": false}`)
	m.Run(asyncStatus, args{"jid": "j1"}).OK().Want("finished", false)
	m.Write("/home/.ansible_async/j1", `{"changed": true, "finished": true, "rc": 0}`)
	m.Run(asyncStatus, args{"jid": "j1"}).Changed().Want("rc", 0)
	m.Check(asyncStatus, args{"jid": "j1", "mode": "cleanup"}).OK()
	m.Run(asyncStatus, args{"jid": "j1", "mode": "cleanup"}).OK()
	m.Run(asyncStatus, args{"jid": "j1"}).Failed("could not find job")
	m.Run(asyncStatus, args{"jid": "../j1"}).Failed("not the id of a job")
}
