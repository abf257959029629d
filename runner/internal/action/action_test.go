package action

import (
	"crypto/ed25519"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"playhead/runner/agent"
	"playhead/runner/internal/transport"
	"playhead/runner/loopback"
	"playhead/templating"
)

func TestMain(m *testing.M) {
	agent.Main()
	os.Exit(m.Run())
}

type variables map[string]any

func (v variables) Lookup(name string) (any, bool) { value, ok := v[name]; return value, ok }
func (v variables) Names() []string                { return nil }

// bench is a playbook's directory, and a task that runs in it on a local connection.
type bench struct {
	*testing.T
	dir  string
	task Task
}

func newBench(t *testing.T) *bench {
	dir, pool := t.TempDir(), transport.NewPool(transport.Options{})
	t.Cleanup(pool.Close)
	t.Setenv("HOME", t.TempDir())
	local := transport.Endpoint{Local: true, Dir: dir}
	return &bench{t, dir, Task{
		Host: "web1", Vars: variables{"name": "shop"}, MachineVars: variables{}, Templar: &templating.Env{SearchPath: []string{dir}},
		Link: pool.Link(local), Pool: pool, Own: func() (transport.Endpoint, error) { return local, nil },
	}}
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) write(name, content string) {
	b.Helper()
	path := filepath.Join(b.dir, name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o755))
	b.must(os.WriteFile(path, []byte(content), 0o700))
}

func (b *bench) wantFile(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(filepath.Join(b.dir, name)); err != nil || string(got) != want {
		b.Errorf("%s holds %.80q (%v), want %.80q", name, got, err, want)
	}
}

// want runs a task, and checks that it is ok, changed or skipped, or else that its failure holds that text.
func (b *bench) want(status string, check bool, module string, args ...any) *templating.Dict {
	b.Helper()
	task := b.task
	task.Module, task.Args, task.Check = module, templating.DictOf(args...), check
	result, err := Run(b.Context(), &task)
	got := "ok"
	switch {
	case err != nil:
		got = err.Error()
	case isSet(result, "failed"):
		got = textOf(result, "msg")
	case isSet(result, "skipped"):
		got = "skipped"
	case isSet(result, "changed"):
		got = "changed"
	}
	if failed := err != nil || isSet(result, "failed"); got != status && (!failed || len(status) <= len("changed") || !strings.Contains(got, status)) {
		b.Fatalf("%s: got %q, want %q", module, got, status)
	}
	return result
}

func (b *bench) converges(module string, args ...any) {
	b.Helper()
	b.want("changed", true, module, args...)
	b.want("changed", false, module, args...)
	b.want("ok", false, module, args...)
	b.want("ok", true, module, args...)
}

func TestCopy(t *testing.T) {
	b, large := newBench(t), strings.Repeat("x", 1<<20)
	b.write("files/site/sub/large", large)
	b.must(os.Symlink("..", b.dir+"/files/site/sub/loop"))
	b.converges("copy", "src", "site/", "dest", "out", "mode", "preserve")
	b.wantFile("out/sub/loop/sub/large", large)
	b.converges("copy", "content", templating.DictOf("b", 1, "a", []any{true}), "dest", "json")
	b.wantFile("json", `{"b": 1, "a": [true]}`)
	b.converges("copy", "content", "\xff\x00", "dest", "binary")
	b.wantFile("binary", "\xff\x00")
	b.want("set remote_src", false, "copy", "src", "none", "dest", "x")
}

func TestTemplateAndAssemble(t *testing.T) {
	b := newBench(t)
	b.write("templates/t.j2", "é [[ name ]]\n")
	b.converges("template", "src", "t.j2", "dest", "out/", "variable_start_string", "[[", "variable_end_string", "]]",
		"newline_sequence", `\r\n`, "output_encoding", "latin-1")
	b.wantFile("out/t.j2", "\xe9 shop\r\n")
	b.write("files/parts/2", "two")
	b.write("files/parts/1", "one")
	b.converges("assemble", "src", "parts", "dest", "all", "remote_src", false)
	b.wantFile("all", "one\ntwo")
	b.want("Not a directory", true, "assemble", "src", "parts", "dest", "all/", "remote_src", false)
}

func TestAReplyIsNeverATemplate(t *testing.T) {
	b := newBench(t)
	result := b.want("ok", false, "ping", "data", "{{ name }}")
	rendered, err := b.task.Templar.Render(result, b.task.Vars)
	b.must(err)
	if textOf(rendered.(*templating.Dict), "ping") != "{{ name }}" {
		t.Errorf("rendering gave %s", templating.Repr(rendered))
	}
}

func TestFetch(t *testing.T) {
	b := newBench(t)
	for _, content := range []string{"", strings.Repeat("x", 1<<20)} {
		b.write("log", content)
		b.want("skipped", true, "fetch", "src", "log", "dest", "got")
		b.want("changed", false, "fetch", "src", "log", "dest", "got")
		b.want("ok", false, "fetch", "src", "log", "dest", "got")
		b.wantFile("got/web1/log", content)
	}
	b.want("ok", false, "fetch", "src", "none", "dest", "never", "fail_on_missing", false)
	b.want("would write outside", false, "fetch", "src", "got/../../log", "dest", "never")
	b.task.Host = "../up"
	b.want("would write outside", false, "fetch", "src", "log", "dest", "never")
	if left, _ := fs.Glob(os.DirFS(b.dir), "got/web1/.*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRawAndScript(t *testing.T) {
	b := newBench(t)
	b.want("skipped", true, "raw", "_raw_params", "echo hi")
	b.want("non-zero", false, "raw", "_raw_params", "exit 3")
	b.write("files/my script", "#!/bin/sh\necho \"$1 $WORD\" > made; ls -ld \"${0%/*}\" | cut -c1-10\n")
	b.task.Env = map[string]string{"WORD": "it's\n100%"}
	args := []any{"cmd", `'my script' "a b"`, "chdir", b.dir, "creates", b.dir + "/made"}
	b.want("changed", true, "script", args...)
	if mode := textOf(b.want("changed", false, "script", args...), "stdout"); mode != "drwx------\n" {
		t.Errorf("its folder was %q", mode)
	}
	b.wantFile("made", "a b it's\n100%\n")
	b.want("skipped", false, "script", args...)
	if left, _ := os.ReadDir(os.Getenv("HOME")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestUnarchiveNeedsItsSourceOnlyIfCreatesIsMissing(t *testing.T) {
	b := newBench(t)
	b.want("skipped", false, "unarchive", "src", "none.zip", "dest", b.dir, "creates", b.dir)
	b.want("set remote_src", false, "unarchive", "src", "none.zip", "dest", b.dir)
}

func TestABackEndComesFromAFixedList(t *testing.T) {
	b := newBench(t)
	b.task.MachineVars = variables{"ansible_package_use": "shell"}
	b.want(`does not know the package manager "shell"`, false, "package", "name", "x", "state", "present")
}

func TestGatherFacts(t *testing.T) {
	result := newBench(t).want("ok", true, "gather_facts", "parallel", true, "gather_subset", "!all,!min")
	if !isSet(result, "ansible_facts") {
		t.Errorf("got %s", templating.Repr(result))
	}
}

// overSSH moves the task to a server in this process, whose commands run in the bench's directory.
func (b *bench) overSSH() *loopback.Server {
	_, private, err := ed25519.GenerateKey(nil)
	b.must(err)
	key, err := ssh.NewSignerFromKey(private)
	b.must(err)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(key)
	server, err := loopback.Listen(config, loopback.Shell{Dir: b.dir, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir}}.Serve)
	b.must(err)
	b.Cleanup(server.Close)
	pool := transport.NewPool(transport.Options{Isolated: &transport.Isolated{KnownHostsFile: b.dir + "/known_hosts"}})
	b.Cleanup(pool.Close)
	b.task.Link = pool.Link(transport.Endpoint{Address: "127.0.0.1", Port: server.Port(), User: "app", TrustAnyKey: true})
	return server
}

func TestReboot(t *testing.T) {
	b := newBench(t)
	b.write("boot", "one")
	b.write("sbin/shutdown", "#!/bin/sh\necho \"$*\" > boot\n")
	args := []any{"search_paths", b.dir + "/sbin", "boot_time_command", "cat boot", "test_command", "test -s boot", "pre_reboot_delay", 130, "msg", "it's time"}
	b.want("would reboot the controller", false, "reboot", args...)
	b.overSSH()
	b.want("changed", true, "reboot", args...)
	b.wantFile("boot", "one")
	b.want("changed", false, "reboot", args...)
	b.wantFile("boot", "-r 2 it's time\n")
	b.want("timed out", false, "reboot", append(args, "reboot_timeout", 0)...)
}

func TestWaitForConnection(t *testing.T) {
	b := newBench(t)
	b.want("ok", false, "wait_for_connection")
	b.want("skipped", true, "wait_for_connection")
	b.overSSH().Close()
	if result := b.want("timed out", false, "wait_for_connection", "timeout", 1); result == nil {
		t.Error("the host is unreachable, rather than failed")
	}
}

func TestSynchronizeOnOneMachine(t *testing.T) {
	if _, err := exec.LookPath("rsync"); err != nil {
		t.Skip("rsync is not installed")
	}
	b := newBench(t)
	b.write("files/site/index", "one")
	b.converges("synchronize", "src", "site/", "dest", b.dir+"/out")
	b.wantFile("out/index", "one")
}

func TestSynchronizeReachesTheHostFromTheController(t *testing.T) {
	b := newBench(t)
	b.write("bin/rsync", "#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
	b.task.Env = map[string]string{"PATH": b.dir + "/bin"}
	b.task.Own = func() (transport.Endpoint, error) {
		return transport.Endpoint{Address: "2001:db8::1", Port: 2222, User: "app", Become: transport.Become{Method: "sudo", User: "db"}}, nil
	}
	got := textOf(b.want("changed", false, "synchronize", "mode", "pull", "src", "/logs/", "dest", "-here", "owner", false), "msg")
	want := "--no-owner\n--rsh=ssh -S none -o Port=2222\n--rsync-path=sudo -u db rsync\n--out-format=%i %n%L\n--\napp@[2001:db8::1]:/logs/\n" + b.dir + "/-here\n"
	if !strings.HasSuffix(got, want) {
		t.Errorf("rsync got\n%s", got)
	}
}
