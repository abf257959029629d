package system

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/shlex"
)

type sysvOptions struct {
	Name      string   `opt:"name|service,required" help:"The script in /etc/init.d."`
	State     string   `opt:"state" choices:"reloaded restarted started stopped" help:"What to do with it."`
	Enabled   *bool    `opt:"enabled" help:"Whether it starts at boot."`
	Runlevels []string `opt:"runlevels" help:"The runlevels that enabled applies to, instead of the script's own."`
	Pattern   string   `opt:"pattern" help:"Text in a command line that shows the service to be running."`
	Sleep     int      `opt:"sleep" default:"1" help:"The seconds between the stop and the start of a restart."`
	Args      string   `opt:"arguments|args" help:"More arguments for the script."`
	Daemonize bool     `opt:"daemonize" help:"Always so: the script runs in a session of its own."`
}

var sysvinit = host.Define(spec.Spec{
	Name: "sysvinit", Summary: "Start, stop or enable a service by its init script.", CheckMode: true,
	Note:   "A script with no links gets them from update-rc.d defaults. One that was disabled needs update-rc.d enable, which playhead runs and Ansible does not. Without update-rc.d, or with OpenRC, the task is handed to Ansible's module.",
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *sysvOptions) error {
	if o.State == "" && o.Enabled == nil {
		return errors.New("one of state and enabled is required")
	}
	if !drivesScripts(c, o.Enabled) {
		return host.HandOver("sysvinit")
	}
	s, err := findScript(c, o.Name, o.Pattern, o.Args)
	if err != nil {
		return err
	}
	status := host.Fields{"enabled": report(c, nil)}
	c.SetAll(host.Fields{"name": o.Name, "status": status})
	running := s.running()
	if o.Enabled != nil {
		out, err := s.setEnabled(*o.Enabled, o.Runlevels)
		status["enabled"] = report(c, out)
		if err != nil {
			return err
		}
	}
	if o.State == "" {
		return nil
	}
	out, err := s.reach(o.State, running, o.Sleep)
	status[o.State] = report(c, out)
	return err
})

// report describes a step, which is nil if it was not needed.
func report(c *host.Call, out *host.Output) host.Fields {
	if out == nil || c.Check {
		return host.Fields{"changed": out != nil, "rc": nil, "stdout": nil, "stderr": nil}
	}
	return host.Fields{"changed": true, "rc": out.Status, "stdout": out.Stdout, "stderr": out.Stderr}
}

// initScript is a service in /etc/init.d.
type initScript struct {
	*host.Call
	name, pattern string
	program, args []string
}

// drivesScripts reports whether the host's init scripts are of the kind that playhead handles itself.
func drivesScripts(c *host.Call, enabled *bool) bool {
	return c.Find("rc-service") == "" && (enabled == nil || c.Find("update-rc.d") != "")
}

func findScript(c *host.Call, name, pattern, arguments string) (*initScript, error) {
	path := c.System("/etc/init.d/" + name)
	if !host.IsRegular(path) || strings.HasPrefix(name, "-") || strings.Contains(name, "/") {
		return nil, missing(name)
	}
	args, err := shlex.Split(arguments)
	if err != nil {
		return nil, fmt.Errorf("arguments: %w", err)
	}
	s := &initScript{c, name, pattern, []string{path}, args}
	if c.Find("service") != "" { // it gives the script a clean environment
		s.program = []string{"service", name}
	}
	_, err = c.Lock(filepath.Dir(path))
	return s, err
}

func (s *initScript) running() bool {
	if s.pattern != "" {
		commands, _ := filepath.Glob(s.System("/proc") + "/[0-9]*/cmdline")
		return slices.ContainsFunc(commands, func(path string) bool {
			line, _ := os.ReadFile(path)
			return strings.Contains(strings.ReplaceAll(string(line), "\x00", " "), s.pattern)
		})
	}
	out, err := s.Try(slices.Concat(s.program, []string{"status"})...)
	if err != nil || out.Status != 0 {
		return false
	}
	// Some scripts succeed whatever they have to report.
	said := strings.ReplaceAll(strings.ToLower(out.Stdout), strings.ToLower(s.name), "")
	return strings.Count(said, "\n") > 1 || !slices.ContainsFunc([]string{"stop", "not run", "not start", "is dead", "dead but", "inactive", "could not access pid"},
		func(words string) bool { return strings.Contains(said, words) })
}

func (s *initScript) change(args ...string) (*host.Output, error) {
	s.Changed = true
	if s.Check {
		return &host.Output{}, nil
	}
	out, err := s.Must(host.Command{Args: args, Dir: "/", Live: true})
	return &out, err
}

func (s *initScript) reach(state string, running bool, pause int) (*host.Output, error) {
	line := func(verb string) []string { return slices.Concat(s.program, []string{verb}, s.args) }
	switch {
	case state == "started" && running, state == "stopped" && !running:
		return nil, nil
	case state != "restarted" || s.Check:
		return s.change(line(verbFor(state))...)
	}
	// Not every script knows restart, and some fail to stop what is not running.
	if _, err := s.Run(host.Command{Args: line("stop"), Dir: "/", Live: true}); err != nil {
		return nil, err
	}
	if err := s.Sleep(time.Duration(pause) * time.Second); err != nil {
		return nil, err
	}
	return s.change(line("start")...)
}

func hasLink(c *host.Call, kind, name, runlevel string) bool {
	return slices.ContainsFunc([]string{"/etc", "/etc/rc.d", "/etc/init.d"}, func(directory string) bool {
		links, _ := filepath.Glob(c.System(directory) + "/rc" + runlevel + ".d/" + kind + "??" + name)
		return len(links) > 0
	})
}

func startsAt(c *host.Call, name, runlevel string) bool { return hasLink(c, "S", name, runlevel) }

func (s *initScript) setEnabled(wanted bool, runlevels []string) (*host.Output, error) {
	checked := runlevels
	if len(checked) == 0 {
		checked = []string{"?"}
	}
	if !slices.ContainsFunc(checked, func(level string) bool { return startsAt(s.Call, s.name, level) != wanted }) {
		return nil, nil
	}
	if err := host.Operands("the runlevel", runlevels...); err != nil {
		return nil, err
	}
	register := []string{"update-rc.d", s.name, "defaults"}
	args := append([]string{"update-rc.d", s.name, host.Either(wanted, "enable", "disable")}, runlevels...)
	if !hasLink(s.Call, "[KS]", s.name, "?") {
		if out, err := s.change(register...); err != nil || wanted && len(runlevels) == 0 && startsAt(s.Call, s.name, "?") {
			return out, err
		}
	}
	return s.change(args...)
}
