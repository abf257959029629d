// Package commands holds the modules that run the playbook's own commands, and those that only
// ask whether the agent or a job is there.
package commands

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/fnmatch"
	"playhead/runner/lib/shlex"
)

// Modules lists the family.
var Modules = []*host.Module{command, shell, ping, asyncStatus}

type runOptions struct {
	FreeForm        string  `opt:"_raw_params"`
	Cmd             string  `opt:"cmd" help:"The command, if it is not given as free-form text."`
	Chdir           string  `opt:"chdir,path" help:"The directory to run it in."`
	Creates         *string `opt:"creates,path" help:"A path or glob. If it exists, the command is not run."`
	Removes         *string `opt:"removes,path" help:"A path or glob. Unless it exists, the command is not run."`
	Stdin           string  `opt:"stdin" help:"Text for the command's standard input."`
	StdinAddNewline bool    `opt:"stdin_add_newline" default:"true" help:"End that text with a newline."`
	StripEmptyEnds  bool    `opt:"strip_empty_ends" default:"true" help:"Drop the line ends at the end of stdout and stderr."`
}

type commandOptions struct {
	runOptions
	Argv       []string `opt:"argv" help:"The command as a list of words, which needs no quoting."`
	Expand     bool     `opt:"expand_argument_vars" default:"true" help:"Replace $VAR and ~ in each word."`
	Executable string   `opt:"executable" help:"Has no effect here and gives a warning, as in Ansible. It belongs to shell."`
}

type shellOptions struct {
	runOptions
	Executable *string `opt:"executable,path,nullable" default:"/bin/sh" help:"The shell to use."`
}

const guardsNote = "Check mode skips it unless creates or removes is given."

var command = host.Define(spec.Spec{
	Name: "command", Summary: "Run a program, with no shell.", CheckMode: true, Note: guardsNote,
	Traits: spec.RunsCommand | spec.Settles,
}, func(c *host.Call, o *commandOptions) error {
	line, err := o.line(c, o.Argv)
	if err != nil {
		return err
	}
	if o.Executable != "" {
		c.Warn("command does not use executable (%s); the shell module does", o.Executable)
	}
	words := o.Argv
	if len(words) == 0 {
		if words, err = shlex.Split(line); err != nil {
			return fmt.Errorf("cannot split the command into words: %w", err)
		}
	}
	c.Set("cmd", words)
	if o.Expand {
		words = slices.Clone(words)
		for i, word := range words {
			words[i] = c.ExpandPath(word)
		}
	}
	return o.run(c, words)
})

var shell = host.Define(spec.Spec{
	Name: "shell", Summary: "Run text with a shell.", CheckMode: true, Note: guardsNote,
	Traits: spec.RunsCommand | spec.Settles,
}, func(c *host.Call, o *shellOptions) error {
	line, err := o.line(c, nil)
	if err != nil {
		return err
	}
	c.Set("cmd", line)
	program := "/bin/sh"
	if o.Executable != nil {
		program = *o.Executable
	}
	if program == "" {
		return errors.New("executable is empty; leave it out for /bin/sh")
	}
	return o.run(c, []string{program, "-c", line})
})

// line returns the command's text, having checked that the command was given in exactly one way.
func (o *runOptions) line(c *host.Call, argv []string) (string, error) {
	c.SetAll(host.Fields{"cmd": nil, "rc": 256, "stdout": "", "stderr": "", "start": nil, "end": nil, "delta": nil, "msg": ""})
	line := cmp.Or(o.FreeForm, o.Cmd)
	switch {
	case strings.TrimSpace(line) == "" && len(argv) == 0:
		return "", errors.New("no command given")
	case line != "" && len(argv) > 0, o.FreeForm != "" && o.Cmd != "":
		return "", errors.New("give the command in one way only: as free-form text, as cmd or as argv")
	}
	return line, nil
}

func (o *runOptions) run(c *host.Call, args []string) error {
	c.Set("rc", nil)
	if o.Chdir != "" {
		if _, err := os.Stat(o.Chdir + "/."); err != nil {
			return fmt.Errorf("cannot change to the directory %s: %w", o.Chdir, errors.Unwrap(err))
		}
	}
	if o.guarded(c) {
		return nil
	}
	if c.Check {
		c.SetAll(host.Fields{"rc": 0, "msg": "Command would have run if not in check mode"})
		c.Changed = o.Creates != nil || o.Removes != nil
		if !c.Changed {
			c.Set("skipped", true)
		}
		return nil
	}
	cmd := host.Command{Args: args, Dir: o.Chdir, Live: true, AsTyped: true}
	if input := o.Stdin; input != "" {
		if o.StdinAddNewline {
			input += "\n"
		}
		cmd.Stdin = strings.NewReader(input)
	}
	start := time.Now()
	out, err := c.Run(cmd)
	if errno := syscall.Errno(0); errors.As(err, &errno) {
		c.SetAll(host.Fields{"rc": int(errno), "cmd": shlex.Join(args...)})
		return err
	}
	if errors.Is(err, host.ErrOutputCut) {
		c.Set(host.OutputCutKey, true)
		err = nil
	}
	if o.StripEmptyEnds {
		out.Stdout, out.Stderr = strings.TrimRight(out.Stdout, "\r\n"), strings.TrimRight(out.Stderr, "\r\n")
	}
	const stamp = "2006-01-02 15:04:05.000000"
	end := time.Now()
	c.SetAll(host.Fields{
		"changed": true, "rc": out.Status, "stdout": out.Stdout, "stderr": out.Stderr,
		"start": start.Format(stamp), "end": end.Format(stamp), "delta": formatDelta(end.Sub(start)),
	})
	if err == nil && out.Status != 0 {
		return errors.New("non-zero return code")
	}
	return err
}

// guarded reports whether creates or removes says that the work is already done.
func (o *runOptions) guarded(c *host.Call) bool {
	var path, reason string
	switch creates, removes := host.OrZero(o.Creates), host.OrZero(o.Removes); {
	case creates != "" && o.matches(creates):
		path, reason = creates, "exists"
	case removes != "" && !o.matches(removes):
		path, reason = removes, "does not exist"
	default:
		return false
	}
	verb := "Did"
	if c.Check && !c.Probe {
		verb = "Would"
	}
	c.SetAll(host.Fields{
		"rc":     0,
		"msg":    fmt.Sprintf("%s not run command since '%s' %s", verb, path, reason),
		"stdout": fmt.Sprintf("skipped, since %s %s", path, reason),
	})
	return true
}

func (o *runOptions) matches(pattern string) bool {
	if o.Chdir != "" && !filepath.IsAbs(pattern) {
		pattern = fnmatch.Escape(o.Chdir) + "/" + pattern
	}
	return len(fnmatch.Glob(pattern)) > 0
}

func formatDelta(d time.Duration) string {
	return fmt.Sprintf("%d:%02d:%02d.%06d", int(d.Hours()), int(d.Minutes())%60, int(d.Seconds())%60, d.Microseconds()%1e6)
}
