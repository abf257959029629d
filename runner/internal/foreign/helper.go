package foreign

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

//go:embed helper/*.py
var helperFiles embed.FS

// bootstrap takes the working directory off Python's path, and makes the sources on its input importable.
const bootstrap = `import sys; sys.path[:] = [p for p in sys.path if p]
import importlib.util, json
sources = json.load(sys.stdin)
class Finder:
    def find_spec(name, *_): return importlib.util.spec_from_loader(name, Finder) if name in sources else None
    def create_module(spec): pass
    def exec_module(module): exec(compile(sources[module.__name__], module.__name__, "exec"), vars(module))
sys.meta_path.append(Finder)
import playhead_main`

// helperSources gives the helper's Python modules by name, as JSON.
var helperSources = sync.OnceValue(func() []byte {
	sources := map[string]string{}
	files, _ := fs.ReadDir(helperFiles, "helper")
	for _, file := range files {
		text, _ := helperFiles.ReadFile("helper/" + file.Name())
		sources["playhead_"+strings.TrimSuffix(file.Name(), ".py")] = string(text)
	}
	text, _ := json.Marshal(sources)
	return text
})

// helper is the Python process that has Ansible loaded, and the workers that it has forked.
type helper struct {
	installation func() Installation
	environ      func() []string

	start   sync.Once
	failure error // to start
	cmd     *exec.Cmd
	control *net.UnixConn // over which a new worker's socket is sent
	printed tail

	mu      sync.Mutex
	idle    []*worker
	unused  []*worker        // forked before they are needed
	workers map[*worker]bool // all that live; nil once the run is over
	loaded  map[string]bool  // by preload
}

func (h *helper) launch() error {
	installed := h.installation()
	if installed.err != nil {
		return installed.err
	}
	control, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	h.cmd = exec.Command(installed.Python, "-c", bootstrap)
	h.cmd.Env, h.cmd.ExtraFiles, h.cmd.Stdin = h.environ(), []*os.File{theirs}, bytes.NewReader(helperSources())
	h.cmd.Stdout, h.cmd.Stderr, h.cmd.WaitDelay = &h.printed, &h.printed, 100*time.Millisecond
	h.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is playhead's to handle
	if err := h.cmd.Start(); err != nil {
		control.Close()
		return fmt.Errorf("cannot start Ansible's Python: %w", err)
	}
	h.control, h.workers, h.loaded = control, map[*worker]bool{}, map[string]bool{}
	return nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a socket for Ansible's Python: %w", err)
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "helper"), os.NewFile(uintptr(pair[1]), "helper")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

var errOver = errors.New("the run is over")

// ensureStarted does not wait for Ansible to load.
func (h *helper) ensureStarted() error {
	h.start.Do(func() { h.failure = h.launch() })
	return h.failure
}

// fork starts a worker, which also gets the given files.
func (h *helper) fork(files ...*os.File) (*worker, error) {
	if err := h.ensureStarted(); err != nil {
		return nil, err
	}
	conn, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	descriptors := []int{int(theirs.Fd())}
	for _, file := range files {
		descriptors = append(descriptors, int(file.Fd()))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.workers == nil {
		conn.Close()
		return nil, errOver
	}
	// If this fails the helper has ended, and the worker's first read says so.
	_, _, _ = h.control.WriteMsgUnix([]byte{0}, syscall.UnixRights(descriptors...), nil)
	w := newWorker(h, conn)
	h.workers[w] = true
	return w, nil
}

// take returns a worker that nobody else is using. The one that was used last has most plugins loaded.
func (h *helper) take() (*worker, error) {
	h.mu.Lock()
	if n := len(h.idle); n > 0 {
		defer h.mu.Unlock()
		w := h.idle[n-1]
		h.idle = h.idle[:n-1]
		return w, nil
	}
	h.mu.Unlock()
	return h.fork()
}

// mostUnused bounds the workers that wait for their first task.
const mostUnused = 5

// takeUnused returns a worker that has served nobody, and forks another for a later task.
func (h *helper) takeUnused() (w *worker, err error) {
	h.mu.Lock()
	if len(h.unused) > 0 {
		w, h.unused = h.unused[0], h.unused[1:]
	}
	wantsMore := len(h.unused) < mostUnused
	h.mu.Unlock()
	if w == nil {
		if w, err = h.fork(); err != nil {
			return nil, err
		}
	}
	if !wantsMore {
		return w, nil
	}
	if spare, err := h.fork(); err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.unused = append(h.unused, spare)
	}
	return w, nil
}

// preload has the helper import a plugin that has worked, so that later workers are forked with it.
func (h *helper) preload(r request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if key := r.Kind + " " + r.Name; !h.loaded[key] {
		h.loaded[key] = true
		_ = json.NewEncoder(h.control).Encode(r) // the next worker shows that the helper has ended
	}
}

func (h *helper) has(w *worker) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.workers[w]
}

func (h *helper) release(w *worker) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.workers[w] {
		h.idle = append(h.idle, w)
	}
}

func (h *helper) drop(w *worker) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.workers, w)
}

func (h *helper) close() {
	h.start.Do(func() { h.failure = errOver })
	if h.failure != nil {
		return
	}
	h.mu.Lock()
	workers, idle := h.workers, slices.Concat(h.idle, h.unused)
	h.workers, h.idle, h.unused = nil, nil, nil
	h.mu.Unlock()
	for _, w := range idle {
		w.conn.Close()
		delete(workers, w)
	}
	for w := range workers {
		w.kill()
	}
	h.control.Close()
	// It removes Ansible's temporary directory as it ends, unless it is still loading.
	kill := time.AfterFunc(2*time.Second, func() { _ = h.cmd.Process.Kill() })
	defer kill.Stop()
	_ = h.cmd.Wait()
}

// tail keeps the end of what a program prints.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-4096):]
	return len(p), nil
}

func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := bytes.TrimSpace(t.text)
	return strings.TrimSuffix(": "+string(text[bytes.LastIndexByte(text, '\n')+1:]), ": ")
}
