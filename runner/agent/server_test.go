package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/internal/wire"
)

// controller is the other end of a server that runs the given function for every module.
type controller struct {
	t    *testing.T
	to   *io.PipeWriter
	from *io.PipeReader
	done chan error
}

func startServer(t *testing.T, run runFunc) *controller {
	in, to := io.Pipe()
	from, out := io.Pipe()
	c := &controller{t, to, from, make(chan error, 1)}
	s := newServer(out, run)
	go func() { c.done <- s.serve(t.Context(), in) }()
	t.Cleanup(func() { to.Close(); from.Close() })
	return c
}

func (c *controller) send(kind wire.Kind, payload string) {
	if err := wire.Write(c.to, wire.Frame{Kind: kind, Call: 1, Stream: 1, Payload: []byte(payload)}); err != nil {
		c.t.Fatal(err)
	}
}

func (c *controller) expect(kind wire.Kind, text string) {
	c.t.Helper()
	if f, err := wire.Read(c.from); err != nil || f.Kind != kind || !strings.Contains(string(f.Payload), text) {
		c.t.Fatalf("got kind %d %q, %v; want kind %d with %q", f.Kind, f.Payload, err, kind, text)
	}
}

func TestALostControllerDoesNotLookLikeTheEndOfAFile(t *testing.T) {
	var readErr, cause error
	c := startServer(t, func(ctx context.Context, _ wire.Request, controller wire.Controller) (json.RawMessage, bool) {
		r, _ := controller.Open(0)
		_, readErr = io.ReadAll(r)
		cause = context.Cause(ctx)
		return nil, false
	})
	c.send(wire.Call, `{"files": [{"size": 100000}]}`)
	c.expect(wire.Open, "0")
	c.send(wire.Data, "the first part")
	c.to.Close()
	if err := <-c.done; err != nil {
		t.Fatal(err)
	}
	if readErr == nil || cause == nil || errors.Is(cause, io.EOF) {
		t.Errorf("the module read %v, and its context ended with %v", readErr, cause)
	}
}

func TestBadInput(t *testing.T) {
	c := startServer(t, nil)
	c.send(wire.Call, `{"module": 7}`)
	c.expect(wire.Result, "cannot read the request")
	c.send(0xff, "")
	if err := <-c.done; !errors.Is(err, wire.ErrProtocol) {
		t.Errorf("got %v", err)
	}
}

func TestJobsAreNotKeptBehindAnotherAccountsLink(t *testing.T) {
	link := filepath.Join(t.TempDir(), "jobs")
	if err := os.Symlink(t.TempDir(), link); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"ANSIBLE_ASYNC_DIR": link}
	if _, err := jobDirectory(env); err != nil {
		t.Errorf("the account's own link: %v", err)
	}
	if os.Lchown(link, os.Geteuid()+1, -1) != nil {
		t.Skip("only root can give a link away")
	}
	if _, err := jobDirectory(env); err == nil {
		t.Error("the link was followed")
	}
}
