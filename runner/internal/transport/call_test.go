package transport

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"playhead/runner/internal/wire"
)

func localLink(t *testing.T) Link {
	return newPool(t, Options{}).Link(Endpoint{Local: true, Dir: must(filepath.EvalSymlinks(t.TempDir()))})
}

// lingering is a command that notes its process id in the file "pid" and waits.
const lingering = "echo $$ > pid.part; mv pid.part pid; exec sleep 600"

func awaitPID(t *testing.T, dir string) int {
	eventually(t, "the command runs", func() bool { return read(dir+"/pid") != "" })
	return must(strconv.Atoi(strings.TrimSpace(read(dir + "/pid"))))
}

// gone also accepts a zombie, which a container without an init process never collects.
func gone(pid int) func() bool {
	return func() bool {
		return syscall.Kill(pid, 0) != nil || strings.Contains(read(fmt.Sprintf("/proc/%d/stat", pid)), ") Z ")
	}
}

// workerOf finds the process that a link's next call will run in.
func workerOf(t *testing.T, l Link) int {
	var result struct {
		Stat struct {
			Target string `json:"lnk_target"`
		}
	}
	req := wire.Request{Module: "stat", Args: json.RawMessage(`{"path": "/proc/self"}`)}
	check(t, json.Unmarshal(must(l.Call(t.Context(), req, Streams{})), &result))
	if result.Stat.Target == "" {
		t.Skip("there is no /proc")
	}
	return must(strconv.Atoi(result.Stat.Target))
}

func TestLocalWorkStartsInItsFolder(t *testing.T) {
	l := localLink(t)
	equal(t, "through the agent", run(t, l, "pwd -P"), l.Endpoint().Dir)
	result, err := l.Raw(t.Context(), "pwd -P; cat >&2; exit 7", strings.NewReader("input"), Streams{})
	check(t, err)
	equal(t, "raw", fmt.Sprintf("%s|%s|%d", result.Stdout, result.Stderr, result.Status), l.Endpoint().Dir+"\n|input|7")
}

func TestCallsShareOneAgentAndDoNotQueue(t *testing.T) {
	h := newHost(t)
	pool := h.pool()
	const calls = 20
	var all sync.WaitGroup
	for i := range calls {
		// None can finish until all have started.
		line := fmt.Sprintf("touch n%d; until [ $(ls | wc -l) -eq %d ]; do sleep 0.1; done", i, calls)
		all.Go(func() {
			equal(t, "a call", inBackground(t.Context(), pool.Link(h.endpoint), shellRequest(line))(), nil)
		})
	}
	all.Wait()
	equal(t, "logins", h.logins.Load(), 1)
	equal(t, "sessions", h.sessions.Load(), 1)
}

func TestACallIsOneRoundTrip(t *testing.T) {
	h := newHost(t)
	network := h.behindRelay()
	l := h.link()
	small := copyRequest(h.home+"/small", []byte("text"))
	small.Files[0].Data = []byte("text")
	big := bytes.Repeat([]byte("x"), 10*wire.InlineLimit)
	write(t, h.home+"/big", string(big), 0o600)
	check(t, tryPing(t, l))

	for name, req := range map[string]wire.Request{
		"ping": ping, "a command": shellRequest("true"), "a small copy": small, "a big file that is there": copyRequest(h.home+"/big", big),
	} {
		before := network.turns.Load()
		const calls = 5
		for range calls {
			reply, err := l.Call(t.Context(), req, Streams{})
			if err != nil || bytes.Contains(reply, []byte(`"failed":true`)) {
				t.Fatalf("%s: %s, %v", name, reply, err)
			}
		}
		equal(t, "round trips for "+name, network.turns.Load()-before, calls)
	}
}

func TestOutputArrivesWhileTheCommandRuns(t *testing.T) {
	l := localLink(t)
	seen := map[string]string{}
	_, err := l.Call(t.Context(), shellRequest(`printf 'a\377'; printf b >&2; until [ -e seen ]; do sleep 0.01; done`), Streams{
		Output: func(stream string, text []byte) {
			seen[stream] += string(text)
			write(t, l.Endpoint().Dir+"/seen", "", 0o600)
		},
	})
	check(t, err)
	equal(t, "output", seen["stdout"]+seen["stderr"], "a\xffb")
}

func TestASlowReaderHoldsUpNobodyElse(t *testing.T) {
	l := localLink(t)
	var once sync.Once
	_, err := l.Call(t.Context(), shellRequest("head -c 6000000 /dev/zero | tr '\\0' x; touch finished"), Streams{Output: func(string, []byte) {
		once.Do(func() { run(t, l, "until [ -e finished ]; do sleep 0.05; done") })
	}})
	check(t, err)
}

func TestFilesStreamBothWays(t *testing.T) {
	l := localLink(t)
	content := make([]byte, 3*wire.WindowSize*wire.MaxChunk+17)
	must(rand.NewChaCha8([32]byte{1}).Read(content))
	dest := l.Endpoint().Dir + "/file"
	must(l.Call(t.Context(), copyRequest(dest, content), sending(bytes.NewReader(content))))
	equal(t, "the copy is whole", read(dest) == string(content), true)

	var back bytes.Buffer
	must(l.Call(t.Context(), fetchRequest(dest), Streams{Fetched: &back}))
	equal(t, "the fetched file is whole", bytes.Equal(back.Bytes(), content), true)

	closed := must(os.Create(dest + ".closed"))
	closed.Close()
	_, err := l.Call(t.Context(), fetchRequest(dest), Streams{Fetched: closed})
	wantFailure(t, err, "cannot store")
	check(t, tryPing(t, l))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAnInterruptedCopyLeavesTheOldFile(t *testing.T) {
	h := newHost(t)
	network := h.behindRelay()
	l := h.link()
	content := bytes.Repeat([]byte("new"), wire.WindowSize*wire.MaxChunk)
	dest := write(t, h.home+"/etc/file", "old", 0o600)
	copyUntil := func(r io.Reader) (json.RawMessage, error) {
		return l.Call(t.Context(), copyRequest(dest, content), sending(io.MultiReader(bytes.NewReader(content[:len(content)/2]), r)))
	}

	reply, err := copyUntil(iotest.ErrReader(errors.New("bad sector")))
	if err != nil || !bytes.Contains(reply, []byte("bad sector")) {
		t.Errorf("got %s, %v", reply, err)
	}
	equal(t, "the file is the old one", read(dest) == "old", true)
	_, err = copyUntil(readerFunc(func([]byte) (int, error) { network.cut(); return 0, io.EOF }))
	wantUnreachable(t, err, true, "lost")
	eventually(t, "no temporary file is left", func() bool { return len(list(h.home+"/etc/*"))+len(list(h.tmp+"/*")) == 1 })
	equal(t, "the file is still the old one", read(dest) == "old", true)
}

func TestAnAgentKilledDuringACopyLeavesTheOldFile(t *testing.T) {
	h := newHost(t)
	l := h.link()
	agent := must(os.FindProcess(workerOf(t, l)))
	content := bytes.Repeat([]byte("new"), wire.WindowSize*wire.MaxChunk)
	dest := write(t, h.home+"/file", "old", 0o600)
	kill := readerFunc(func([]byte) (int, error) { return 0, cmp.Or(agent.Kill(), io.EOF) })
	_, err := l.Call(t.Context(), copyRequest(dest, content), sending(io.MultiReader(bytes.NewReader(content[:len(content)/2]), kill)))
	wantUnreachable(t, err, true, "")
	equal(t, "the file is the old one", read(dest) == "old", true)
}

func TestCancellingKillsTheWork(t *testing.T) {
	for name, start := range map[string]func(context.Context, Link) error{
		"call": func(ctx context.Context, l Link) error { return inBackground(ctx, l, shellRequest(lingering))() },
		"raw": func(ctx context.Context, l Link) error {
			_, err := l.Raw(ctx, lingering, nil, Streams{})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := localLink(t)
			ctx, cancel := context.WithCancel(t.Context())
			done := make(chan error)
			go func() { done <- start(ctx, l) }()
			pid := awaitPID(t, l.Endpoint().Dir)
			cancel()
			equal(t, "the error", <-done, context.Canceled)
			eventually(t, "the command is dead", gone(pid))
			check(t, tryPing(t, l))
		})
	}
}

func TestCloseEndsRunningWork(t *testing.T) {
	l := localLink(t)
	wait := inBackground(t.Context(), l, shellRequest(lingering))
	pid := awaitPID(t, l.Endpoint().Dir)
	l.pool.Close()
	equal(t, "the error", wait(), errClosed)
	equal(t, "the command is dead", gone(pid)(), true)
	equal(t, "a later call", tryPing(t, l), errClosed)
}

func TestNothingOutlivesAKilledController(t *testing.T) {
	dir := t.TempDir()
	cmd := startController(t, controllerOrder{Endpoint: Endpoint{Local: true, Dir: dir}, Command: "echo $PPID > agent; " + lingering})
	pid := awaitPID(t, dir)
	check(t, cmd.Process.Kill())
	eventually(t, "the command is dead", gone(pid))
	eventually(t, "the agent is dead", gone(must(strconv.Atoi(strings.TrimSpace(read(dir+"/agent"))))))
}

func TestATaskIsNeverSentTwice(t *testing.T) {
	h := newHost(t)
	h.endpoint.Timeout = 10 * time.Second
	network := h.behindRelay()
	l := h.link()
	_, err := l.Call(t.Context(), shellRequest("echo killed >> log; kill -9 $PPID"), Streams{})
	wantUnreachable(t, err, true, "status 137")

	wait := inBackground(t.Context(), l, shellRequest("echo cut >> log; "+lingering))
	pid := awaitPID(t, h.home)
	network.cut()
	wantUnreachable(t, wait(), true, "lost")
	eventually(t, "the command is dead", gone(pid))
	equal(t, "what ran", run(t, l, "cat log"), "killed\ncut")
}

func TestASilentHostBecomesUnreachable(t *testing.T) {
	h := newHost(t)
	h.endpoint.SSHArgs = "-o ServerAliveInterval=1 -o ServerAliveCountMax=2"
	network := h.behindRelay()
	_, err := h.link().Raw(t.Context(), "echo started; sleep 600", nil, Streams{Output: func(string, []byte) { network.silent.Store(true) }})
	wantUnreachable(t, err, true, "silent for 2s")
}

func TestAConnectionLostWhileIdleIsMadeAgain(t *testing.T) {
	h := newHost(t)
	network := h.behindRelay()
	l := h.link()
	check(t, tryPing(t, l))
	conn := must(l.machine().connect(t.Context()))
	conn.shell.(*sshShell).watchedConn.heard.Add(-int64(3 * time.Hour)) // as after the controller slept
	network.cut()
	check(t, tryPing(t, l))
	equal(t, "logins", h.logins.Load(), 2)
}

func TestAConnectionFoundDeadBeforeTheWorkIsSentIsMadeAgain(t *testing.T) {
	h := newHost(t)
	network := h.behindRelay()
	l := h.link()
	check(t, tryPing(t, l))
	network.stale.Store(true)
	result, err := l.Raw(t.Context(), "cat >> log; cat log", strings.NewReader("whole"), Streams{})
	check(t, err)
	equal(t, "what it read", string(result.Stdout), "whole")
	equal(t, "logins", h.logins.Load(), 2)
}

func TestResetLetsRunningWorkFinish(t *testing.T) {
	h := newHost(t)
	l := h.link()
	wait := inBackground(t.Context(), l, shellRequest("echo $PPID > pid.part; mv pid.part pid; until [ -e go ]; do sleep 0.02; done"))
	oldAgent := awaitPID(t, h.home)
	l.Reset()
	run(t, l, "touch go")
	check(t, wait())
	equal(t, "logins", h.logins.Load(), 2)
	eventually(t, "the old agent has ended", gone(oldAgent))
}

func TestManyHostsMayResetOneDelegate(t *testing.T) {
	l := newHost(t).link()
	var all sync.WaitGroup
	for range 30 {
		all.Go(func() { l.Reset(); equal(t, "a command", reach(t, l), nil) })
	}
	all.Wait()
}

func TestAsyncJobs(t *testing.T) {
	start := func(l Link, line string, limit int) (file string) {
		req := shellRequest(line)
		req.Async, req.Env = limit, map[string]string{"ANSIBLE_ASYNC_DIR": l.Endpoint().Dir + "/jobs"}
		var job struct {
			Changed, Started, Finished bool
			ID                         string `json:"ansible_job_id"`
			File                       string `json:"results_file"`
		}
		check(t, json.Unmarshal(must(l.Call(t.Context(), req, Streams{})), &job))
		equal(t, "the reply", fmt.Sprint(job.Changed, job.Started, job.Finished), "true true false")
		equal(t, "the file", job.File, l.Endpoint().Dir+"/jobs/"+job.ID)
		return job.File
	}
	l := localLink(t)
	overdue := start(l, lingering, 2)
	released := start(l, "until [ -e go ]; do sleep 0.02; done; echo released", 600)
	equal(t, "while it runs", read(released), `{"started":true,"finished":false,"ansible_job_id":"`+filepath.Base(released)+`"}`)
	equal(t, "its mode", must(os.Stat(released)).Mode().Perm(), 0o600)

	l.pool.Close()
	write(t, l.Endpoint().Dir+"/go", "", 0o600)
	eventually(t, "the job has a result", func() bool { return strings.Contains(read(released), `"stdout":"released"`) })
	eventually(t, "the other is out of time", func() bool { return strings.Contains(read(overdue), "Timeout exceeded") })
	eventually(t, "its command is dead", gone(awaitPID(t, l.Endpoint().Dir)))
}

func TestRawIsBounded(t *testing.T) {
	l := localLink(t)
	defer func(usual int64) { rawRunaway = usual }(rawRunaway)
	rawRunaway = 40 << 20
	_, err := l.Raw(t.Context(), "cat /dev/zero", nil, Streams{})
	wantFailure(t, err, "stopped for printing more than 40 MB")

	cut, err := l.Raw(t.Context(), "head -c 34000000 /dev/zero; exit 3", nil, Streams{})
	equal(t, "the error", err, ErrOutputCut)
	equal(t, "the status", cut.Status, 3)

	result, err := l.Raw(t.Context(), "sleep 600 & echo $!", nil, Streams{})
	check(t, err)
	check(t, syscall.Kill(must(strconv.Atoi(strings.TrimSpace(string(result.Stdout)))), syscall.SIGKILL))
}
