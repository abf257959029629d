package foreign

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

//go:embed helper.py
var helperSource string

// bootstrap reads the helper from the requests' descriptor. It first takes the working folder off Python's path.
const bootstrap = `import sys; sys.path[:] = [p for p in sys.path if p]; import json, os; ` +
	`requests = os.fdopen(3, "rb"); exec(compile(json.loads(requests.readline()), "playhead-helper", "exec"))`

// maxReply bounds one line from the helper.
const maxReply = 256 << 20

type request struct {
	ID          int      `json:"id"`
	Op          string   `json:"op"`
	Kind        string   `json:"kind,omitempty"`
	Name        string   `json:"name,omitempty"`
	Path        string   `json:"path,omitempty"`
	Collections []string `json:"collections,omitempty"`
	Folders     []string `json:"folders,omitempty"`
	Playbooks   []string `json:"playbooks,omitempty"`
	SearchPath  []string `json:"search_path,omitempty"`
	Arguments   string   `json:"arguments,omitempty"`
	Answer      *answer  `json:"answer,omitempty"`
}

type reply struct {
	ID       int
	Result   json.RawMessage
	Error    string
	Warning  string
	Question *question
}

// helper is the one Python process that has Ansible loaded. Requests carry ids, because rendering a variable
// for one plugin may call another.
type helper struct {
	installation func() Installation
	environ      func() []string
	warn         func(string)

	start    sync.Once
	failure  error // to start
	cmd      *exec.Cmd
	requests *os.File
	printed  tail
	ended    chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan reply
}

func (h *helper) python() (string, error) {
	h.start.Do(func() { h.failure = h.launch() })
	if h.failure != nil {
		return "", h.failure
	}
	return h.cmd.Args[0], nil
}

func (h *helper) launch() error {
	python, err := h.installation().Python, h.installation().err
	if err != nil {
		return err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		requests.Close()
		return err
	}
	defer theirReplies.Close()
	h.cmd = exec.Command(python, "-c", bootstrap)
	h.cmd.Env, h.cmd.ExtraFiles = h.environ(), []*os.File{theirRequests, theirReplies}
	h.cmd.Stdout, h.cmd.Stderr, h.cmd.WaitDelay = &h.printed, &h.printed, time.Second
	h.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is playhead's to handle
	if err := h.cmd.Start(); err != nil {
		requests.Close()
		replies.Close()
		return fmt.Errorf("cannot start Ansible's Python: %w", err)
	}
	h.requests, h.waiting, h.ended = requests, map[int]chan reply{}, make(chan struct{})
	go h.listen(replies)
	h.write(helperSource)
	return nil
}

func (h *helper) listen(replies io.ReadCloser) {
	defer close(h.ended)
	defer replies.Close()
	lines := bufio.NewScanner(replies)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		var r reply
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			break
		}
		h.mu.Lock()
		waiter := h.waiting[r.ID]
		h.mu.Unlock()
		if waiter != nil {
			waiter <- r
		} else if r.Warning != "" {
			h.warn(r.Warning)
		}
	}
	h.requests.Close()
	_ = h.cmd.Wait() // what it printed says more than its status
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		fmt.Fprintf(&h.printed, "\nan answer was larger than %d MiB", maxReply>>20)
	}
}

// write sends one line. If that fails the helper has ended, which its reader reports.
func (h *helper) write(message any) { _ = json.NewEncoder(h.requests).Encode(message) }

func (h *helper) ask(ctx context.Context, r request, result any, variables func(question) answer) error {
	if _, err := h.python(); err != nil {
		return err
	}
	replies := make(chan reply, 1)
	h.mu.Lock()
	h.lastID++
	r.ID, h.waiting[h.lastID] = h.lastID, replies
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.waiting, r.ID)
	}()
	for h.write(r); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-h.ended:
			return fmt.Errorf("the process that runs Ansible's plugins (%s) has ended%s", h.cmd.Args[0], h.printed.lastLine())
		case got := <-replies:
			if got.Error != "" {
				return errors.New(got.Error)
			} else if got.Question == nil {
				return json.Unmarshal(got.Result, result)
			}
			h.write(request{ID: r.ID, Op: "answer", Answer: new(variables(*got.Question))})
		}
	}
}

func (h *helper) close() {
	h.start.Do(func() { h.failure = errors.New("the run is over") })
	if h.failure == nil {
		h.requests.Close()
		select {
		case <-h.ended:
		case <-time.After(time.Second): // a plugin is deep in code that lets no other thread run
			_ = syscall.Kill(-h.cmd.Process.Pid, syscall.SIGKILL)
			<-h.ended
		}
	}
}

// tail keeps the end of what a program prints.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-4096):]
	return len(p), nil
}

func (t *tail) lastLine() string {
	text := bytes.TrimSpace(t.text)
	return strings.TrimSuffix(": "+string(text[bytes.LastIndexByte(text, '\n')+1:]), ": ")
}
