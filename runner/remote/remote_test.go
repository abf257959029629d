package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/event"
	"playhead/runner/steer"
)

// parrot is a run that says back what it is told.
type parrot struct {
	heard chan string
	left  chan bool
}

func (p parrot) Close() { p.left <- true }

func (p parrot) Subscribe(context.Context) <-chan event.Event {
	events := make(chan event.Event, 2)
	events <- event.Event{Type: event.TypeResult, Text: "masked", Unmasked: &event.Event{Text: "secret"}}
	events <- event.Event{Type: event.TypeEnd, Exit: new(0)}
	close(events)
	return events
}

func (p parrot) Do(ctx context.Context, r steer.Request) (steer.Reply, error) {
	p.heard <- steer.Name(r)
	switch r.(type) {
	case steer.Prompt:
		<-ctx.Done()
		p.heard <- "given up"
	case steer.Release:
		return steer.Reply{}, &event.Problem{Message: "no", Hint: "because"}
	}
	return steer.Reply{}, nil
}

func (p parrot) Shell(_ context.Context, cell steer.Cell, t steer.Terminal) (int, error) {
	_, err := io.CopyN(t.Out, io.MultiReader(strings.NewReader(cell.Host), t.In), 4)
	return (<-t.Resizes).Rows, err
}

func serveParrot(t *testing.T, role steer.Role) (parrot, steer.Handle, string) {
	path := filepath.Join(t.TempDir(), strings.Repeat("long", 30), "1.sock")
	listener, err := Listen(path)
	if err != nil {
		t.Fatal(err)
	}
	p := parrot{make(chan string, 9), make(chan bool, 1)}
	server := Serve(listener, func(steer.Role) steer.Handle { return p })
	handle, err := Dial(t.Context(), path, role)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	t.Cleanup(handle.Close)
	return p, handle, path
}

func TestAHandleIsTheSameOverTheSocket(t *testing.T) {
	p, handle, _ := serveParrot(t, steer.Steers)
	events := handle.Subscribe(t.Context())
	if result, end := <-events, <-events; result.Text != "masked" || result.Unmasked != nil || *end.Exit != 0 {
		t.Errorf("%+v, %+v", result, end)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go handle.Do(ctx, steer.Prompt{}) //nolint:errcheck // it is cancelled below
	<-p.heard
	_, err := handle.Do(t.Context(), steer.Release{Verdict: steer.Skip})
	if problem, ok := errors.AsType[*event.Problem](err); !ok || problem.Hint != "because" || <-p.heard != "release" {
		t.Errorf("beside a slow request: %v", err)
	}
	cancel()
	if heard := <-p.heard; heard != "given up" {
		t.Error(heard)
	}

	typed, typing := io.Pipe()
	defer typing.Close()
	go typing.Write([]byte("cd")) //nolint:errcheck // the output shows it
	var out strings.Builder
	resizes := make(chan steer.Size, 1)
	resizes <- steer.Size{Columns: 80, Rows: 7}
	status, err := handle.Shell(t.Context(), steer.Cell{Host: "ab"}, steer.Terminal{In: typed, Out: &out, Resizes: resizes})
	if status != 7 || err != nil || out.String() != "abcd" {
		t.Errorf("the shell gave %d, %v, %q", status, err, &out)
	}
}

func TestOnlyAnOwnerThatIsLostPausesTheRun(t *testing.T) {
	for _, c := range []struct {
		role           steer.Role
		detach, pauses bool
	}{{steer.Owns, false, true}, {steer.Owns, true, false}, {steer.Steers, false, false}} {
		p, handle, _ := serveParrot(t, c.role)
		if c.detach {
			_, _ = handle.Do(t.Context(), steer.Detach{})
			<-p.heard
		}
		handle.Close()
		<-p.left
		if paused := len(p.heard) > 0 && <-p.heard == "pause"; paused != c.pauses {
			t.Errorf("%+v: paused is %v", c, paused)
		}
	}
}

func TestTheSocketIsItsOwnersAloneAndRequestsAreBounded(t *testing.T) {
	p, handle, path := serveParrot(t, steer.Steers)
	if info, _ := os.Stat(filepath.Dir(path)); info.Mode().Perm() != 0o700 {
		t.Errorf("the directory has mode %v", info.Mode())
	}
	if _, err := handle.Do(t.Context(), steer.Print{Expression: strings.Repeat("x", largestHello)}); err == nil || len(p.heard) > 0 {
		t.Error("a request past the limit was taken")
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		t.Fatal(err)
	}
	if _, err := Listen(filepath.Join(link, "2.sock")); err == nil {
		t.Error("a socket was made through a link")
	}
}
