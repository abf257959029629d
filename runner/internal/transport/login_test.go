package transport

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"
)

// operator gives answers in turn, and keeps the questions.
type operator struct {
	answers, questions []string
}

func (o *operator) ask(_ context.Context, question string, secret bool) (string, error) {
	o.questions = append(o.questions, fmt.Sprint(question, " secret=", secret))
	if len(o.questions) > len(o.answers) {
		return "", errors.New("no more answers")
	}
	return o.answers[len(o.questions)-1], nil
}

func (o *operator) pool(h *testHost) *Pool {
	return newPool(h.t, Options{Isolated: &Isolated{h.knownHosts}, Ask: o.ask})
}

func TestKnownHosts(t *testing.T) {
	authority, other := newKey(), newKey().PublicKey()
	second := must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	h := newHost(t, func(h *testHost) {
		cert := &ssh.Certificate{Key: h.hostKey.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"}, ValidBefore: ssh.CertTimeInfinity}
		check(t, cert.SignCert(rand.Reader, authority))
		h.config.AddHostKey(must(ssh.NewCertSigner(cert, h.hostKey)))
		h.config.AddHostKey(second)
	})
	key, name := h.hostKey.PublicKey(), h.address()
	good := knownLine(name, key)
	for _, c := range []struct{ name, file, args, refusal string }{
		{name: "with its port", file: good},
		{name: "without its port", file: knownLine("127.0.0.1", key)},
		{name: "hashed", file: knownhosts.HashHostname(name) + " " + string(ssh.MarshalAuthorizedKey(key))},
		{name: "only its second key type", file: knownLine(name, second.PublicKey())},
		{name: "among other lines", file: "# note\r\n\r\nnonsense\nold ssh-foo AAAA\n" + strings.ReplaceAll(good, "\n", "\r\n")},
		{name: "an authority", file: "@cert-authority " + knownLine(name, authority.PublicKey())},
		{name: "an authority for every host", file: "@cert-authority * " + string(ssh.MarshalAuthorizedKey(authority.PublicKey()))},
		{name: "the wrong authority, and the key", file: "@cert-authority " + knownLine(name, other) + good},
		{name: "an alias", file: knownLine("stable", key), args: "-o HostKeyAlias=stable"},
		{name: "the wrong authority", file: "@cert-authority " + knownLine(name, other), refusal: "is not known"},
		{name: "in capitals", file: knownLine("STABLE", key), args: "-o HostKeyAlias=Stable"},
		{name: "any port", file: "[127.0.0.?]:* " + string(ssh.MarshalAuthorizedKey(key))},
		{name: "after a very long line", file: strings.Repeat("x", 100_000) + "\n" + good},
		{name: "revoked for another host", file: "@revoked " + knownLine("other", key) + good},
		{name: "nothing but nonsense", file: "nonsense\n", refusal: "is not known"},
		{name: "negated", file: "*,!*127.0.0.1* " + string(ssh.MarshalAuthorizedKey(key)), refusal: "is not known"},
		{name: "the key as an authority", file: "@cert-authority " + good, refusal: "is not known"},
		{name: "changed in capitals", file: knownLine("STABLE", other), args: "-o HostKeyAlias=stable -o StrictHostKeyChecking=accept-new", refusal: "has changed"},
		{name: "changed under a wildcard", file: "* " + string(ssh.MarshalAuthorizedKey(other)), args: "-o StrictHostKeyChecking=accept-new", refusal: "has changed"},
		{name: "a revoked authority, and the key", file: "@cert-authority " + knownLine(name, other) + "@revoked " + knownLine(name, authority.PublicKey()) + good, refusal: "revoked"},
		{name: "unknown", refusal: "is not known"},
		{name: "changed", file: knownLine(name, other), refusal: "has changed"},
		{name: "changed, though port 22 agrees", file: knownLine(name, other) + knownLine("127.0.0.1", key), refusal: "has changed"},
		{name: "changed under accept-new", file: knownLine(name, other), args: "-o StrictHostKeyChecking=accept-new", refusal: "has changed"},
		{name: "changed with checking off", file: knownLine(name, other), args: "-o StrictHostKeyChecking=no"},
		{name: "revoked", file: "@revoked " + good + good, args: "-o StrictHostKeyChecking=no", refusal: "revoked"},
		{name: "revoked under an authority", file: "@revoked " + good + "@cert-authority " + knownLine(name, authority.PublicKey()), refusal: "revoked"},
	} {
		t.Run(c.name, func(t *testing.T) {
			write(t, h.knownHosts, c.file, 0o600)
			h.endpoint.SSHArgs = c.args
			err := reach(t, h.link())
			if c.refusal == "" {
				check(t, err)
			} else {
				wantUnreachable(t, err, false, c.refusal)
			}
			equal(t, "known_hosts", read(h.knownHosts), c.file)
		})
	}
}

func FuzzKnownHosts(f *testing.F) {
	f.Add("@revoked a*,!b,[c]:? "+string(ssh.MarshalAuthorizedKey(newKey().PublicKey())), "ab")
	f.Add(knownhosts.HashHostname("web1")+" ssh-rsa AAAAB3NzaC1yc2E=\r\n", "web1")
	f.Fuzz(func(t *testing.T, text, name string) {
		if len(name) > 20 {
			t.Skip()
		}
		for _, k := range parseKnownHosts("file", text).of(name) {
			if k.line < 1 || k.line > strings.Count(text, "\n")+1 {
				t.Errorf("a key is placed at line %d", k.line)
			}
		}
	})
}

func TestAHostCannotBindTheForwardedAgent(t *testing.T) {
	socket := must(net.Dial("unix", serveAgent(t, newKey())))
	defer socket.Close()
	var reached bytes.Buffer
	near, far := net.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		relayToAgent(near, struct {
			io.Reader
			io.Writer
		}{socket, io.MultiWriter(&reached, socket)})
	}()
	forwarded := agent.NewClient(far)
	_, err := forwarded.Extension("session-bind@openssh.com", nil)
	equal(t, "binding fails", err != nil, true)
	equal(t, "the keys", len(must(forwarded.List())), 1)
	far.Close()
	<-done
	equal(t, "the agent saw the binding", strings.Contains(reached.String(), "session-bind"), false)
}

func TestSSHGetsThePasswordOnlyForItsOwnHost(t *testing.T) {
	c := &sshConfig{settings: settings{"user": {"ops"}, "hostname": {"web1"}}}
	for prompt, want := range map[string]bool{
		"ops@web1's password: ": true, "(ops@web1) Password: ": true, "(ops@web1) Code: ": false, "ops@bastion's password: ": false,
		"(ops@bastion) ops@web1's password: ": false, "Enter passphrase for key 'id': ": false,
	} {
		equal(t, prompt, c.asksForOwnPassword(prompt), want)
	}
}

func TestOwnSSHArgsOutrankTheRest(t *testing.T) {
	h := newHost(t)
	write(t, h.knownHosts, "", 0o600)
	h.endpoint.TrustAnyKey = true
	h.endpoint.OwnSSHArgs, h.endpoint.HasOwnSSHArgs = "-o StrictHostKeyChecking=yes", true
	wantUnreachable(t, reach(t, h.link()), false, "is not known")
}

func TestAKeyThatCannotSignIsSkipped(t *testing.T) {
	h := newHost(t)
	locked := h.endpoint.KeyFile + ".locked"
	write(t, locked, string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(h.clientKey.private, "", []byte("sesame"))))), 0o600)
	h.endpoint.KeyFile, h.endpoint.SSHArgs = locked, "-i "+locked+"2"
	write(t, locked+"2", string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(h.clientKey.private, "", []byte("other"))))), 0o600)
	o := &operator{answers: []string{"slip", "slip", "slip", "other"}}
	check(t, reach(t, o.pool(h).Link(h.endpoint)))
}

func TestANewKeyIsRecorded(t *testing.T) {
	h := newHost(t)
	write(t, h.knownHosts, "# no last newline", 0o600)
	h.endpoint.SSHArgs = "-o StrictHostKeyChecking=accept-new -o HashKnownHosts=yes"
	check(t, reach(t, h.link()))
	equal(t, "it is hashed", strings.HasPrefix(read(h.knownHosts), "# no last newline\n|1|"), true)
	h.endpoint.SSHArgs = "-o StrictHostKeyChecking=yes"
	check(t, reach(t, h.link()))
}

func TestAnUnknownKeyIsPutToTheOperatorOnce(t *testing.T) {
	h := newHost(t)
	write(t, h.knownHosts, "", 0o600)
	refusing := &operator{answers: []string{"no"}}
	wantUnreachable(t, reach(t, refusing.pool(h).Link(h.endpoint)), false, "is not known")

	o := &operator{answers: []string{"yes"}}
	pool := o.pool(h)
	var all sync.WaitGroup
	for _, user := range []string{"deploy", "b", "c"} {
		e := h.endpoint
		e.User = user
		all.Go(func() { equal(t, user, reach(t, pool.Link(e)), nil) })
	}
	all.Wait()
	if len(o.questions) != 1 || !strings.Contains(o.questions[0], ssh.FingerprintSHA256(h.hostKey.PublicKey())) {
		t.Errorf("asked %q", o.questions)
	}
	equal(t, "known_hosts", read(h.knownHosts), knownLine(h.address(), h.hostKey.PublicKey()))
}

func TestThinkingTimeIsNotATimeout(t *testing.T) {
	h := newHost(t)
	write(t, h.knownHosts, "", 0o600)
	h.endpoint.Timeout = 2 * time.Second
	check(t, reach(t, newPool(t, Options{Isolated: &Isolated{h.knownHosts}, Ask: func(ctx context.Context, _ string, _ bool) (string, error) {
		time.Sleep(h.endpoint.Timeout + 100*time.Millisecond)
		return "yes", ctx.Err()
	}}).Link(h.endpoint)))
}

func TestAnEncryptedKey(t *testing.T) {
	h := newHost(t)
	write(t, h.endpoint.KeyFile, string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(h.clientKey.private, "", []byte("sesame"))))), 0o600)
	wantUnreachable(t, reach(t, h.link()), false, "needs a passphrase")

	o := &operator{answers: []string{"slip", "sesame"}}
	l := o.pool(h).Link(h.endpoint)
	check(t, reach(t, l))
	l.Reset()
	check(t, reach(t, l))
	equal(t, "questions", strings.Join(o.questions, "|"), strings.Repeat("|Passphrase for the key "+h.endpoint.KeyFile+": secret=true", 2)[1:])
}

func TestSSHAgent(t *testing.T) {
	h := newHost(t)
	t.Setenv("SSH_AUTH_SOCK", serveAgent(t, h.clientKey))
	t.Setenv("PATH", h.bin) // with no ssh, the test is the same on every machine
	h.endpoint.KeyFile = newKey().file(t)
	h.endpoint.SSHArgs = "-F none -o UserKnownHostsFile=" + h.knownHosts
	check(t, reach(t, newPool(t, Options{}).Link(h.endpoint)))
	wantUnreachable(t, reach(t, h.link()), false, "Permission denied") // isolated
	h.endpoint.SSHArgs += " -o IdentitiesOnly=yes"
	wantUnreachable(t, reach(t, newPool(t, Options{}).Link(h.endpoint)), false, "Permission denied")
}

func TestPasswords(t *testing.T) {
	var tries atomic.Int32
	h := newHost(t, func(h *testHost) {
		h.config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			tries.Add(1)
			if string(password) != "sesame" {
				return nil, errors.New("wrong")
			}
			return nil, nil
		}
	})
	h.endpoint.KeyFile, h.endpoint.Password = "", "hunter2"
	err := reach(t, h.link())
	wantUnreachable(t, err, false, "the password was not accepted")
	equal(t, "the password is in the error", strings.Contains(err.Error(), "hunter2"), false)
	equal(t, "tries", tries.Load(), 1)
	h.endpoint.Password = "sesame"
	check(t, reach(t, h.link()))

	write(t, h.knownHosts, knownLine(h.address(), newKey().PublicKey()), 0o600)
	h.endpoint.TrustAnyKey = true
	wantUnreachable(t, reach(t, h.link()), false, "key has changed")
	equal(t, "tries", tries.Load(), 2)
}

func TestKeyboardInteractive(t *testing.T) {
	h := newHost(t, func(h *testHost) {
		h.config.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			if answers, err := ask("", "", []string{"Password: ", "\x1b[2JCode: "}, []bool{false, true}); err != nil || fmt.Sprint(answers) != "[sesame 123456]" {
				return nil, errors.New("wrong")
			}
			return nil, nil
		}
	})
	h.endpoint.KeyFile, h.endpoint.Password = "", "sesame"
	wantUnreachable(t, reach(t, h.link()), false, "nobody to ask")
	o := &operator{answers: []string{"123456"}}
	check(t, reach(t, o.pool(h).Link(h.endpoint)))
	equal(t, "questions", strings.Join(o.questions, "|"), "(deploy@127.0.0.1) [2JCode: secret=false")
}

func TestHostsThatCannotBeReached(t *testing.T) {
	h := newHost(t)
	pool := h.pool()
	at := func(port int, timeout time.Duration) Link {
		return pool.Link(Endpoint{Address: "127.0.0.1", Port: port, Timeout: timeout})
	}
	mute := listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	ctx, cancel := context.WithCancel(t.Context())
	wait := inBackground(ctx, at(mute, time.Hour), ping)
	check(t, reach(t, pool.Link(h.endpoint)))
	cancel()
	equal(t, "a cancelled wait", wait(), context.Canceled)
	wantUnreachable(t, tryPing(t, at(mute, 100*time.Millisecond)), false, "timed out after 100ms")

	h.server.Close()
	wantUnreachable(t, tryPing(t, at(h.endpoint.Port, 0)), false, "refused")
}

func TestAFailureIsRememberedUntilForgotten(t *testing.T) {
	var dials atomic.Int32
	pool := newPool(t, Options{Isolated: &Isolated{}})
	l := pool.Link(Endpoint{Address: "127.0.0.1", Port: listen(t, func(net.Conn) { dials.Add(1) })})
	for i, forget := range []func(){func() {}, pool.ForgetFailures, l.Reset} {
		forget()
		for range 5 {
			wantUnreachable(t, tryPing(t, l), false, "127.0.0.1")
		}
		equal(t, "dials", int(dials.Load()), i+1)
	}
}

// forwardTo makes a jump host that leads to these hosts and nowhere else.
func forwardTo(targets ...*testHost) func(*testHost) {
	return func(h *testHost) {
		h.handle = func(_ context.Context, offer ssh.NewChannel) {
			var to struct {
				Host string
				Port uint32
				Rest []byte `ssh:"rest"`
			}
			_ = ssh.Unmarshal(offer.ExtraData(), &to)
			for _, target := range targets {
				if target.endpoint.Port != int(to.Port) {
					continue
				}
				channel, requests, _ := offer.Accept()
				conn := must(net.Dial("tcp", target.address()))
				go func() { _, _ = io.Copy(conn, channel); conn.Close() }()
				go func() { _, _ = io.Copy(channel, conn); channel.Close() }()
				ssh.DiscardRequests(requests)
				return
			}
			_ = offer.Reject(ssh.ConnectionFailed, "no route")
		}
	}
}

func TestHostsShareTheirJumpHost(t *testing.T) {
	first := newHost(t)
	sameKeys := func(h *testHost) { h.clientKey = first.clientKey; h.config.AddHostKey(first.hostKey) }
	second, unrouted := newHost(t, sameKeys), newHost(t, sameKeys)
	bastion := newHost(t, sameKeys, forwardTo(first, second))
	for _, args := range []string{"-J jump@127.0.0.1:%d", `-o ProxyCommand="ssh -qW %%h:%%p -p %d jump@127.0.0.1"`} {
		bastion.logins.Store(0)
		pool := first.pool()
		through := func(h *testHost) error {
			h.endpoint.SSHArgs, h.endpoint.KeyFile = fmt.Sprintf(args, bastion.endpoint.Port), first.endpoint.KeyFile
			return reach(t, pool.Link(h.endpoint))
		}
		check(t, through(first))
		check(t, through(second))
		wantUnreachable(t, through(unrouted), false, "no route")
		equal(t, "logins at the jump host", bastion.logins.Load(), 1)
	}
}

func TestAFailingProxyCommandIsQuoted(t *testing.T) {
	l := newPool(t, Options{Isolated: &Isolated{}}).Link(Endpoint{Address: "web1", SSHArgs: `-o "ProxyCommand=sh -c 'echo no tunnel to %h:%p >&2'"`})
	wantUnreachable(t, reach(t, l), false, "no tunnel to web1:22")
}

func TestRawWaitsForAFreeSession(t *testing.T) {
	places := make(chan struct{}, 2)
	h := newHost(t, func(h *testHost) {
		h.handle = func(ctx context.Context, offer ssh.NewChannel) {
			select {
			case places <- struct{}{}:
				h.shell.Serve(ctx, offer)
				<-places
			default:
				_ = offer.Reject(ssh.ConnectionFailed, "open failed")
			}
		}
	})
	l := h.link()
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() { equal(t, "a command", reach(t, l), nil) })
	}
	all.Wait()
	equal(t, "logins", h.logins.Load(), 1)
}
