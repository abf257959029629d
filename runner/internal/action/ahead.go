package action

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"playhead/runner/internal/module"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/wire"
	"playhead/templating"
)

// AnswerLife bounds how old an answer may be, since machines also change without the run.
const AnswerLife = 10 * time.Second

// Ahead holds probes that were sent before their tasks' turns. Those sent together travel together, and
// so cost one round trip. An answer of "no change" becomes a task's result if the task makes the very same
// request, and nothing that may change any machine has ended since the probe left. Any other is dropped.
// A nil one holds nothing.
type Ahead struct {
	survive func(*playbook.Node)

	mu      sync.Mutex
	answers map[probeKey]*answer
	swept   time.Time
}

// NewAhead takes lifetime.Run.Survive.
func NewAhead(survive func(*playbook.Node)) *Ahead {
	return &Ahead{survive: survive, answers: map[probeKey]*answer{}}
}

// probeKey is a request without its content, and where it goes.
type probeKey struct {
	endpoint transport.Endpoint
	request  [sha256.Size]byte
}

type answer struct {
	mark  transport.Mark
	asked time.Time
	done  chan struct{}
	reply json.RawMessage // nil unless it can stand as the result
}

// BuildAhead is Build for Ahead.Send. It renders no template, since the probe says nothing of its content.
func BuildAhead(t *Task) (*Request, error) {
	ahead := *t
	ahead.unrendered = true
	return Build(&ahead)
}

// writesOneFile reports whether the request puts one file in place. Its probe holds not even a checksum: the host gives
// that of the file which it has, and the controller compares the two at the task's turn.
func (r *Request) writesOneFile() bool {
	return r.module == "copy" && len(r.offers) == 1 && r.args.Value("_tree") == nil && r.args.Value("_assembled") == nil
}

// asProbed gives the request with no more than a probe may tell.
func (r *Request) asProbed() wire.Request {
	req := r.task.encode(r.request)
	if r.writesOneFile() {
		req.Files[0] = wire.File{Name: req.Files[0].Name}
	}
	return req
}

// fits reports whether an answer stands for the content that the request has now.
func (r *Request) fits(reply json.RawMessage) bool {
	if !r.writesOneFile() {
		return true
	}
	var told struct{ Checksum *string }
	return json.Unmarshal(reply, &told) == nil && (told.Checksum == nil || *told.Checksum == r.offers[0].sha1)
}

// Send probes a task in the background. The host is given no content, and checksums only of a tree or an archive. It gives a
// channel that is closed when the answer is there, or nil if the host is not asked, as when the task holds a secret.
func (a *Ahead) Send(ctx context.Context, r *Request, isSecret func(text string) bool) <-chan struct{} {
	t, req := r.task, r.asProbed()
	checksCommand := t.Check && module.TraitsOf(t.Module).Has(spec.RunsCommand)
	// A task for the full agent may contact a third machine.
	if !MayProbeAhead(t.Module, t.Args) || checksCommand || module.NeedsFullAgent(req) || r.sendsSecret(isSecret) {
		return nil
	}
	return a.ask(ctx, t.Link, req)
}

// sendsSecret counts a file's content too, since a short secret could be guessed from its checksum.
func (r *Request) sendsSecret(isSecret func(string) bool) bool {
	inFile := !r.writesOneFile() && slices.ContainsFunc(r.offers, func(o offer) bool { return isSecret(string(o.data)) })
	inEnvironment := slices.ContainsFunc(slices.Collect(maps.Values(r.task.Env)), isSecret)
	return inFile || inEnvironment || holdsSecret(r.task.Args, isSecret)
}

func holdsSecret(v any, isSecret func(string) bool) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holdsSecret(item, isSecret) })
	case *templating.Dict:
		for key, value := range v.All() {
			if holdsSecret(key, isSecret) || holdsSecret(value, isSecret) {
				return true
			}
		}
		return false
	}
	return isSecret(templating.Str(v))
}

func keyOfProbe(link transport.Link, req wire.Request) probeKey {
	encoded, _ := json.Marshal(req) // sending it reports the failure
	return probeKey{link.Endpoint(), sha256.Sum256(encoded)}
}

func (a *Ahead) ask(ctx context.Context, link transport.Link, req wire.Request) <-chan struct{} {
	key := keyOfProbe(link, req)
	a.mu.Lock()
	defer a.mu.Unlock()
	if earlier := a.answers[key]; earlier != nil && earlier.isValid(link.Pool()) {
		return earlier.done
	}
	if time.Since(a.swept) > AnswerLife {
		a.swept = time.Now()
		maps.DeleteFunc(a.answers, func(_ probeKey, old *answer) bool { return !old.isValid(link.Pool()) })
	}
	pending := &answer{mark: link.Pool().Mark(), asked: time.Now(), done: make(chan struct{})}
	a.answers[key] = pending
	req.Probe, req.KeepDiff = true, false
	go func() {
		defer close(pending.done)
		defer a.survive(nil)
		ctx, stop := context.WithTimeout(ctx, AnswerLife)
		defer stop()
		reply, err := link.Call(ctx, req, transport.Streams{Open: withhold})
		if err == nil && isFinal(reply) {
			pending.reply = reply
		}
	}()
	return pending.done
}

func withhold(int) (io.ReadCloser, error) { return nil, errors.New("it is not this task's turn") }

func isFinal(reply json.RawMessage) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(reply, &fields) != nil || string(fields["changed"]) != "false" {
		return false
	}
	return !slices.ContainsFunc([]string{"failed", "skipped", host.WouldTouchKey, host.HandOverKey}, func(key string) bool { return fields[key] != nil })
}

func (a *answer) isValid(pool *transport.Pool) bool {
	return time.Since(a.asked) < AnswerLife && !pool.ChangedSince(a.mark)
}

// Has reports whether a probe may yet give the request's result.
func (a *Ahead) Has(r *Request) bool {
	if a.empty() {
		return false
	}
	key := keyOfProbe(r.task.Link, r.asProbed())
	a.mu.Lock()
	defer a.mu.Unlock()
	found := a.answers[key]
	return found != nil && found.isValid(r.task.Link.Pool())
}

// take returns the request's result, if a probe has found it. An answer is used once.
func (a *Ahead) take(ctx context.Context, r *Request) json.RawMessage {
	if a.empty() {
		return nil
	}
	link := r.task.Link
	key := keyOfProbe(link, r.asProbed())
	a.mu.Lock()
	found := a.answers[key]
	delete(a.answers, key)
	a.mu.Unlock()
	if found == nil || !found.isValid(link.Pool()) {
		return nil
	}
	select {
	case <-found.done:
	case <-ctx.Done():
		return nil
	}
	if !found.isValid(link.Pool()) || !r.fits(found.reply) {
		return nil
	}
	return found.reply
}

func (a *Ahead) empty() bool {
	if a == nil {
		return true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.answers) == 0
}
