package transport

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestTheAgentIsUploadedOnceAndChecked(t *testing.T) {
	h := newHost(t)
	var racing sync.WaitGroup
	for range 2 {
		l := h.link()
		racing.Go(func() { equal(t, "one of two runs at once", tryPing(t, l), nil); l.pool.Close() })
	}
	racing.Wait()
	files := list(h.home + "/.playhead/*")
	if len(files) != 1 {
		t.Fatalf("the folder holds %v", files)
	}
	installed := must(os.Stat(files[0]))
	equal(t, "the folder's mode", must(os.Stat(h.home+"/.playhead")).Mode().Perm(), 0o700)
	equal(t, "where work starts", run(t, h.link(), "pwd -P"), h.home)
	equal(t, "the next run uses the same file", os.SameFile(installed, must(os.Stat(files[0]))), true)

	check(t, os.Remove(files[0]))
	write(t, files[0], "#!/bin/sh\ntouch "+h.home+"/ran\n", 0o700)
	for i := range 4 {
		old := write(t, fmt.Sprint(h.home, "/.playhead/agent-old", i), "", 0o700)
		check(t, os.Chtimes(old, time.Time{}, time.Now().AddDate(0, 0, -1-i)))
	}
	check(t, tryPing(t, h.link()))
	equal(t, "an altered agent ran", len(list(h.home+"/ran")), 0)
	equal(t, "old agents kept", fmt.Sprint(list(h.home+"/.playhead/agent-old*")), fmt.Sprintf("[%[1]s0 %[1]s1]", h.home+"/.playhead/agent-old"))
	equal(t, "files in the temporary folder", len(list(h.tmp+"/*")), 0)
}

func TestAnUnsafeOrMissingHomeIsNotUsed(t *testing.T) {
	for name, prepare := range map[string]func(h *testHost){
		"missing": func(h *testHost) { h.shell.Env = append(h.shell.Env, "HOME="+h.home+"/missing") },
		"writable by others": func(h *testHost) {
			check(t, os.Mkdir(h.home+"/.playhead", 0o700))
			check(t, os.Chmod(h.home+"/.playhead", 0o770))
		},
		"a symbolic link": func(h *testHost) {
			check(t, os.Mkdir(h.home+"/elsewhere", 0o700))
			check(t, os.Symlink("elsewhere", h.home+"/.playhead"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, prepare)
			l := h.link()
			equal(t, "where work starts", run(t, l, "pwd -P"), h.home)
			equal(t, "files in the home", len(list(h.home+"/*/*")), 0)
			l.pool.Close()
			eventually(t, "the temporary agent is removed", func() bool { return len(list(h.tmp+"/*")) == 0 })
		})
	}
}

func TestAPlatformWithoutAnAgent(t *testing.T) {
	h := newHost(t)
	h.tool("uname", `printf 'SunOS \033[2Jsun4v\n'`)
	l := h.link()
	err := tryPing(t, l)
	wantFailure(t, err, "no agent for SunOS [2Jsun4v")
	wantFailure(t, err, "raw and script")
	check(t, reach(t, l))
}

// standInSudo takes the password "letmein", after a banner that has no last newline.
const standInSudo = `echo "$*" >> "$HOME/sudo.log"
printf 'Do not share your password: it is yours\nWelcome'
case " $1 $2 $3 " in *" -n "*) echo "sudo: a password is required" >&2; exit 1;; esac
until printf password: >&2; read -r answer || exit 1; [ "$answer" = letmein ]; do echo "Sorry, $answer is wrong." >&2; done
until [ "$1" = /bin/sh ]; do shift; done
BECAME=yes exec "$@"`

func TestBecomeWithAPassword(t *testing.T) {
	h := newHost(t)
	h.tool("sudo", standInSudo)
	pool := h.pool()
	as := func(b Become) Link {
		e := h.endpoint
		e.Become = b
		return pool.Link(e)
	}
	l := as(Become{Password: "letmein"})
	equal(t, "through the agent", run(t, l, "echo $BECAME"), "yes")
	equal(t, "sessions", h.sessions.Load(), 1)
	result, err := l.Raw(t.Context(), "cat; echo $BECAME; printf password: >&2", strings.NewReader("input "), Streams{})
	check(t, err)
	equal(t, "raw", string(result.Stdout)+string(result.Stderr), "input yes\npassword:")
	equal(t, "the password is on a command line", strings.Contains(read(h.home+"/sudo.log"), "letmein"), false)

	err = tryPing(t, as(Become{Password: "hunter2"}))
	wantFailure(t, err, "Incorrect sudo password")
	equal(t, "the password is in the error", strings.Contains(err.Error(), "hunter2"), false)
	wantFailure(t, tryPing(t, as(Become{Method: "sudo"})), "Missing sudo password")
	wantFailure(t, tryPing(t, as(Become{Method: "pbrun"})), `"pbrun" is not supported`)
	wantFailure(t, tryPing(t, as(Become{Method: "su", User: "--help"})), "not an account's name")
	wantFailure(t, tryPing(t, as(Become{Exe: "no-such-sudo"})), "not found")
	equal(t, "becoming the login account", run(t, as(Become{User: h.endpoint.User}), "echo $BECAME"), "")
	equal(t, "logins", h.logins.Load(), 1)

	h.tool("chatty", `printf password: >&2; read -r answer; echo "no: $answer"; exit 1`)
	wantFailure(t, tryPing(t, as(Become{Exe: "chatty", Password: "hunter2"})), "no: ********")
}

func TestLocalBecomeOnATerminal(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	doas := write(t, filepath.Join(dir, "doas"), "#!/bin/sh\n[ -t 0 ] || exit 1\n"+standInSudo, 0o755)
	l := newPool(t, Options{}).Link(Endpoint{Local: true, Dir: dir, Become: Become{Method: "doas", Exe: doas, User: "other", Password: "letmein"}})
	equal(t, "through the agent", run(t, l, "echo $BECAME"), "yes")
}
