package launch

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"playhead/runner/internal/wire"
)

//go:embed boot.sh
var bootSource string

// Program is an agent that can be installed. Its bytes are prepared only if the account lacks it.
type Program struct {
	Uname  string // a shell pattern for what `uname -sm` prints where it runs
	SHA256 string
	Advice string // what to do if it does not start once installed
	// Forms holds the program as "plain", and as each of packers has packed it, if it has.
	Forms map[string]func() ([]byte, error)
}

// packers are the tools that a host may unpack with, the best last.
var packers = []string{"gzip", "xz"}

// ErrNowhere means that the account has no directory from which it can run a program.
var ErrNowhere error = noAgent("the agent cannot be installed: it needs sha256sum, shasum or openssl, and room in the home directory, " +
	"$TMPDIR, /tmp, /var/tmp or /dev/shm, on a mount that is not noexec; " + instead)

// ErrNoAgent is any failure which shows that an account cannot run the agent. Nothing has been sent then.
var ErrNoAgent = errors.New("no agent can run there")

type noAgent string

func (e noAgent) Error() string        { return string(e) }
func (e noAgent) Is(target error) bool { return target == ErrNoAgent }

// ErrOutOfReach is the answer of a script that was to run the door's own file, and cannot.
var ErrOutOfReach = errors.New("the door's program is out of this account's reach")

// OutOfReach is the marked word for ErrOutOfReach.
const OutOfReach = "unreadable"

const instead = "raw and script need no agent, and other tasks go through Ansible if it is installed"

// bootLine is boot.sh as one line, because csh takes no newline inside quotes.
var bootLine = sync.OnceValue(func() string {
	var b strings.Builder
	for line := range strings.Lines(bootSource) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		b.WriteString(strings.TrimSpace(line))
		if !slices.Contains([]string{"{", "then", "do", "&&"}, words[len(words)-1]) {
			b.WriteByte(';')
		}
		b.WriteByte(' ')
	}
	return b.String()
})

// BootScript gives the script that finds or installs one of the programs, and starts it with the flag role.
func (g *Greeting) BootScript(role string, programs []Program) string {
	var b strings.Builder
	fmt.Fprintf(&b, "ph_mark=%s; ph_role=%s; ph_os=$(uname -sm); case $ph_os in ", g.Marker, role)
	for _, p := range programs {
		forms := slices.DeleteFunc(slices.Clone(packers), func(name string) bool { return p.Forms[name] == nil })
		fmt.Fprintf(&b, `%s) ph_sum=%s ph_packers="%s";; `, p.Uname, p.SHA256, strings.Join(forms, " "))
	}
	return b.String() + "*) ph_sum=;; esac; " + bootLine()
}

// StartAgent runs cmd, and answers its script until the agent itself speaks. After a failure the session is over.
func (g *Greeting) StartAgent(shell Shell, cmd Command, programs []Program, work *sync.WaitGroup) error {
	err := g.Start(shell, cmd)
	if err == nil {
		work.Go(g.readStderr)
		err = g.awaitAgent(programs)
	}
	if err != nil {
		g.Cancel(err)
	}
	return err
}

func (g *Greeting) awaitAgent(programs []Program) error {
	advice := ""
	// A directory that cannot hold the agent makes boot.sh ask again for the next one, and it has six. So may xz, once.
	for range 8 {
		said, err := g.Next(Stdout)
		if err != nil {
			err = g.Explain()
			if advice != "" && !errors.As(err, new(*UnreachableError)) {
				return fmt.Errorf("%w; %s", err, advice)
			}
			return err
		}
		switch word, detail, _ := strings.Cut(said, " "); word {
		case wire.Ready:
			g.Finish()
			return nil
		case OutOfReach:
			return ErrOutOfReach
		case "platform":
			return noAgent("this build of playhead has no agent for " + Printable(detail) + " (make builds them for Linux on x86_64 and aarch64); " + instead)
		case "nowhere":
			return fmt.Errorf("%w%s", ErrNowhere, g.LastOutput())
		case "plain", "gzip", "xz":
			i := slices.IndexFunc(programs, func(p Program) bool { return p.SHA256 == detail })
			if i < 0 || programs[i].Forms[word] == nil {
				return &UnreachableError{Reason: "the host asked for an agent that was not offered"}
			}
			advice = programs[i].Advice
			if err := g.upload(programs[i].Forms[word]); err != nil {
				return err
			}
		}
	}
	return &UnreachableError{Reason: "the host does not follow the agent's start-up script"}
}

func (g *Greeting) upload(content func() ([]byte, error)) error {
	g.timer.Stop() // packing is our time, not the host's
	data, err := content()
	if err != nil {
		return fmt.Errorf("cannot read the agent: %w", err)
	}
	g.extend()
	_, err = fmt.Fprintln(g.Process.Stdin, len(data))
	for chunk := range slices.Chunk(data, 256<<10) {
		if err != nil || context.Cause(g.Context) != nil {
			break // the session has ended, and its output tells why
		}
		_, err = g.Process.Stdin.Write(chunk)
		g.extend()
	}
	return nil
}
