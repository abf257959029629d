package door

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"playhead/runner/internal/launch"
	"playhead/runner/internal/launch/session"
	"playhead/runner/internal/wire"
)

// Login starts workers the way in which the door itself was started.
type Login struct {
	direct    bool     // a worker without become needs no shell
	directory string   // where a login begins
	shell     string   // the account's own
	env       []string // as sshd gave it, before any start-up file

	program *os.File // the door's own, which may have been removed
	sum     func() string
	name    string // what /proc calls the door

	knownOptions sync.Map // launch.Become → startOptions
}

// startOptions is what an earlier start has shown that an account needs.
type startOptions struct {
	terminal launch.Terminal
	ownCopy  bool
}

// NewLogin is for a door whose parent is the login shell, or for one that no login led to. sum is that of the
// running program, if it is known.
func NewLogin(local bool, directory, sum string) (*Login, error) {
	program, err := os.Open(launch.OwnExecutable())
	direct := err == nil
	if !direct { // a chroot may have no /proc
		program, err = os.Open(os.Args[0])
	}
	if err != nil {
		return nil, err
	}
	l := &Login{direct: local && direct, directory: directory, program: program, name: fmt.Sprintf("%s%06x", wire.DoorName, rand.N(1<<24))}
	l.sum = sync.OnceValue(func() string {
		if sum != "" {
			return sum
		}
		content, _ := l.content() // installing it reports the failure
		return fmt.Sprintf("%x", sha256.Sum256(content))
	})
	_ = os.WriteFile("/proc/self/comm", []byte(l.name), 0) // without it, each account installs its own copy
	if local {
		l.env = os.Environ()
		return l, nil
	}
	l.shell, l.env = os.Getenv("SHELL"), loginEnvironment()
	restoreUmask()
	return l, nil
}

// loginEnvironment reads what the login shell was started with. The door's own has been through the
// shell's start-up files, which a task may change.
func loginEnvironment() []string {
	block, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", os.Getppid()))
	env := strings.Split(strings.TrimRight(string(block), "\x00"), "\x00")
	if err != nil || len(block) == 0 {
		env = os.Environ()
	}
	// bash reads ~/.bashrc for sshd only if it is the first shell.
	return slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "SHLVL=") })
}

// restoreUmask takes the umask of the process that started the login shell, for the same reason.
func restoreUmask() {
	shell, _ := session.Describe(os.Getppid())
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", shell.Parent))
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	digits, _, _ := strings.Cut(rest, "\n")
	if mask, err := strconv.ParseUint(digits, 8, 9); err == nil {
		syscall.Umask(int(mask))
	}
}

func (l *Login) content() ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(l.program, 0, 1<<40))
}

func (l *Login) startWorker(ctx context.Context, ticket Ticket, work *sync.WaitGroup) (*launch.Greeting, error) {
	shell := launch.Local{Work: work, Dir: l.directory, Shell: l.shell, Env: l.env}
	if _, err := os.Stat(l.directory + "/."); err != nil {
		shell.Dir = "/" // as sshd does
	}
	options := startOptions{terminal: ticket.Become.FirstTerminal()}
	if known, ok := l.knownOptions.Load(ticket.Become); ok {
		options = known.(startOptions)
	}
	for {
		g := launch.NewGreeting(ctx, ticket.Become, ticket.Timeout)
		var programs []launch.Program
		script := l.borrowScript(g.Marker)
		if options.ownCopy {
			programs = []launch.Program{{Uname: "*", SHA256: l.sum(), Forms: map[string]func() ([]byte, error){"plain": l.content}}}
			script = g.BootScript(wire.WorkerFlag, programs)
		}
		cmd := launch.Command{Line: "exec " + ticket.Become.Wrap(script), Terminal: options.terminal}
		if l.direct && ticket.Become == (launch.Become{}) {
			cmd = launch.Command{Argv: []string{launch.OwnExecutable(), wire.WorkerFlag, g.Marker, l.directory}}
		}
		err := g.StartAgent(shell, cmd, programs, work)
		switch {
		case errors.Is(err, launch.ErrNeedsTerminal) && options.terminal == launch.NoTerminal:
			options.terminal = launch.RawTerminal
		case errors.Is(err, launch.ErrOutOfReach) && !options.ownCopy:
			options.ownCopy = true
		default:
			return g, err
		}
		l.knownOptions.Store(ticket.Become, options)
	}
}

// borrowScript runs the very file that the door runs, whose hash has been checked. The kernel lets only root
// and the login account open it. The name guards against a become that leads to another set of process ids.
func (l *Login) borrowScript(marker string) string {
	const script = `read -r ph_name 2>/dev/null </proc/%[1]d/comm; [ "$ph_name" = %[2]s ] && [ -x /proc/%[1]d/fd/%[3]d ] && ` +
		`exec /proc/%[1]d/fd/%[3]d %[4]s %[5]s "$PWD"; ph_mark=%[5]s; echo $ph_mark:%[6]s`
	return fmt.Sprintf(script, os.Getpid(), l.name, l.program.Fd(), wire.WorkerFlag, marker, launch.OutOfReach)
}
