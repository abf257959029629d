package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/module/host"
	"playhead/runner/lib/shlex"
)

// anyHost is the name given to `ssh -G` on behalf of all the hosts that no configuration singles out.
const anyHost = "playhead-any-host.invalid"

// configs asks ssh for its configuration as seldom as it can: each answer costs more than a login.
type configs struct {
	pool *Pool

	mu    sync.Mutex
	files map[string]*configSet // by the argument of -F
}

// configSet is the files that one -F leads to, and what ssh has made of them.
type configSet struct {
	*hostPatterns
	readAt  uint64 // the pool's count of changes
	answers map[string]*attempt[settings]
}

func (cs *configs) resolve(ctx context.Context, e Endpoint) (*sshConfig, error) {
	if i := strings.LastIndexByte(e.Address, '@'); i >= 0 {
		e.User, e.Address = cmp.Or(e.User, e.Address[:i]), e.Address[i+1:]
	}
	// A host may have supplied these, and they reach ssh's command line and a ProxyCommand's shell.
	if e.Address == "" {
		return nil, errors.New("the address is empty; check ansible_host")
	}
	if !isSafeName(e.Address, `\,`) {
		return nil, fmt.Errorf("%q is not a host's name or address", e.Address)
	}
	if !isSafeName(strings.TrimSuffix(e.User, "$"), "") || strings.HasSuffix(e.User, `\`) {
		return nil, fmt.Errorf("%q is not an account's name", e.User)
	}
	c := &sshConfig{alias: strings.Trim(e.Address, "[]"), isolated: cs.pool.options.Isolated != nil}
	var err error
	if c.args, err = sshArgs(e, cs.pool.options.Isolated); err != nil {
		return nil, err
	}
	if e.HasOwnSSHArgs {
		own, _ := shlex.Split(e.OwnSSHArgs) // sshArgs has checked them
		c.ownArgs = optionsIn(own)
	}
	options, operands := parseSSHArgs(c.args)
	if len(operands) > 0 {
		return nil, fmt.Errorf("ssh's arguments hold %q, which is not an option; check the quotes", operands[0])
	}
	for _, o := range options {
		if o.letter == 'F' {
			c.file = o.value
		}
	}
	if !c.isolated {
		c.executable, err = exec.LookPath(expandHome(cmp.Or(e.SSHExecutable, "ssh")))
		if err != nil && cmp.Or(e.SSHExecutable, "ssh") != "ssh" {
			return nil, fmt.Errorf("ssh_executable: %w", err)
		}
	}
	if err := cs.fill(ctx, c, options); err != nil {
		return nil, err
	}
	return c, c.refusal()
}

func (cs *configs) fill(ctx context.Context, c *sshConfig, options []sshOption) (err error) {
	if c.executable == "" {
		c.settings, err = settingsWithoutSSH(c, options)
		c.unknownKeywords = unclassedIn(c.settings, nil)
		return err
	}
	c.settings, err = cs.ask(c).wait(ctx)
	if err != nil || len(unclassedIn(c.settings, nil)) == 0 {
		return err
	}
	// A newer ssh has keywords of its own. They matter only if they are not at their defaults.
	plain, err := cs.ask(&sshConfig{executable: c.executable, alias: anyHost, args: []string{"-F", "none"}, file: "none"}).wait(ctx)
	c.unknownKeywords = unclassedIn(c.settings, plain)
	return err
}

func isSafeName(name, alsoRefused string) bool {
	return !strings.HasPrefix(name, "-") && !strings.ContainsAny(name, "'\"`$;&<>|(){}*?"+alsoRefused) &&
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

// sshArgs spells an endpoint as ssh's options. The first mention of an option wins.
func sshArgs(e Endpoint, isolated *Isolated) ([]string, error) {
	var args host.Args
	if isolated != nil {
		args = append(args, "-F", "none", "-o", "IdentityAgent=none", "-o", "GlobalKnownHostsFile="+os.DevNull,
			"-o", `UserKnownHostsFile="`+isolated.KnownHostsFile+`"`)
	}
	own, err := shlex.Split(e.OwnSSHArgs)
	if err != nil {
		return nil, fmt.Errorf("ssh_args: %w", err)
	}
	args = append(args, own...)
	args.If(e.Port != 0, "-p", strconv.Itoa(e.Port))
	args.Value("-l", e.User)
	args.If(e.KeyFile != "", "-o", `IdentityFile="`+e.KeyFile+`"`)
	args.If(e.TrustAnyKey, "-o", "StrictHostKeyChecking=no")
	extra, err := shlex.Split(e.SSHArgs)
	if err != nil {
		return nil, fmt.Errorf("ssh's arguments: %w", err)
	}
	return append(args, extra...), nil
}

func (cs *configs) ask(c *sshConfig) *attempt[settings] {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	set := cs.current(c.file)
	name := anyHost
	if set.namesHost(c.alias) || !isSystemSSH(c.executable) ||
		strings.Contains(strings.ToLower(strings.Join(c.args, " ")), "canonicalize") {
		name = c.alias
	}
	argv := slices.Concat([]string{c.executable, "-G", "-T"}, c.args, []string{"--", name})
	key := strings.Join(argv, "\x00")
	if set.answers[key] == nil {
		set.answers[key] = begin(cs.pool, func() (settings, error) { return cs.run(argv) })
	}
	return set.answers[key]
}

// isSystemSSH reports whether this ssh is known to read only the usual configuration files.
func isSystemSSH(path string) bool {
	return slices.Contains([]string{"/usr/bin/ssh", "/bin/ssh"}, path)
}

// current reads the files again once the run may have changed anything. ssh's answers stand if the files
// are as they were, and nothing else could have had a say in them.
func (cs *configs) current(file string) *configSet {
	old, now := cs.files[file], cs.pool.Mark().count
	if old != nil && old.readAt == now {
		return old
	}
	set := &configSet{hostPatterns: scanConfig(file), readAt: now, answers: map[string]*attempt[settings]{}}
	if old != nil && !set.opaque && bytes.Equal(set.text, old.text) {
		set.answers = old.answers
		maps.DeleteFunc(set.answers, func(_ string, a *attempt[settings]) bool { return a.failed() })
	}
	cs.files[file] = set
	return set
}

func (cs *configs) run(argv []string) (settings, error) {
	done, err := cs.pool.semaphores.take(cs.pool.ctx, readingConfig{}, min(8, max(cs.pool.descriptors.limit/programCost, 1)))
	if err != nil {
		return nil, err
	}
	defer done()
	ctx, cancel := context.WithTimeout(cs.pool.ctx, time.Minute) // `Match exec` may hang
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("ssh rejects its configuration: %s", launch.Printable(cmp.Or(stderr.String(), err.Error())))
	}
	s := settings{}
	for line := range strings.Lines(string(out)) {
		name, value := splitOption(line)
		s[name] = append(s[name], value)
	}
	return s, nil
}
