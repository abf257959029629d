package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/transport"
	"playhead/runner/lib/shlex"
	"playhead/templating"
)

type rebootOptions struct {
	Message        string   `opt:"msg" default:"Reboot initiated by Ansible" help:"What to tell those who are logged in."`
	PreDelay       int      `opt:"pre_reboot_delay" default:"0" help:"The seconds until the reboot, rounded down to minutes."`
	PostDelay      int      `opt:"post_reboot_delay" default:"0" help:"The seconds to wait before looking for the host again."`
	Timeout        int      `opt:"reboot_timeout" default:"600" help:"The seconds to wait for a new boot, and again for test_command."`
	ConnectTimeout int      `opt:"connect_timeout" default:"10" help:"The seconds that one try may take."`
	Command        string   `opt:"reboot_command,nonempty" help:"The command, instead of shutdown."`
	SearchPaths    []string `opt:"search_paths" default:"/sbin,/bin,/usr/sbin,/usr/bin,/usr/local/sbin" help:"Where to look for it."`
	BootCommand    string   `opt:"boot_time_command" default:"cat /proc/sys/kernel/random/boot_id" help:"A command that prints something else after each boot."`
	TestCommand    string   `opt:"test_command" default:"whoami" help:"A command that succeeds once the host is ready."`
}

var rebootModule = spec.Declare[rebootOptions](spec.Spec{
	Name: "reboot", Summary: "Reboot the host, and wait until it is back.", CheckMode: true,
	Traits: spec.Waits,
})

func reboot(ctx context.Context, t *Task, o *rebootOptions) (*templating.Dict, error) {
	switch {
	case t.Link.Endpoint().Local:
		return timed(time.Now(), templating.DictOf("changed", false, "rebooted", false), errors.New("reboot on a local connection would reboot the controller")), nil
	case t.Check:
		return templating.DictOf("changed", true, "rebooted", true, "elapsed", 0), nil
	}
	o.BootCommand = cmp.Or(o.BootCommand, "cat /proc/sys/kernel/random/boot_id")
	boot, err := t.shell(ctx, o.BootCommand)
	if err != nil {
		return nil, err
	}
	line, err := o.line(ctx, t)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if _, err := t.shell(ctx, line); err != nil && !wentDown(err) {
		return timed(start, templating.DictOf("changed", false, "rebooted", false), err), ctx.Err()
	}
	waiting := &waitOptions{Timeout: o.Timeout, Delay: o.PostDelay, Sleep: 1, ConnectTimeout: o.ConnectTimeout}
	t.Link.Reset()
	err = waiting.retry(ctx, t, func(ctx context.Context) error {
		now, err := t.shell(ctx, o.BootCommand)
		if err == nil && (now == boot || now == "") {
			return errors.New("the host has not booted again")
		}
		return err
	})
	waiting.Delay = 0
	waiting.ConnectTimeout = o.Timeout // the test may itself wait for the host
	if err == nil {
		err = waiting.retry(ctx, t, func(ctx context.Context) error {
			_, err := t.shell(ctx, o.TestCommand)
			return err
		})
	}
	return timed(start, templating.DictOf("changed", err == nil, "rebooted", true), err), ctx.Err()
}

// statusError is a command's failure.
type statusError struct {
	line string
	transport.RawResult
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s ended with status %d: %s", e.line, e.Status, strings.TrimSpace(string(e.Stdout)+string(e.Stderr)))
}

// wentDown reports whether the reboot cut off the command that started it.
func wentDown(err error) bool {
	if lost, ok := errors.AsType[*transport.UnreachableError](err); ok {
		return lost.OutcomeUnknown
	}
	ended, ok := errors.AsType[*statusError](err)
	return ok && (ended.Status < 0 || ended.Status > 128)
}

// shell runs a command that must succeed, with no agent, and returns what it printed.
func (t *Task) shell(ctx context.Context, line string) (string, error) {
	out, err := t.Link.Raw(ctx, "/bin/sh -c "+shlex.Quote(line), strings.NewReader(""), transport.Streams{})
	if err == nil && out.Status != 0 {
		err = &statusError{line, out}
	}
	return strings.TrimSpace(string(out.Stdout)), err
}

// line gives the command that reboots the host.
func (o *rebootOptions) line(ctx context.Context, t *Task) (string, error) {
	command := o.Command
	if command == "" {
		distribution, err := t.shell(ctx, `[ ! -r /etc/os-release ] || . /etc/os-release; echo "$ID"`)
		if err != nil {
			return "", err
		}
		command = o.usualCommand(lastLine(distribution))
	}
	program, arguments, _ := strings.Cut(command, " ")
	if path.IsAbs(program) {
		return command, nil
	}
	search := "for p in"
	for _, directory := range o.SearchPaths {
		search += " " + shlex.Quote(path.Join(directory, program))
	}
	found, err := t.shell(ctx, search+`; do test -x "$p" && echo "$p" && break; done; true`)
	if err == nil && found == "" {
		err = fmt.Errorf("%s is in none of %s: set search_paths", program, strings.Join(o.SearchPaths, ", "))
	}
	return shlex.Quote(lastLine(found)) + " " + arguments, err
}

func (o *rebootOptions) usualCommand(distribution string) string {
	minutes := max(o.PreDelay, 0) / 60
	switch distribution {
	case "alpine":
		return "reboot"
	case "void":
		return fmt.Sprintf("shutdown -r +%d %s", minutes, shlex.Quote(o.Message))
	}
	return fmt.Sprintf("shutdown -r %d %s", minutes, shlex.Quote(o.Message))
}

// lastLine skips what a login's own scripts have printed.
func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }
