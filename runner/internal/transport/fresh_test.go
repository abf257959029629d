package transport

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/wire"
)

func TestAWorkerIsKeptUntilSomethingMayHaveChanged(t *testing.T) {
	h, other := newHost(t), Endpoint{Local: true, Dir: t.TempDir()}
	pool := h.pool()
	l := pool.Link(h.endpoint)
	directory := func(path string) func() {
		req := wire.Request{Module: "file", Args: must(json.Marshal(map[string]string{"path": path, "state": "directory"}))}
		return func() { must(l.Call(t.Context(), req, Streams{})) }
	}
	for _, c := range []struct {
		name    string
		do      func()
		changes bool
	}{
		{"a module that reads", func() { check(t, tryPing(t, l)) }, false},
		{"a module that finds nothing to do", directory(h.home), false},
		{"a module that changes something", directory(h.home + "/new"), true},
		{"a command", func() { run(t, l, "true") }, true},
		{"raw", func() { check(t, reach(t, l)) }, true},
		{"a command on another machine", func() { run(t, pool.Link(other), "true") }, true},
		{"a stop", pool.NoteChange, true},
	} {
		// A worker also ends when it has been idle for a while, as it may be on a busy machine.
		eventually(t, c.name+" has its effect on the worker", func() bool {
			before, mark := workerOf(t, l), pool.Mark()
			c.do()
			equal(t, c.name+" counts as a change", pool.ChangedSince(mark), c.changes)
			replaced := workerOf(t, l) != before
			if c.changes && !replaced {
				t.Fatalf("the worker outlived %s", c.name)
			}
			return replaced == c.changes
		})
	}
	equal(t, "logins", h.logins.Load(), 1)
}

func TestATaskGoesThroughTheLoginShellAgain(t *testing.T) {
	h := newHost(t)
	h.tool("login-shell", `. "$HOME/profile"; exec /bin/sh "$@"`)
	h.shell.Env = append(h.shell.Env, "SHELL="+h.bin+"/login-shell")
	write(t, h.home+"/profile", "export STAGE=old\n", 0o600)
	l := h.link()
	equal(t, "at first", run(t, l, "echo $STAGE; echo 'umask 077; export TOOL=new' > profile"), "old")
	equal(t, "afterwards", run(t, l, "echo $STAGE $TOOL $(umask)"), "new 0077")
	equal(t, "sessions", h.sessions.Load(), 1)
}

func TestWithoutAMasterConnectionAChangeLeadsToANewLogin(t *testing.T) {
	h := newHost(t)
	h.endpoint.SSHArgs = "-o ControlMaster=no"
	l := h.link()
	check(t, tryPing(t, l))
	run(t, l, "true")
	equal(t, "logins before a change", h.logins.Load(), 1)
	check(t, tryPing(t, l))
	equal(t, "logins after it", h.logins.Load(), 2)
}

func TestIdleConnectionsMakeRoom(t *testing.T) {
	h := newHost(t)
	pool := h.pool()
	pool.descriptors.limit = 3
	var all sync.WaitGroup
	for i := range 12 {
		e := h.endpoint
		e.User = fmt.Sprint("user", i)
		all.Go(func() { equal(t, e.User, reach(t, pool.Link(e)), nil) })
	}
	all.Wait()
	open := 0
	for _, m := range pool.machines {
		if m.current.value.ctx.Err() == nil {
			open++
		}
	}
	equal(t, "at most three are open", open <= 3, true)
}

func TestACancelledCommandMayCleanUpAndSparesTheOthers(t *testing.T) {
	h := newHost(t)
	l := h.link()
	bystander := inBackground(t.Context(), l, shellRequest("until [ -e go ]; do sleep 0.02; done"))
	ctx, cancel := context.WithCancel(t.Context())
	// The child has a process group of its own, and takes no notice of TERM.
	stubborn := `perl -e 'setpgrp; $SIG{TERM} = "IGNORE"; system "echo $$ > part; mv part pid"; sleep 600' || (trap "" TERM; ` + "exec sh -c '" + lingering + "')"
	wait := inBackground(ctx, l, shellRequest("trap 'touch cleaned; exit' TERM; { "+stubborn+"; } & wait"))
	pid := awaitPID(t, h.home)
	cancel()
	equal(t, "the error", wait(), context.Canceled)
	eventually(t, "it has cleaned up", func() bool { return len(list(h.home+"/cleaned")) == 1 })
	eventually(t, "what ignores TERM is killed", gone(pid))
	write(t, h.home+"/go", "", 0o600)
	check(t, bystander())
}

func TestACallCancelledBeforeItsWorkerStartsNeverRuns(t *testing.T) {
	h := newHost(t)
	h.tool("sudo", `touch "$HOME/asked"; until [ -e "$HOME/go" ]; do sleep 0.02; done; until [ "$1" = /bin/sh ]; do shift; done; exec "$@"`)
	h.endpoint.Become.Method = "sudo"
	l := h.link()
	ctx, cancel := context.WithCancel(t.Context())
	wait := inBackground(ctx, l, shellRequest("touch ran"))
	eventually(t, "sudo runs", func() bool { return len(list(h.home+"/asked")) == 1 })
	cancel()
	equal(t, "the error", wait(), context.Canceled)
	write(t, h.home+"/go", "", 0o600)
	equal(t, "what ran", run(t, l, "ls"), "asked\ngo")
}

func TestCommandsIgnoreNoSignal(t *testing.T) {
	out := run(t, localLink(t), `sh -c 'kill -PIPE $$; echo ignored'; sh -c 'kill -HUP $$; echo ignored'; sh -c 'kill -INT $$; echo ignored'; true`)
	equal(t, "what survived", out, "")
}

func TestAnAsyncJobCountsAsAChangeUntilItIsCancelled(t *testing.T) {
	l := localLink(t)
	env := map[string]string{"ANSIBLE_ASYNC_DIR": l.Endpoint().Dir + "/jobs"}
	req := shellRequest(lingering)
	req.Async, req.Env = 600, env
	var job struct {
		ID string `json:"ansible_job_id"`
	}
	check(t, json.Unmarshal(must(l.Call(t.Context(), req, Streams{})), &job))
	pid := awaitPID(t, l.Endpoint().Dir)
	equal(t, "while it runs", l.pool.ChangedSince(l.pool.Mark()), true)
	cancel := wire.Request{Module: "async_status", Args: must(json.Marshal(map[string]any{"jid": job.ID, "_cancel": true})), Env: env}
	must(l.Call(t.Context(), cancel, Streams{}))
	equal(t, "its command is dead", gone(pid)(), true)
	equal(t, "afterwards", l.pool.ChangedSince(l.pool.Mark()), false)
}

func TestBytesThatAreNotUTF8FailTheTaskOrArriveWhole(t *testing.T) {
	l, req := localLink(t), shellRequest(`printf 'caf\351'`)
	reply := string(must(l.Call(t.Context(), req, Streams{})))
	equal(t, reply, strings.Contains(reply, `"failed":true`) && !strings.Contains(reply, "caf"), true)
	req.AnyBytes = true
	reply = string(must(l.Call(t.Context(), req, Streams{})))
	equal(t, reply, strings.Contains(reply, "\"stdout\":\"caf\xe9\""), true)
}

// askOperator uses a terminal as an operator would, and returns what it showed.
func askOperator(t *testing.T, l Link, dir string) string {
	term := l.OpenTerminal(t.Context(), TerminalOptions{Dir: dir, Env: map[string]string{"TERM": "dumb", "STAGE": "test"}, Columns: 100, Rows: 30})
	defer term.Close()
	var screen []byte
	await := func(text string) {
		for buffer := make([]byte, 4096); !strings.Contains(string(screen), text); {
			n, err := term.Read(buffer)
			if err != nil {
				_, cause := term.Wait()
				t.Fatalf("the terminal ended (%v) before showing %q:\n%s", cause, text, screen)
			}
			screen = append(screen, buffer[:n]...)
		}
	}
	must(io.WriteString(term, "echo \"[$(id -un) $STAGE $(pwd -P) $(stty size)]\"\n"))
	await(" test " + dir + " 30 100]")
	check(t, term.Resize(120, 40))
	must(io.WriteString(term, "until [ \"$(stty size)\" = '40 120' ]; do sleep 0.02; done; sh -c 'echo re$((0))sized; exec sleep 600'\n"))
	await("re0sized")
	must(io.WriteString(term, "\x03"))
	await("^C")
	must(io.WriteString(term, "exit 7\n"))
	screen = append(screen, must(io.ReadAll(term))...)
	equal(t, "the exit status", must(term.Wait()), 7)
	return string(screen)
}

func TestTerminal(t *testing.T) {
	h := newHost(t)
	l := h.link()
	check(t, tryPing(t, l))
	askOperator(t, l, h.tmp)
	equal(t, "logins", h.logins.Load(), 1)

	term := l.OpenTerminal(t.Context(), TerminalOptions{Command: lingering})
	pid := awaitPID(t, h.home)
	check(t, term.Close())
	eventually(t, "a hang-up ends it", gone(pid))

	lost := l.OpenTerminal(t.Context(), TerminalOptions{Dir: "/no/such", Command: "echo opened"})
	equal(t, "what it shows", string(must(io.ReadAll(lost))), "Cannot change to the task's directory /no/such: no such file or directory\r\nopened\r\n")
}

func TestACarrierTakesThePlaceOfSSH(t *testing.T) {
	pool := newPool(t, Options{})
	carrier := &launch.Local{Work: &pool.work, Env: []string{"HOME=" + t.TempDir(), "WHERE=inside", "PATH=" + os.Getenv("PATH")}}
	l := pool.Link(Endpoint{Address: "box", Carrier: carrier})
	equal(t, "through the agent", run(t, l, "echo $WHERE"), "inside")
	equal(t, "raw", string(must(l.Raw(t.Context(), "echo $WHERE", nil, Streams{})).Stdout), "inside\n")
}

func TestOnlyWorkThatIgnoresTheLoginSharesAWorkerAfterAChange(t *testing.T) {
	h := newHost(t)
	if strings.HasPrefix(h.tmp, "/home/") || strings.HasPrefix(h.tmp, "/root/") || strings.HasPrefix(h.tmp, "/run/") {
		t.Skip("temporary files are not plain here")
	}
	h.tool("login-shell", `echo >> "$HOME/starts"; . "$TMPDIR/profile"; exec /bin/sh "$@"`)
	h.shell.Env = append(h.shell.Env, "SHELL="+h.bin+"/login-shell")
	write(t, h.tmp+"/profile", "", 0o600)
	l := h.link()
	put := func(name, line string, mode any) (starts int) {
		args := map[string]any{"path": h.tmp + "/" + name, "line": line, "create": true, "mode": mode}
		must(l.Call(t.Context(), wire.Request{Module: "lineinfile", Args: must(json.Marshal(args))}, Streams{}))
		return len(read(h.home + "/starts"))
	}
	modeOf := func(name string) os.FileMode { return must(os.Stat(h.tmp + "/" + name)).Mode().Perm() }
	eventually(t, "two plain edits share a worker", func() bool { return put("a", rand.Text(), "0644") == put("b", rand.Text(), "0644") })
	put("profile", "umask 077", "0644")
	put("key", "text", nil)
	equal(t, "a file that takes its mode from the login", modeOf("key"), 0o600)
	put("profile", "umask 027", "0644")
	put("folder/file", "text", "0644")
	equal(t, "a folder that does", modeOf("folder"), 0o750)

	makeFolders := func(name string) (starts int) {
		args := map[string]any{"path": h.tmp + "/" + name + "/inner", "state": "directory", "mode": "0755"}
		must(l.Call(t.Context(), wire.Request{Module: "file", Args: must(json.Marshal(args))}, Streams{}))
		equal(t, "a parent that takes the task's mode", modeOf(name), 0o755)
		return len(read(h.home + "/starts"))
	}
	eventually(t, "new folders share a worker", func() bool {
		first, second := makeFolders(rand.Text()), makeFolders(rand.Text())
		return first == second
	})
}
