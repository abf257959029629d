package foreign

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"syscall"

	"playhead/runner/internal/transport"
)

// maxMessage bounds one line from a worker.
const maxMessage = 256 << 20

// request is what a worker is asked to do. helper/main.py lists the operations.
type request struct {
	Op          string   `json:"op"`
	Kind        string   `json:"kind,omitempty"`
	Name        string   `json:"name,omitempty"`
	Path        string   `json:"path,omitempty"`
	Collections []string `json:"collections,omitempty"`
	Directories []string `json:"directories,omitempty"`
	SearchPath  []string `json:"search_path,omitempty"`
	Arguments   string   `json:"arguments,omitempty"`
}

// outcome ends a request, and answers a question.
type outcome struct {
	Result      json.RawMessage `json:"result,omitempty"`
	Error       string          `json:"error,omitempty"`
	Unreachable string          `json:"unreachable,omitempty"`
}

// message is a line from a worker: an outcome, unless it is one of the other things.
type message struct {
	outcome
	PID           int
	Warning, Said *string
	Question      *question
}

// question is what a plugin wants of playhead while it runs.
type question struct {
	Op                    string
	Path                  []string // of a variable, through hostvars
	Rendered              bool
	Text                  string
	Input                 []byte
	Source, Dest          string
	Name, Arguments       string
	Become                bool
	Ours                  bool // the command only looks after a temporary directory
	Check, Diff, Detached bool
	Lenient               bool // options that the module lacks are to be left out
}

// listener attends to a plugin while it runs.
type listener struct {
	answer func(question) (any, error)
	warn   func(string)
	say    func(string) // may be nil
}

// worker is one of the helper's processes. One goroutine uses it at a time, and any may kill it.
type worker struct {
	helper *helper
	conn   net.Conn
	lines  *bufio.Scanner
	pid    atomic.Int64
}

func newWorker(h *helper, conn net.Conn) *worker {
	w := &worker{helper: h, conn: conn, lines: bufio.NewScanner(conn)}
	w.lines.Buffer(nil, maxMessage)
	return w
}

// kill ends the worker, with whatever its plugin has started. One that has yet to start ends on the closed socket.
func (w *worker) kill() {
	w.conn.Close()
	if pid := int(w.pid.Swap(0)); pid > 0 {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // it may have ended
	}
}

// Close lets an idle worker end.
func (w *worker) Close() error {
	w.helper.drop(w)
	return w.conn.Close()
}

// ask sends a request, and attends to the worker until it has an outcome. The end of ctx kills the worker.
func (w *worker) ask(ctx context.Context, r request, result any, l listener) error {
	stopWatching := context.AfterFunc(ctx, func() {
		w.helper.drop(w)
		w.kill()
	})
	ended, err := w.converse(ctx, r, l)
	if !stopWatching() {
		w.helper.drop(w)
		return context.Cause(ctx)
	}
	switch {
	case err != nil:
		w.Close()
		return err
	case ended.Unreachable != "":
		return &transport.UnreachableError{Reason: ended.Unreachable}
	case ended.Error != "":
		return errors.New(ended.Error)
	}
	return json.Unmarshal(ended.Result, result)
}

func (w *worker) converse(ctx context.Context, r request, l listener) (outcome, error) {
	// The request waits for the worker's pid, without which a stop could not end what it starts.
	sent := w.pid.Load() != 0
	if sent {
		w.write(r)
	}
	for w.lines.Scan() && ctx.Err() == nil {
		var m message
		if err := json.Unmarshal(w.lines.Bytes(), &m); err != nil {
			return outcome{}, fmt.Errorf("a plugin's answer cannot be read: %w", err)
		}
		switch {
		case !sent:
			w.pid.Store(int64(m.PID))
			w.write(r)
			sent = true
		case m.Warning != nil:
			l.warn(*m.Warning)
		case m.Said != nil:
			if l.say != nil {
				l.say(*m.Said)
			}
		case m.Question != nil:
			w.write(outcomeOf(l.answer(*m.Question)))
		default:
			return m.outcome, nil
		}
	}
	if errors.Is(w.lines.Err(), bufio.ErrTooLong) {
		return outcome{}, fmt.Errorf("a plugin's answer is larger than %d MiB", maxMessage>>20)
	}
	return outcome{}, fmt.Errorf("the process that runs Ansible's plugins (%s) has ended%s", w.helper.cmd.Args[0], w.helper.printed.lastLine())
}

// write sends one line. If that fails the worker has ended, which the next read shows.
func (w *worker) write(line any) { _ = json.NewEncoder(w.conn).Encode(line) }

func outcomeOf(result any, err error) outcome {
	if _, lost := errors.AsType[*transport.UnreachableError](err); lost {
		return outcome{Unreachable: err.Error()}
	} else if err != nil {
		return outcome{Error: err.Error()}
	}
	text, _ := json.Marshal(result) // answers hold only text, numbers and flags
	return outcome{Result: text}
}
