package runner_test

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"playhead/runner/event"
	"playhead/runner/loopback"
)

// turns counts how often a host speaks after being spoken to. On a slow link each is one round trip.
type turns struct {
	count atomic.Int64
	asked atomic.Bool

	mu    sync.Mutex
	heard []byte
	said  []byte
	mute  func(heard string) bool // whether the host holds its answers back
}

type countedOffer struct {
	ssh.NewChannel
	*turns
}

type countedChannel struct {
	ssh.Channel
	*turns
}

func (o countedOffer) Accept() (ssh.Channel, <-chan *ssh.Request, error) {
	channel, requests, err := o.NewChannel.Accept()
	o.count.Add(1)
	return countedChannel{channel, o.turns}, requests, err
}

func (c countedChannel) Read(p []byte) (int, error) {
	n, err := c.Channel.Read(p)
	c.mu.Lock()
	c.heard = append(c.heard, p[:n]...)
	c.mu.Unlock()
	c.asked.Store(true)
	return n, err
}

func (t *turns) holdsBack() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mute != nil && t.mute(string(t.heard))
}

// muteBetween keeps the host from answering once it has heard first, until it has heard last so many times.
func (t *turns) muteBetween(first, last string, times int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.heard = nil
	t.mute = func(heard string) bool { return strings.Contains(heard, first) && strings.Count(heard, last) < times }
}

func (c countedChannel) Write(p []byte) (int, error) {
	for deadline := time.Now().Add(30 * time.Second); c.holdsBack(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return 0, os.ErrDeadlineExceeded
		}
	}
	if c.asked.Swap(false) {
		c.count.Add(1)
	}
	c.mu.Lock()
	c.said = append(c.said, p...)
	c.mu.Unlock()
	return c.Channel.Write(p)
}

// countedHost makes the project's inventory one SSH host, which works in the project's directory.
func countedHost(t *testing.T, o setup) *turns {
	_, key, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(key)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		return nil, ssh.FixedHostKey(signer.PublicKey())("", nil, offered)
	}}
	config.AddHostKey(signer)
	counted, shell := &turns{}, loopback.Shell{Dir: o.Dir, Env: []string{"HOME=" + o.Dir, "TMPDIR=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}}
	server, err := loopback.Listen(config, func(ctx context.Context, offer ssh.NewChannel) { shell.Serve(ctx, countedOffer{offer, counted}) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	block, _ := ssh.MarshalPrivateKey(key, "")
	for name, text := range map[string]string{
		"key":         string(pem.EncodeToMemory(block)),
		"known_hosts": knownhosts.Line([]string{fmt.Sprint("127.0.0.1:", server.Port())}, signer.PublicKey()) + "\n",
		"hosts":       fmt.Sprintf("far ansible_host=127.0.0.1 ansible_port=%d ansible_private_key_file=%q\n", server.Port(), filepath.Join(o.Dir, "key")),
	} {
		if err := os.WriteFile(filepath.Join(o.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return counted
}

func TestATaskThatChangesNothingIsOneRoundTrip(t *testing.T) {
	t.Parallel()
	o := project(t, tasks(`
  - {name: connect, ping: }
  - {file: {path: "{{ item }}", state: directory}, loop: [etc, log]}
  - copy: {src: small, dest: etc/small}
  - copy: {src: large, dest: etc/large}
  - template: {src: small, dest: etc/rendered}
  - lineinfile: {path: etc/env, line: x=1, create: true}
  - blockinfile: {path: etc/peers, block: a, create: true}
  - stat: {path: etc}
  - slurp: {src: etc/small}
  - {command: echo hi, changed_when: false}
  - setup:
  - {name: last, debug: }
-- small --
{{ inventory_hostname }}
-- large --
`+strings.Repeat("a line of a file too large to go with its request\n", 20_000)))
	counted := countedHost(t, o)
	play(t, o)

	o.Steered, o.Breaks = true, []string{`connect if status != "skipped"`, "last"}
	var marks []int64
	again := watch(t, o, func(run *operator, e event.Event) {
		if e.Type == event.TypeStop {
			marks = append(marks, counted.count.Load())
			run.Command("continue")
		}
	})
	if story := again.story(); again.exit() != 0 || strings.Contains(story, "changed") {
		t.Fatal(story)
	}
	if trips, sent := marks[1]-marks[0], len(again.of(event.TypeStart))-1; trips > int64(sent) || sent != 11 {
		t.Errorf("%d tasks and items took %d round trips", sent, trips)
	}
}
