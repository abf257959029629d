package transport

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"playhead/runner/askpass"
	"playhead/runner/internal/launch"
)

// openSSHShell runs the ssh program for each session. It serves the configurations that only OpenSSH understands.
type openSSHShell struct {
	pool    *Pool
	config  *sshConfig
	timeout time.Duration
	askpass []string // the variables by which ssh has its prompts answered, if any will be
	prompts []string // the options that say what it may ask for
}

// needsOpenSSH reports settings that change how the host is reached or trusted, and that are not implemented here.
func (c *sshConfig) needsOpenSSH() bool {
	return c.executable != "" && (filepath.Base(c.executable) != "ssh" || c.forwardsPorts() || len(c.turnedOn(bySSH)) > 0 || len(c.unknownKeywords) > 0 ||
		len(c.algorithms("kexalgorithms", ssh.SupportedAlgorithms().KeyExchanges, ssh.InsecureAlgorithms().KeyExchanges)) == 0)
}

// forwardsPorts leaves out a LocalForward in a file, which is there for the operator's own logins.
func (c *sshConfig) forwardsPorts() bool {
	options, _ := parseSSHArgs(c.args)
	return !c.flag("clearallforwardings") && slices.ContainsFunc(options, func(o sshOption) bool {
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
		l.cannotUseKey)
}

// asksForOwnPassword tells this host's prompt from that of a jump host, for a passphrase or about a host key.
func (c *sshConfig) asksForOwnPassword(prompt string) bool {
	login := strings.ToLower(c.get("user") + "@" + cmp.Or(c.get("hostkeyalias"), c.get("hostname")))
	prompt = strings.ToLower(strings.TrimSpace(prompt))
	return prompt == login+"'s password:" || strings.HasPrefix(prompt, "("+login+") ") && launch.IsPasswordPrompt(prompt)
}

// passphraseFor answers ssh's prompt for the passphrase of one of these keys, and no other prompt.
func (l *login) passphraseFor(prompt string, paths []string) string {
	for _, path := range paths {
		if prompt == fmt.Sprintf("Enter passphrase for key '%.100s': ", path) {
			key, _ := os.ReadFile(path)
			passphrase, _ := l.passphrase(path, key) // without one, ssh goes on to its next key
			return passphrase
		}
	}
	return ""
}

// sshPrompts says what ssh may ask for, and how to answer it. It gets the password, or else passphrases.
func (l *login) sshPrompts(password string) (options []string, answer func(prompt string) string) {
	if password != "" {
		return []string{"-o", "NumberOfPasswordPrompts=1"}, func(prompt string) string {
			if l.config.asksForOwnPassword(prompt) {
				return password
			}
			return ""
		}
	}
	locked := l.config.lockedKeyFiles()
	if len(locked) == 0 || !l.canAsk() {
		return []string{"-o", "BatchMode=yes"}, nil
	}
	// With these methods on, ssh would try an empty password, and the server could ask in ssh's own words.
	options = []string{"-o", "NumberOfPasswordPrompts=1", "-o", "PasswordAuthentication=no", "-o", "KbdInteractiveAuthentication=no"}
	return options, func(prompt string) string { return l.passphraseFor(prompt, locked) }
}

// useOpenSSH takes the login password, or "" if there is none or it has been tried already.
func (c *connection) useOpenSSH(config *sshConfig, password string) (err error) {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	l := &login{pool: c.pool, config: config, ctx: c.ctx, timeout: 3 * c.timeout}
	l.timer = time.AfterFunc(l.timeout, cancel)
	defer l.timer.Stop()
	prompts, answer := l.sshPrompts(password)
	s := openSSHShell{pool: c.pool, config: config, timeout: c.timeout, prompts: prompts}
	if answer != nil {
		if s.askpass, err = askpass.Serve(c.ctx, &c.pool.work, answer); err != nil {
			return fmt.Errorf("cannot answer ssh's prompts: %w", err)
		}
	}
	p, err := s.Start(ctx, launch.Command{Line: "exit 0", Transient: true})
	if err != nil {
		return err
	}
	p.Stdin.Close()
	c.pool.work.Go(func() { _, _ = io.Copy(io.Discard, p.Stdout) })
	stderr := begin(c.pool, func() ([]byte, error) { return head(p.Stderr), nil })
	<-p.Exited
	if p.Status == launch.StatusUnknown || ctx.Err() != nil {
		said, _ := stderr.wait(ctx)
		return fmt.Errorf("%s failed: %s", config.executable, launch.Printable(string(said)))
	}
	c.shell = s
	return nil
}

func (s openSSHShell) argv(options ...string) []string {
	seconds := max(int(s.timeout.Seconds()), 1)
	program := []string{s.config.executable}
	if s.askpass != nil {
		program = slices.Concat([]string{"env"}, s.askpass, program)
	}
	return slices.Concat(program, options, s.config.args, s.prompts, []string{
		"-o", fmt.Sprint("ConnectTimeout=", seconds),
		"-o", fmt.Sprint("ServerAliveInterval=", max(seconds/4, 1)), "--", s.config.alias,
	})
}

// Start implements launch.Shell.
func (s openSSHShell) Start(ctx context.Context, cmd launch.Command) (*launch.Process, error) {
	// A shared master connection is used if there is one, but none is left behind.
	options, line := []string{"-o", "ControlMaster=no", "-e", "none", "-T"}, cmd.Line
	switch cmd.Terminal {
	case launch.RawTerminal:
		options, line = append(options, "-tt"), "stty raw -echo -iexten; "+line
	case launch.CookedTerminal:
		options = append(options, "-tt", "-o", "LogLevel=ERROR")
	}
	local, err := launch.Local{Work: &s.pool.work}.Start(ctx, launch.Command{Argv: append(s.argv(options...), line), Transient: true})
	if err != nil {
		return nil, err
	}
	p := &launch.Process{Stdin: local.Stdin, Stdout: local.Stdout, Stderr: local.Stderr, Exited: make(chan struct{})}
	s.pool.work.Go(func() {
		defer close(p.Exited)
		const sshFailed = 255
		<-local.Exited
		p.Status = local.Status
		if p.Status == sshFailed {
			p.Status = launch.StatusUnknown
		}
	})
	return p, nil
}
