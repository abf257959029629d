package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"playhead/runner/internal/launch/session"
	"playhead/runner/lib/wait"
)

const (
	// OutputLimit is how much of a command's stdout, or stderr, is kept. A command that prints
	// more is left to finish, since stopping it half-way may do harm, and then gives ErrOutputCut.
	OutputLimit = 32 << 20
	// runawayLimit is where such a command is stopped after all.
	runawayLimit = 2 << 30
	// lingerTime is how long a command's children may keep its output open after it has ended.
	lingerTime = time.Second
)

// ErrOutputCut says that a command ran to its end, but that only the start of its output is kept.
var ErrOutputCut = fmt.Errorf("the command printed more than the %d MiB that a result can hold", OutputLimit>>20)

// OutputCutKey marks the result of a playbook's command after ErrOutputCut. The task fails if it registers that result.
const OutputCutKey = "_ansible_output_cut"

// Command is a program to run, with no shell.
type Command struct {
	Args   []string // the program is looked for as Find does
	Dir    string
	Env    []string // NAME=value, over the call's environment
	Stdin  io.Reader
	Stdout io.Writer // takes the output instead of Output.Stdout, without a limit
	Live   bool      // show the output to the operator as it comes

	// AsTyped is for the playbook's own commands: only PATH is searched, and the locale stays the
	// user's. Other commands get English messages, which modules can parse.
	AsTyped bool
	As      *User // run as this account, which only root can do
}

// Output is what a command printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	Status         int // minus the signal's number if one ended it
}

// Find looks for a program on PATH and then in the sbin directories. It returns "" if there is none.
func (c *Call) Find(program string) string {
	path, _ := c.search(program, "", true)
	return path
}

func (c *Call) search(program, workDir string, inSbin bool) (string, error) {
	dirs := []string{""}
	if !strings.Contains(program, "/") {
		list, set := c.LookupEnv("PATH")
		if !set {
			list = "/bin:/usr/bin"
		}
		dirs = filepath.SplitList(list)
		if inSbin {
			dirs = append(dirs, c.System("/sbin"), c.System("/usr/sbin"), c.System("/usr/local/sbin"))
		}
	}
	failure := syscall.ENOENT
	for _, dir := range dirs {
		path := filepath.Join(dir, program)
		if !filepath.IsAbs(path) {
			path, _ = filepath.Abs(filepath.Join(workDir, path))
		}
		if info, err := os.Stat(path); err == nil {
			if !info.IsDir() && info.Mode()&0o111 != 0 {
				return path, nil
			}
			failure = syscall.EACCES
		}
	}
	return "", failure
}

// Run runs a command to its end. A status other than 0 is not an error. Cancelling the call
// stops the command and its children, with TERM and then KILL; what a finished command left running lives on.
func (c *Call) Run(command Command) (Output, error) {
	program := command.Args[0]
	env := c.ModuleEnviron()
	if !command.AsTyped {
		env = append(env, "LANGUAGE=C", "LC_ALL="+plainLocale())
	}
	path, err := c.search(program, command.Dir, !command.AsTyped)
	if err != nil {
		return Output{}, fmt.Errorf("cannot run %s: %w", program, err)
	}
	ctx, stop := context.WithCancel(c.Context)
	defer stop()
	stdout, stderr := &capture{stream: "stdout", stop: stop}, &capture{stream: "stderr", stop: stop}
	if command.Live {
		stdout.live, stderr.live = c.Controller.Output, c.Controller.Output
	}
	var cmd *exec.Cmd
	// A program written a moment ago is busy while a sibling call's fork still holds it open.
	for range 100 {
		cmd = prepare(ctx, path, command, append(env, command.Env...), stdout, stderr)
		if err = cmd.Start(); !errors.Is(err, syscall.ETXTBSY) {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	if err != nil {
		return Output{}, fmt.Errorf("cannot run %s: %w", program, err)
	}
	err = cmd.Wait()
	if cmd.ProcessState == nil {
		return Output{}, fmt.Errorf("waiting for %s: %w", program, err)
	}
	status := cmd.ProcessState.ExitCode()
	if ended, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
		status = -int(ended.Signal())
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return c.conclude(program, stdout, stderr, status, err)
}

// conclude gives the output of a program that has ended, and the error if it did not end by itself or printed too much.
func (c *Call) conclude(program string, stdout, stderr *capture, status int, err error) (Output, error) {
	out := Output{Stdout: stdout.text(), Stderr: stderr.text(), Status: status}
	switch {
	case max(stdout.total, stderr.total) > runawayLimit:
		return out, fmt.Errorf("%s was stopped for printing more than %d GiB: send its output to a file", program, runawayLimit>>30)
	case c.Context.Err() != nil:
		return out, fmt.Errorf("%s was stopped: %w", program, context.Cause(c.Context))
	case err != nil:
		return out, fmt.Errorf("running %s: %w", program, err)
	case max(stdout.total, stderr.total) > OutputLimit:
		return out, fmt.Errorf("%s: %w", program, ErrOutputCut)
	}
	return out, nil
}

// plainLocale has English messages, and UTF-8 if the host can: a package's own scripts inherit it.
var plainLocale = sync.OnceValue(findPlainLocale)

func findPlainLocale() string {
	for _, name := range []string{"C.utf8", "C.UTF-8"} {
		if IsDir("/usr/lib/locale/" + name) {
			return name
		}
	}
	return "C"
}

func prepare(ctx context.Context, path string, command Command, env []string, stdout, stderr io.Writer) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path)
	cmd.Args, cmd.Dir, cmd.Env = command.Args, command.Dir, env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Stdin, stdout, stderr
	if command.Stdout != nil {
		cmd.Stdout = command.Stdout
	}
	// Its own session marks what to stop, and no terminal to prompt on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if as := command.As; as != nil && as.UID != os.Geteuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(as.UID), Gid: uint32(as.GID)}
	}
	cmd.Cancel = func() error {
		session.End(cmd.Process.Pid)
		return nil
	}
	cmd.WaitDelay = lingerTime
	return cmd
}

// Must is Run for a command that has to succeed: another status is an error that quotes the
// command, and sets the result's rc, stdout and stderr.
func (c *Call) Must(command Command) (Output, error) {
	out, err := c.Run(command)
	if err != nil || out.Status == 0 {
		return out, err
	}
	c.SetAll(Fields{"rc": out.Status, "stdout": out.Stdout, "stderr": out.Stderr})
	said := cmp.Or(strings.TrimSpace(out.Stderr), strings.TrimSpace(out.Stdout))
	return out, fmt.Errorf("%s ended with status %d: %s", filepath.Base(command.Args[0]), out.Status, said)
}

// Tool is Must for the common case, and returns the standard output.
func (c *Call) Tool(args ...string) (string, error) {
	out, err := c.Must(Command{Args: args})
	return out.Stdout, err
}

// Change runs a tool that changes the machine, and marks the call as changed. Check mode does only the latter.
func (c *Call) Change(args ...string) error { return c.ChangeWith(Command{Args: args}) }

// ChangeWith is Change for a command that needs more than arguments.
func (c *Call) ChangeWith(command Command) error {
	c.Changed = true
	if c.Check {
		return nil
	}
	_, err := c.Must(command)
	return err
}

// Try is Run for a command that has only arguments.
func (c *Call) Try(args ...string) (Output, error) { return c.Run(Command{Args: args}) }

// Succeeds runs a tool whose status is the answer. One that is not installed does not succeed.
func (c *Call) Succeeds(args ...string) bool {
	out, err := c.Try(args...)
	return err == nil && out.Status == 0
}

// Ask returns what a tool prints, without the space around it, or "" if the host lacks the tool or it fails.
func (c *Call) Ask(args ...string) string {
	out, err := c.Try(args...)
	if err != nil || out.Status != 0 {
		return ""
	}
	return strings.TrimSpace(out.Stdout)
}

// Args builds a command line.
type Args []string

// If adds words if the condition holds.
func (a *Args) If(condition bool, words ...string) {
	if condition {
		*a = append(*a, words...)
	}
}

// Value adds a flag and its value, unless the value is empty. A flag that ends in = is joined to it.
func (a *Args) Value(flag, value string) {
	if strings.HasSuffix(flag, "=") {
		a.If(value != "", flag+value)
	} else {
		a.If(value != "", flag, value)
	}
}

// WithUmask returns the words that run a program under a umask, which the agent's calls cannot set for themselves.
func WithUmask(octal *string, program ...string) ([]string, error) {
	if octal == nil {
		return program, nil
	}
	bits, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(*octal), "0o"), 8, 32)
	if err != nil {
		return nil, fmt.Errorf("umask %q is not octal; write it in quotes, as in \"0022\"", *octal)
	}
	return append([]string{"/bin/sh", "-c", fmt.Sprintf(`umask %o && exec "$@"`, bits), "sh"}, program...), nil
}

// Operands refuses values that a tool would take for options. what names them in the message.
func Operands(what string, values ...string) error {
	for _, value := range values {
		if strings.HasPrefix(value, "-") {
			return fmt.Errorf("%s %q starts with a dash, so it would be taken for an option", what, value)
		}
	}
	return nil
}

// Sleep waits, unless the call is cancelled first.
func (c *Call) Sleep(d time.Duration) error { return wait.Sleep(c.Context, d) }

// capture keeps one stream of a command, up to OutputLimit.
type capture struct {
	stream string
	live   func(stream string, text []byte)
	stop   func()
	kept   strings.Builder
	total  int64
}

func (w *capture) Write(p []byte) (int, error) {
	w.total += int64(len(p))
	if w.total > runawayLimit {
		w.stop()
	}
	if w.total <= OutputLimit {
		w.kept.Write(p)
		if w.live != nil {
			w.live(w.stream, p)
		}
	}
	return len(p), nil
}

// text returns only a sample of output that was too long, since no task may use it.
func (w *capture) text() string {
	if w.total > OutputLimit {
		return strings.Clone(w.kept.String()[:min(w.kept.Len(), 4<<10)])
	}
	return w.kept.String()
}
