package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"playhead/runner/internal/launch"
	"playhead/runner/lib/wait"
)

var errConnectionLost = &UnreachableError{Reason: "the connection was lost"}

// login is one try at connecting and authenticating.
type login struct {
	pool   *Pool
	key    machineKey
	config *sshConfig
	peer   *net.TCPAddr // nil through a proxy

	ctx     context.Context // ends with the timeout, or with the connection
	cancel  context.CancelCauseFunc
	timeout time.Duration
	timer   *time.Timer

	// The host key is checked on a goroutine of the ssh package.
	keyErr     atomic.Pointer[error]
	keyChanged atomic.Bool // and the user has turned checking off, so the host must be given no secret
	keyAsked   atomic.Bool

	unsupported bool // the handshake failed over something that the ssh program may know, such as an algorithm

	keys         []ssh.Signer // those to offer, in order
	keysLeft     []ssh.Signer // those after one that has just failed to sign
	cannotUseKey bool         // a key could not be read, or would not sign

	offered  []string // the server's authentication methods
	notes    []string // why a key or method could not be used
	jumped   func()   // ends this login's count against a jump host's MaxStartups
	sshTried bool     // an earlier login has already fallen back to the ssh program
	deferred bool     // a question was put off, in case the ssh program gets in without it
}

// dial gives c its shell.
func (c *connection) dial(key machineKey) error {
	config, err := c.pool.configs.resolve(c.ctx, key.endpoint)
	if err != nil {
		return err
	}
	if seconds := config.number("connecttimeout"); seconds > 0 && (key.endpoint.Timeout == 0 || config.setInOwnArgs("connecttimeout")) {
		c.timeout = time.Duration(seconds) * time.Second
	}
	c.persist = config.persistence()
	cost, server := config.costAndServer()
	if err := c.pool.descriptors.take(c, cost); err != nil {
		return err
	}
	done, err := c.pool.startLogin(c.ctx, fmt.Sprint(key.hops, server))
	if err != nil {
		return err
	}
	defer done()
	if config.needsOpenSSH() {
		return c.useOpenSSH(config, key.endpoint.Password)
	}
	sshTried := false
	for tries := max(config.number("connectionattempts"), 1); ; tries-- {
		l := &login{pool: c.pool, key: key, config: config, timeout: c.timeout, sshTried: sshTried}
		l.ctx, l.cancel = context.WithCancelCause(c.ctx)
		if err = l.run(c); err == nil {
			return nil
		}
		l.cancel(err)
		switch keyErr := l.keyErr.Load(); {
		case keyErr != nil:
			return *keyErr
		case l.unsupported && config.executable != "":
			if sshErr := c.useOpenSSH(config, key.endpoint.Password); sshErr != nil {
				return fmt.Errorf("%w; and %w", err, sshErr)
			}
			return nil
		case l.offered != nil:
			if l.openSSHMayDoBetter() && c.useOpenSSH(config, "") == nil {
				return nil
			}
			if !l.deferred {
				return err
			}
			sshTried, tries = true, tries+1
			continue
		case l.keyAsked.Load():
			tries++ // the server stopped waiting while the operator thought; the key is known now
		case tries <= 1:
			return err
		}
		if wait.Sleep(c.ctx, time.Second) != nil {
			return err
		}
	}
}

// costAndServer says how many file descriptors a connection takes, and whose MaxStartups its login counts against.
func (c *sshConfig) costAndServer() (cost int, server string) {
	jump, _ := c.jumpHost()
	switch {
	case jump != nil && !c.needsOpenSSH():
		return 0, c.address()
	case c.get("proxycommand") != "" || c.needsOpenSSH():
		return programCost, c.firstServer()
	}
	return socketCost, c.address()
}

func (l *login) run(c *connection) error {
	open, err := l.path()
	if err != nil {
		return err
	}
	if l.jumped != nil {
		defer l.jumped()
	}
	l.timer = time.AfterFunc(l.timeout, func() { l.cancel(fmt.Errorf("timed out after %v", l.timeout)) })
	defer l.timer.Stop()
	stream, err := open()
	if err != nil {
		return cmp.Or(context.Cause(l.ctx), err) // why the login was cut short says more than what that led to
	}
	l.pool.work.Go(func() {
		<-l.ctx.Done()
		stream.Close()
	})

	if direct, ok := stream.(*net.TCPConn); ok {
		l.peer = direct.RemoteAddr().(*net.TCPAddr)
	}
	p := &watchedConn{ReadWriteCloser: stream}
	client, err := l.handshake(p)
	if err != nil {
		if proxy, ok := stream.(*proxyStream); ok && l.offered == nil {
			err = fmt.Errorf("%w%s", err, proxy.errorOutput())
		}
		return cmp.Or(context.Cause(l.ctx), err)
	}
	s := &sshShell{conn: c, client: client, watchedConn: p, env: l.config.environment(), transient: make(chan struct{}, transientAtOnce)}
	if socket := l.config.forwardedAgent(); socket != "" && !l.keyChanged.Load() {
		s.forwardAgent = true
		requests := client.HandleChannelOpen("auth-agent@openssh.com")
		l.pool.work.Go(func() { l.pool.forwardAgent(requests, socket) })
	}
	silence := l.timeout
	if seconds := l.config.number("serveraliveinterval") * l.config.number("serveralivecountmax"); seconds > 0 {
		silence = time.Duration(seconds) * time.Second
	}
	l.pool.work.Go(func() { s.keepAlive(silence) })
	l.pool.work.Go(func() {
		_ = client.Wait() // every way of ending is an error
		c.cancel(errConnectionLost)
	})
	c.shell = s
	return nil
}

func (l *login) handshake(stream net.Conn) (*ssh.Client, error) {
	check, hostKeyAlgorithms, err := l.hostKeyCheck()
	if err != nil {
		return nil, err
	}
	methods, done := l.authMethods()
	defer done()
	supported, insecure := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	config := &ssh.ClientConfig{
		User:              l.config.get("user"),
		HostKeyCallback:   check,
		HostKeyAlgorithms: hostKeyAlgorithms,
		Auth:              methods,
		AuthCallback: func(a *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
			l.offered = append([]string{}, a.AllowedMethods...)
			return l.remainingKeys(), nil
		},
		Config: ssh.Config{
			RekeyThreshold: l.config.rekeyBytes(),
			// The elliptic curves of NIST and finite fields cost sshd more time than these, and AES has hardware behind it.
			KeyExchanges: l.config.algorithms("kexalgorithms",
				append([]string{ssh.KeyExchangeMLKEM768X25519, ssh.KeyExchangeCurve25519}, supported.KeyExchanges...), insecure.KeyExchanges),
			Ciphers: l.config.algorithms("ciphers", supported.Ciphers, insecure.Ciphers),
			MACs:    l.config.algorithms("macs", supported.MACs, insecure.MACs),
		},
	}
	conn, channels, requests, err := ssh.NewClientConn(stream, l.config.address(), config)
	switch {
	case err == nil:
		return ssh.NewClient(conn, channels, requests), nil
	case l.offered != nil:
		if !strings.Contains(err.Error(), "unable to authenticate") {
			l.note(strings.TrimPrefix(err.Error(), "ssh: handshake failed: "))
		}
		denied := fmt.Sprintf("Permission denied for %s (the server takes %s)", config.User, strings.Join(l.offered, ", "))
		return nil, errors.New(launch.Printable(strings.Join(append([]string{denied}, l.notes...), "; ")))
	case errors.Is(err, io.EOF):
		return nil, errors.New("the connection closed during the handshake")
	}
	_, lost := errors.AsType[net.Error](err)
	l.unsupported = !lost && l.ctx.Err() == nil
	return nil, errors.New(launch.Printable(err.Error()))
}

func (l *login) note(text string) {
	if !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

var errNobodyToAsk = errors.New("there is nobody to ask")

type askFunc func(question string, secret bool) (string, error)

func (l *login) canAsk() bool { return l.pool.options.Ask != nil && !l.config.flag("batchmode") }

// askOperator gives talk the operator's whole attention, with the login's clock stopped.
func (l *login) askOperator(talk func(askFunc) error) error {
	if !l.canAsk() {
		return errNobodyToAsk
	}
	if l.timer.Stop() {
		defer l.timer.Reset(l.timeout)
	}
	if err := wait.Acquire(l.ctx, l.pool.asking); err != nil {
		return err
	}
	defer func() { <-l.pool.asking }()
	return talk(func(question string, secret bool) (string, error) { return l.pool.options.Ask(l.ctx, question, secret) })
}
