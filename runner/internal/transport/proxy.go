package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
)

// maxHops ends a configuration in which a jump host is reached through itself.
const maxHops = 8

// path logs in to any jump host, and returns the function that opens a byte stream to the SSH server.
func (l *login) path() (func() (io.ReadWriteCloser, error), error) {
	c := l.config
	jump, err := l.jumpHost()
	switch {
	case err != nil:
		return nil, err
	case jump != nil:
		return l.through(*jump)
	case c.get("proxycommand") != "":
		return func() (io.ReadWriteCloser, error) {
			return l.startProxy(command{line: "exec " + c.expand(c.get("proxycommand"))})
		}, nil
	}
	network := map[string]string{"inet": "tcp4", "inet6": "tcp6"}[c.get("addressfamily")]
	if network == "" {
		network = "tcp"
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
	conn, err := l.pool.machine(machineKey{jump, l.key.hops + 1}).connect(l.ctx)
	if err != nil {
		return nil, fmt.Errorf("jump host: %w", err)
	}
	return func() (io.ReadWriteCloser, error) {
		if external, ok := conn.shell.(openSSHShell); ok {
			return l.startProxy(command{argv: external.argv("-W", l.config.address())})
		}
		stream, err := conn.shell.(*sshShell).client.DialContext(l.ctx, "tcp", l.config.address())
		if err != nil {
			return nil, fmt.Errorf("from the jump host %s: %s", jump.Address, printable(err.Error()))
		}
		return stream, nil
	}, nil
}

// jumpHost returns the last host before this one, or nil if there is none.
func (l *login) jumpHost() (*Endpoint, error) {
	list := l.config.expand(l.config.get("proxyjump"))
	if list == "" {
		return jumpInProxyCommand(l.config), nil
	}
	var args []string
	if l.config.file != "" {
		args = append(args, "-F", l.config.file)
	}
	if i := strings.LastIndexByte(list, ','); i >= 0 {
		args, list = append(args, "-J", list[:i]), list[i+1:]
	}
	u, err := url.Parse("ssh://" + strings.TrimPrefix(list, "ssh://"))
	if err != nil {
		return nil, fmt.Errorf("ProxyJump %s is not [user@]host[:port]", list)
	}
	port, _ := strconv.Atoi(u.Port())
	return &Endpoint{Address: u.Hostname(), Port: port, User: u.User.Username(), SSHArgs: shellquote.Join(args...)}, nil
}

// jumpInProxyCommand recognises `ssh -W %h:%p bastion`, the older spelling of ProxyJump, so that its
// hosts share one connection too.
func jumpInProxyCommand(c *sshConfig) *Endpoint {
	line := c.get("proxycommand")
	words, err := shellquote.Split(line)
	if err != nil || len(words) == 0 || words[0] != "ssh" || strings.ContainsAny(line, "$`;|&<>(") {
		return nil
	}
	options, operands := parseSSHArgs(words[1:])
	forward := slices.IndexFunc(options, func(o sshOption) bool { return o.letter == 'W' && (o.value == "%h:%p" || o.value == "[%h]:%p") })
	if forward < 0 || len(operands) != 1 || strings.Contains(operands[0], "://") {
		return nil
	}
	var args []string
	for _, o := range slices.Delete(options, forward, forward+1) {
		args = append(args, "-"+string(o.letter))
		if o.value != "" {
			args = append(args, c.expandPath(o.value))
		}
	}
	jump := &Endpoint{Address: c.expand(operands[0]), SSHArgs: shellquote.Join(args...)}
	if i := strings.LastIndexByte(jump.Address, '@'); i >= 0 {
		jump.User, jump.Address = jump.Address[:i], jump.Address[i+1:]
	}
	return jump
}

// proxyStream is the input and output of a ProxyCommand.
type proxyStream struct {
	io.Reader
	io.Writer
	stop      context.CancelFunc
	complaint *attempt[[]byte]
}

func (l *login) startProxy(cmd command) (io.ReadWriteCloser, error) {
	ctx, stop := context.WithCancel(l.ctx)
	cmd.transient = true
	p, err := localShell{pool: l.pool}.start(ctx, cmd)
	if err != nil {
		stop()
		return nil, err
	}
	complaint := begin(l.pool, func() ([]byte, error) { return head(p.stderr), nil })
	return &proxyStream{Reader: p.stdout, Writer: p.stdin, stop: stop, complaint: complaint}, nil
}

// Close lets a proxy that is failing finish its complaint. The login's end stops it in any case.
func (p *proxyStream) Close() error {
	time.AfterFunc(100*time.Millisecond, p.stop)
	return nil
}

func (p *proxyStream) lastWords() string {
	<-p.complaint.done
	if said := printable(string(p.complaint.value)); said != "" {
		return "; the ProxyCommand said: " + said
	}
	return ""
}

// head reads r to its end and returns the start of it.
func head(r io.Reader) []byte {
	start, _ := io.ReadAll(io.LimitReader(r, heardLimit))
	_, _ = io.Copy(io.Discard, r)
	return start
}
