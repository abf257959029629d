package action

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"playhead/runner/internal/module"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
)

// answerLife bounds how old an answer may be, since machines also change without the run.
const answerLife = 10 * time.Second

// Ahead holds probes that were sent before their tasks' turns. Those sent together travel together, and
// so cost one round trip. An answer of "no change" becomes a task's result if the task makes the very same
// request, and nothing that may change any machine has ended since the probe left. Any other is dropped.
// Its zero value is ready for use, and a nil one holds nothing.
type Ahead struct {
	mu      sync.Mutex
	answers map[question]*answer
}

// question is a request without its content, and where it goes.
type question struct {
	endpoint transport.Endpoint
	request  [sha256.Size]byte
}

type answer struct {
	mark  transport.Mark
	asked time.Time
	done  chan struct{}
	reply json.RawMessage // nil unless it can stand as the result
}

var errAskedAhead = errors.New("the task was only probed")

// CanSettle reports whether a probe's answer could stand as the task's result.
func (t *Task) CanSettle() bool {
	traits := module.TraitsOf(t.Module)
	return traits.Has(spec.Settles) && t.probeable() && t.Async == 0 && !(t.Check && traits.Has(spec.RunsCommand))
}

// Send probes a task in the background. The host is given no content, only its checksum. The caller
// must keep back a task whose arguments hold a secret.
func (a *Ahead) Send(ctx context.Context, t *Task) {
	if !t.CanSettle() {
		return
	}
	asking := *t
	asking.mode, asking.Ahead = probingAhead, a
	_, _ = Run(ctx, &asking) // a fault shows at the task's turn
}

func questionOf(link transport.Link, req wire.Request) question {
	encoded, _ := json.Marshal(req) // sending it reports the failure
	return question{link.Endpoint(), sha256.Sum256(encoded)}
}

func (a *Ahead) ask(ctx context.Context, link transport.Link, req wire.Request) {
	if module.NeedsFullAgent(req) { // it may contact a third machine
		return
	}
	q := questionOf(link, req)
	a.mu.Lock()
	defer a.mu.Unlock()
	if earlier := a.answers[q]; earlier != nil && earlier.holds(link.Pool()) {
		return
	}
	if a.answers == nil {
		a.answers = map[question]*answer{}
	}
	pending := &answer{mark: link.Pool().Mark(), asked: time.Now(), done: make(chan struct{})}
	a.answers[q] = pending
	req.Probe, req.KeepDiff = true, false
	go func() {
		defer close(pending.done)
		reply, err := link.Call(ctx, req, transport.Streams{Open: withhold})
		if err == nil && isFinal(reply) {
			pending.reply = reply
		}
	}()
}

func withhold(int) (io.ReadCloser, error) { return nil, errors.New("it is not this task's turn") }

func isFinal(reply json.RawMessage) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(reply, &fields) != nil || string(fields["changed"]) != "false" {
		return false
	}
	return !slices.ContainsFunc([]string{"failed", "skipped", host.WouldTouchKey, host.HandOverKey}, func(key string) bool { return fields[key] != nil })
}

func (a *answer) holds(pool *transport.Pool) bool {
	return time.Since(a.asked) < answerLife && !pool.ChangedSince(a.mark)
}

// take returns the request's result, if a probe has found it. An answer is used once.
func (a *Ahead) take(ctx context.Context, link transport.Link, req wire.Request) json.RawMessage {
	if a.Len() == 0 {
		return nil
	}
	q := questionOf(link, req)
	a.mu.Lock()
	found := a.answers[q]
	delete(a.answers, q)
	a.mu.Unlock()
	if found == nil || !found.holds(link.Pool()) {
		return nil
	}
	select {
	case <-found.done:
	case <-ctx.Done():
		return nil
	}
	if !found.holds(link.Pool()) {
		return nil
	}
	return found.reply
}

// Len is the number of answers that have been asked for and not used.
func (a *Ahead) Len() int {
	if a == nil {
		return 0
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.answers)
}
