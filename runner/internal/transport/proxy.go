package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"playhead/runner/internal/launch"
)

// maxHops ends a configuration in which a jump host is reached through itself.
const maxHops = 8

// networks gives Go's name for each AddressFamily but any.
var networks = map[string]string{"inet": "tcp4", "inet6": "tcp6"}

// path logs in to any jump host, and returns the function that opens a byte stream to the SSH server.
func (l *login) path() (func() (io.ReadWriteCloser, error), error) {
	c := l.config
	jump, err := c.jumpHost()
	switch {
	case err != nil:
		return nil, err
	case jump != nil:
		return l.through(*jump)
	case c.get("proxycommand") != "":
		return func() (io.ReadWriteCloser, error) {
			return l.startProxy(launch.Command{Line: "exec " + c.expand(c.get("proxycommand"))})
		}, nil
	}
	network := cmp.Or(networks[c.get("addressfamily")], "tcp")
	if net.ParseIP(c.get("hostname")) == nil {
		l.pool.names.awaitFresh(l.ctx)
	}
	var dialer net.Dialer
	if ip := net.ParseIP(c.get("bindaddress")); ip != nil {
		dialer.LocalAddr = &net.TCPAddr{IP: ip}
	}
	return func() (io.ReadWriteCloser, error) { return dialer.DialContext(l.ctx, network, c.address()) }, nil
}

func (l *login) through(jump Endpoint) (func() (io.ReadWriteCloser, error), error) {
	if l.key.hops >= maxHops {
		return nil, errors.New("the jump hosts form a loop; give the last one ProxyJump none")
	}
	jump.Timeout, jump.SSHExecutable = l.key.endpoint.Timeout, l.key.endpoint.SSHExecutable
	if l.pool.options.Isolated != nil {
		jump.KeyFile = l.key.endpoint.KeyFile
	}
	config, err := l.pool.configs.resolve(l.ctx, jump)
	if err != nil {
		return nil, fmt.Errorf("jump host: %w", err)
	}
	conn, err := l.pool.machine(machineKey{jump, l.key.hops + 1, config.identity()}).connect(l.ctx)
	if err != nil {
		return nil, fmt.Errorf("jump host: %w", err)
	}
	context.AfterFunc(l.ctx, conn.use())
	if external, ok := conn.shell.(openSSHShell); ok {
		// The ssh program logs in there again for each host.
		if l.jumped, err = l.pool.startLogin(l.ctx, fmt.Sprint(l.key.hops+1, external.config.address())); err != nil {
			return nil, err
		}
	}
	return func() (io.ReadWriteCloser, error) {
		if external, ok := conn.shell.(openSSHShell); ok {
			return l.startProxy(launch.Command{Argv: external.argv("-W", l.config.address())})
		}
		stream, err := conn.shell.(*sshShell).client.DialContext(l.ctx, "tcp", l.config.address())
		if err != nil {
			return nil, fmt.Errorf("from the jump host %s: %s", jump.Address, launch.Printable(err.Error()))
		}
		return stream, nil
	}, nil
}

// proxyStream is the input and output of a ProxyCommand.
type proxyStream struct {
	io.Reader
	io.Writer
	stop   context.CancelFunc
	stderr *attempt[[]byte]
}

func (l *login) startProxy(cmd launch.Command) (io.ReadWriteCloser, error) {
	ctx, stop := context.WithCancel(l.ctx)
	cmd.Transient = true
	p, err := launch.Local{Work: &l.pool.work}.Start(ctx, cmd)
	if err != nil {
		stop()
		return nil, err
	}
	stderr := begin(l.pool, func() ([]byte, error) { return head(p.Stderr), nil })
	return &proxyStream{Reader: p.Stdout, Writer: p.Stdin, stop: stop, stderr: stderr}, nil
}

// Close lets a proxy that is failing finish its message. The login's end stops it in any case.
func (p *proxyStream) Close() error {
	time.AfterFunc(100*time.Millisecond, p.stop)
	return nil
}

func (p *proxyStream) errorOutput() string {
	<-p.stderr.done
	if said := launch.Printable(string(p.stderr.value)); said != "" {
		return "; the ProxyCommand said: " + said
	}
	return ""
}

// head reads r to its end and returns the start of it.
func head(r io.Reader) []byte {
	start, _ := io.ReadAll(io.LimitReader(r, 8<<10))
	_, _ = io.Copy(io.Discard, r)
	return start
}
