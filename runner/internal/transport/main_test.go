package transport

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha1"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"playhead/runner/agent"
	"playhead/runner/askpass"
	"playhead/runner/internal/wire"
	"playhead/runner/loopback"
)

// controllerVariable makes the test program a controller that a test can kill. It holds the Endpoint and the command.
const controllerVariable = "PLAYHEAD_TEST_CONTROLLER"

type controllerOrder struct {
	Options  *Isolated
	Endpoint Endpoint
	Command  string
}

func TestMain(m *testing.M) {
	agent.Main()
	askpass.Main()
	var order controllerOrder
	if json.Unmarshal([]byte(os.Getenv(controllerVariable)), &order) == nil {
		// A shell's background job inherits an ignored SIGINT, so it is asked for, as the real program does.
		ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt)
		_, err := NewPool(Options{Isolated: order.Options}).Link(order.Endpoint).Call(ctx, shellRequest(order.Command), Streams{})
		fmt.Println(err)
		os.Exit(1)
	}
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, content string, mode os.FileMode) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), mode))
	return path
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func list(pattern string) []string { return must(filepath.Glob(pattern)) }

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

type testKey struct {
	ssh.Signer
	private ed25519.PrivateKey
}

func newKey() testKey {
	_, private, _ := ed25519.GenerateKey(nil)
	return testKey{must(ssh.NewSignerFromKey(private)), private}
}

func (k testKey) file(t testing.TB) string {
	return write(t, filepath.Join(t.TempDir(), "key"), string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(k.private, "")))), 0o600)
}

// testHost is an in-process SSH host. Its fields may be changed before it is started.
type testHost struct {
	t                  testing.TB
	home, tmp, bin     string
	hostKey, clientKey testKey
	config             *ssh.ServerConfig
	shell              loopback.Shell
	handle             loopback.Handler
	knownHosts         string

	server           *loopback.Server
	endpoint         Endpoint
	logins, sessions atomic.Int32
}

func newHost(t testing.TB, adjust ...func(*testHost)) *testHost {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	h := &testHost{t: t, home: dir + "/home", tmp: dir + "/tmp", bin: dir + "/bin", knownHosts: dir + "/known_hosts", hostKey: newKey(), clientKey: newKey()}
	for _, directory := range []string{h.home, h.tmp, h.bin} {
		check(t, os.Mkdir(directory, 0o700))
	}
	h.shell = loopback.Shell{Dir: h.home, Env: []string{"HOME=" + h.home, "TMPDIR=" + h.tmp, "PATH=" + h.bin + ":" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}}
	h.handle = func(ctx context.Context, offer ssh.NewChannel) { h.shell.Serve(ctx, offer) }
	h.config = &ssh.ServerConfig{
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if !bytes.Equal(key.Marshal(), h.clientKey.PublicKey().Marshal()) {
				return nil, errors.New("unknown key")
			}
			return nil, nil
		},
		AuthLogCallback: func(_ ssh.ConnMetadata, _ string, err error) {
			if err == nil {
				h.logins.Add(1)
			}
		},
	}
	h.config.AddHostKey(h.hostKey)
	for _, f := range adjust {
		f(h)
	}
	h.server = must(loopback.Listen(h.config, func(ctx context.Context, offer ssh.NewChannel) {
		h.sessions.Add(1)
		h.handle(ctx, offer)
	}))
	t.Cleanup(h.server.Close)
	h.endpoint = Endpoint{Address: "127.0.0.1", Port: h.server.Port(), User: "deploy", KeyFile: h.clientKey.file(t), Timeout: time.Minute}
	// A line without a port stands for every port, so it also covers a relay in front of the host.
	write(t, h.knownHosts, knownLine("127.0.0.1", h.hostKey.PublicKey()), 0o600)
	return h
}

func knownLine(host string, key ssh.PublicKey) string {
	return knownhosts.Line([]string{host}, key) + "\n"
}

func (h *testHost) address() string { return fmt.Sprintf("[127.0.0.1]:%d", h.endpoint.Port) }

func newPool(t testing.TB, options Options) *Pool {
	p := NewPool(options)
	t.Cleanup(p.Close)
	return p
}

func (h *testHost) pool() *Pool { return newPool(h.t, Options{Isolated: &Isolated{h.knownHosts}}) }

// link is the way to the host through a new pool, as in a new run.
func (h *testHost) link() Link { return h.pool().Link(h.endpoint) }

// tool puts a stand-in command first on the host's PATH.
func (h *testHost) tool(name, script string) {
	write(h.t, h.bin+"/"+name, "#!/bin/sh\n"+script+"\n", 0o755)
}

var ping = wire.Request{Module: "ping", Args: json.RawMessage(`{}`)}

func shellRequest(line string) wire.Request {
	return wire.Request{Module: "shell", Args: must(json.Marshal(map[string]string{"_raw_params": line}))}
}

func offer(name string, content []byte) wire.File {
	return wire.File{Name: name, Size: int64(len(content)), SHA1: fmt.Sprintf("%x", sha1.Sum(content))}
}

// run returns what a shell command printed, through the agent.
func run(t testing.TB, l Link, line string) string {
	t.Helper()
	reply, err := l.Call(t.Context(), shellRequest(line), Streams{})
	check(t, err)
	var result struct {
		Stdout string
		Failed bool
	}
	if err := json.Unmarshal(reply, &result); err != nil || result.Failed {
		t.Fatalf("%s gave %s", line, reply)
	}
	return result.Stdout
}

// reach logs in, without the cost of an agent.
func reach(t testing.TB, l Link) error {
	_, err := l.Raw(t.Context(), "true", nil, Streams{})
	return err
}

func tryPing(t testing.TB, l Link) error {
	_, err := l.Call(t.Context(), ping, Streams{})
	return err
}

// inBackground starts a call and returns the function that waits for its error.
func inBackground(ctx context.Context, l Link, req wire.Request) func() error {
	done := make(chan error, 1)
	go func() {
		_, err := l.Call(ctx, req, Streams{})
		done <- err
	}()
	return func() error { return <-done }
}

func wantUnreachable(t testing.TB, err error, outcomeUnknown bool, text string) {
	t.Helper()
	var u *UnreachableError
	if !errors.As(err, &u) || u.OutcomeUnknown != outcomeUnknown || !strings.Contains(u.Reason, text) {
		t.Fatalf("got %#v; want unreachable with %q and OutcomeUnknown %v", err, text, outcomeUnknown)
	}
}

// wantFailure expects an error that fails the task and leaves the host in the run.
func wantFailure(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || errors.As(err, new(*UnreachableError)) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %T %v; want a plain error with %q", err, err, text)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
