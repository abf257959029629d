package transport

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// openSSHShell runs the ssh program for each session. It serves the configurations that only OpenSSH understands.
type openSSHShell struct {
	pool    *Pool
	config  *sshConfig
	timeout time.Duration
}

// needsOpenSSH reports settings that change how the host is reached or trusted, and that are not implemented here.
func (c *sshConfig) needsOpenSSH() bool {
	return c.executable != "" && (filepath.Base(c.executable) != "ssh" || c.forwardsPorts() || c.flag("proxyusefdpass") || c.flag("verifyhostkeydns") ||
		c.flag("gssapikeyexchange") || c.get("knownhostscommand") != "" || c.get("bindinterface") != "" || c.get("revokedhostkeys") != "" ||
		len(c.algorithms("kexalgorithms", ssh.SupportedAlgorithms().KeyExchanges, ssh.InsecureAlgorithms().KeyExchanges)) == 0)
}

// forwardsPorts leaves out a LocalForward in a file, which is there for the operator's own logins.
func (c *sshConfig) forwardsPorts() bool {
	options, _ := parseSSHArgs(c.args)
	return c.get("remoteforward") != "" || slices.ContainsFunc(options, func(o sshOption) bool {
		name, _ := splitOption(o.value)
		return strings.IndexByte("LRD", o.letter) >= 0 || o.letter == 'o' && (name == "localforward" || name == "dynamicforward")
	})
}

// openSSHMayDoBetter reports whether ssh has a way to authenticate that this login lacked.
func (l *login) openSSHMayDoBetter() bool {
	c := l.config
	exists := func(path string) bool {
		_, err := os.Stat(c.expandPath(path))
		return err == nil
	}
	return c.executable != "" && !l.sshTried && (c.get("pkcs11provider") != "" || exists(c.get("controlpath")) || c.flag("usekeychain") ||
		c.flag("gssapiauthentication") && slices.Contains(l.offered, "gssapi-with-mic") ||
		c.flag("hostbasedauthentication") && slices.Contains(l.offered, "hostbased") ||
		slices.ContainsFunc(l.notes, func(note string) bool { return strings.HasPrefix(note, unreadableKey) }))
}

func (c *connection) useOpenSSH(config *sshConfig) error {
	s := openSSHShell{c.pool, config, c.timeout}
	ctx, cancel := context.WithTimeout(c.ctx, 3*c.timeout)
	defer cancel()
	p, err := s.start(ctx, command{line: "exit 0", transient: true})
	if err != nil {
		return err
	}
	p.stdin.Close()
	c.pool.work.Go(func() { _, _ = io.Copy(io.Discard, p.stdout) })
	complaint := begin(c.pool, func() ([]byte, error) { return head(p.stderr), nil })
	if <-p.exited; p.status == statusUnknown || ctx.Err() != nil {
		said, _ := complaint.wait(ctx)
		return fmt.Errorf("%s failed: %s", config.executable, printable(string(said)))
	}
	c.shell = s
	return nil
}

func (s openSSHShell) argv(options ...string) []string {
	seconds := max(int(s.timeout.Seconds()), 1)
	return slices.Concat([]string{s.config.executable}, options, s.config.args, []string{
		"-o", "BatchMode=yes", "-o", fmt.Sprint("ConnectTimeout=", seconds),
		"-o", fmt.Sprint("ServerAliveInterval=", max(seconds/4, 1)), "--", s.config.alias,
	})
}

func (s openSSHShell) start(ctx context.Context, cmd command) (*process, error) {
	// A shared master connection is used if there is one, but none is left behind.
	options, line := []string{"-o", "ControlMaster=no", "-e", "none", "-T"}, cmd.line
	switch cmd.terminal {
	case rawTerminal:
		options, line = append(options, "-tt"), "stty raw -echo -iexten; "+line
	case cookedTerminal:
		options = append(options, "-tt", "-o", "LogLevel=ERROR")
	}
	local, err := localShell{pool: s.pool}.start(ctx, command{argv: append(s.argv(options...), line), transient: true})
	if err != nil {
		return nil, err
	}
	p := &process{stdin: local.stdin, stdout: local.stdout, stderr: local.stderr, exited: make(chan struct{})}
	s.pool.work.Go(func() {
		defer close(p.exited)
		const sshFailed = 255
		<-local.exited
		if p.status = local.status; p.status == sshFailed {
			p.status = statusUnknown
		}
	})
	return p, nil
}
