package transport

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/wire"
)

// standInAgent makes a host that says it is ready, and answers the first request with misbehave.
func standInAgent(misbehave func(out io.Writer, call uint32)) func(*testHost) {
	return func(h *testHost) {
		h.handle = func(_ context.Context, offer ssh.NewChannel) {
			channel, requests, _ := offer.Accept()
			defer channel.Close()
			exec := <-requests
			_ = exec.Reply(true, nil)
			fmt.Fprintf(channel, "%s:ready\n", regexp.MustCompile(`ph_mark=(\w+)`).FindSubmatch(exec.Payload)[1])
			if f, err := wire.Read(channel); err == nil {
				misbehave(channel, f.Call)
			}
			ssh.DiscardRequests(requests)
		}
	}
}

func TestAHostThatBreaksTheProtocolFailsAlone(t *testing.T) {
	frame := func(kind wire.Kind, payload string) func(io.Writer, uint32) {
		return func(out io.Writer, call uint32) {
			_ = wire.Write(out, wire.Frame{Kind: kind, Call: call, Stream: 1, Payload: []byte(payload)})
		}
	}
	text := func(s string) func(io.Writer, uint32) {
		return func(out io.Writer, _ uint32) { fmt.Fprint(out, s) }
	}
	pool := newPool(t, Options{Isolated: &Isolated{t.TempDir() + "/known_hosts"}})
	bystander := pool.Link(Endpoint{Local: true})
	for reason, misbehave := range map[string]func(io.Writer, uint32){
		"unknown kind":              text("Segmentation fault\n"),
		"where the limit is":        text(string(rune(wire.Result)) + "\x00\x00\x00\x01\x00\x00\x00\x00\xff\xff\xff\xff"),
		"request that was not made": func(out io.Writer, call uint32) { frame(wire.Result, "{}")(out, call+1) },
		"not a JSON object":         frame(wire.Result, `["ok"]`),
		"file that was not asked":   frame(wire.Fetched, "surprise"),
		"file that was not offered": frame(wire.Open, "1"),
		"only the controller sends": frame(wire.Call, "{}"),
		"too many requests for files": func(out io.Writer, call uint32) {
			frame(wire.Open, "0")(out, call)
			frame(wire.Open, "0")(out, call)
		},
	} {
		h := newHost(t, standInAgent(misbehave))
		h.endpoint.TrustAnyKey = true
		endless := readerFunc(func(p []byte) (int, error) { return len(p), nil })
		_, err := pool.Link(h.endpoint).Call(t.Context(), copyRequest("/nowhere", []byte("x")), sending(endless))
		wantUnreachable(t, err, true, reason)
		check(t, tryPing(t, bystander))
	}
}

func TestAFloodOfOutputIsNotBuffered(t *testing.T) {
	h := newHost(t, standInAgent(func(out io.Writer, call uint32) {
		for wire.Write(out, wire.Frame{Kind: wire.Stdout, Call: call, Payload: []byte("more")}) == nil {
			continue
		}
	}))
	l := h.link()
	conn := must(l.machine().connect(t.Context()))
	err := conn.withAgent(t.Context(), Become{}, leanAgent, func(a *remoteAgent) error {
		_, err := a.call(t.Context(), []byte("{}"), 0, Streams{Output: func(string, []byte) { <-a.ctx.Done() }})
		return err
	})
	wantUnreachable(t, err, true, "more output than")
}

func TestAHostsWordsAreShortAndHarmless(t *testing.T) {
	got := launch.Printable(strings.Repeat("x", 10_000) + "\x1b]0;title\a\r\n\u009b2J\u202eend")
	if len(got) > 510 || !strings.HasSuffix(got, "x ]0;title 2J end") {
		t.Errorf("got %q", got)
	}
}

func TestNamesCannotBecomeOptionsOrCommands(t *testing.T) {
	pool := newPool(t, Options{Isolated: &Isolated{}})
	for _, e := range []Endpoint{
		{Address: "-oPort=1"}, {Address: "a;b"}, {Address: "$(b)"}, {Address: "a b"}, {Address: "a\nb"}, {},
		{Address: "a", User: "-x"}, {Address: "a", User: "`b`"}, {Address: "a|b@c"},
	} {
		if _, err := pool.configs.resolve(t.Context(), e); err == nil {
			t.Errorf("%q as %q was accepted", e.Address, e.User)
		}
	}
}
