// Package system holds the modules for services, and for the machine's name, mounts and kernel.
package system

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/module/facts"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// Modules lists the family.
var Modules = []*host.Module{service, systemd, sysvinit, serviceFacts, hostname, sysctl, mount, modprobe}

type systemdOptions struct {
	Given   *string `opt:"name|service|unit" help:"The unit."`
	State   string  `opt:"state" choices:"reloaded restarted started stopped" help:"What to do with it."`
	Enabled *bool   `opt:"enabled" help:"Whether it starts at boot."`
	Masked  *bool   `opt:"masked" help:"Whether it is kept from ever starting."`
	Reload  bool    `opt:"daemon_reload|daemon-reload" help:"Have systemd read its units again first."`
	Reexec  bool    `opt:"daemon_reexec|daemon-reexec" help:"Have systemd restart itself first."`
	Force   bool    `opt:"force,nullable" help:"Replace links that are in the way."`
	NoBlock bool    `opt:"no_block" help:"Do not wait for the unit."`
	Scope   string  `opt:"scope" default:"system" choices:"global system user" help:"Whose units."`
}

// unit is one run of the systemd module.
type unit struct {
	*host.Call
	*systemdOptions
	Name string
}

var systemd = host.Define(spec.Spec{
	Name: "systemd_service", Aliases: []string{"systemd"}, Summary: "Start, stop, enable or mask a systemd unit.", CheckMode: true,
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *systemdOptions) error {
	u := unit{c, o, host.OrZero(o.Given)}
	acts := o.State != "" || o.Enabled != nil || o.Masked != nil
	switch {
	case !acts && !o.Reload && !o.Reexec && o.Given == nil:
		return errors.New("one of state, enabled, masked, daemon_reload and daemon_reexec is required")
	case acts && o.Given == nil:
		return errors.New("state, enabled and masked need name")
	case strings.ContainsAny(u.Name, "*?["):
		return fmt.Errorf("the name %q is a pattern; name one unit", u.Name)
	case acts && u.Name == "":
		c.Warn("name is empty, so no unit was changed")
	}
	if err := host.Operands("the unit", u.Name); err != nil {
		return err
	}
	c.SetAll(host.Fields{"name": nil, "status": host.Fields{}})
	c.Touched = o.Reload || o.Reexec
	var verbs host.Args
	verbs.If(o.Reload && !c.Check, "daemon-reload")
	verbs.If(o.Reexec && !c.Check, "daemon-reexec")
	for _, verb := range verbs {
		if out, err := u.ask(verb); err != nil || out.Status != 0 && !u.offline() {
			return errors.Join(fmt.Errorf("%s failed: %s", verb, strings.TrimSpace(out.Stderr)), err)
		}
	}
	if u.Name == "" {
		return nil
	}
	c.Set("name", u.Name)
	return u.converge()
})

func (u unit) command(words ...string) host.Command {
	args := host.Args{"systemctl"}
	args.If(u.Scope != "system", "--"+u.Scope)
	args.If(u.NoBlock, "--no-block")
	args.If(u.Force, "--force")
	runtime := cmp.Or(u.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Geteuid()))
	return host.Command{Args: append(args, words...), Env: []string{"XDG_RUNTIME_DIR=" + runtime}}
}

func (u unit) ask(words ...string) (host.Output, error) { return u.Run(u.command(words...)) }

func (u unit) do(verb string) error {
	if err := u.ChangeWith(u.command(verb, u.Name)); err != nil {
		return fmt.Errorf("unable to %s service %s: %w", verb, u.Name, err)
	}
	return nil
}

// offline is true while an image is being built, when there is no systemd to talk to.
func (u unit) offline() bool { return u.Getenv("SYSTEMD_OFFLINE") == "1" || facts.IsChroot(u.Call) }

func properties(listing string) map[string]string {
	found := map[string]string{}
	open := "" // a command whose text goes on over several lines
	for _, line := range host.Lines(listing) {
		name, value, ok := strings.Cut(line, "=")
		if open != "" {
			name, value = open, found[open]+"\n"+line
		} else if !ok {
			continue
		}
		found[name], open = strings.TrimSpace(value), ""
		if strings.HasPrefix(name, "Exec") && strings.HasPrefix(found[name], "{") && !strings.HasSuffix(found[name], "}") {
			open = name
		}
	}
	return found
}

// look gives the unit's properties, and whether systemd knows it. Where systemd does not answer, its files tell.
func (u unit) look() (status map[string]string, known bool, err error) {
	shown, err := u.ask("show", u.Name)
	if err != nil {
		return nil, false, err
	}
	status = properties(shown.Stdout)
	u.Set("status", status)
	switch state := status["LoadState"]; {
	case shown.Status == 0 && len(status) > 0:
		if status["LoadError"] != "" && state != "not-found" && state != "masked" {
			err = fmt.Errorf("error loading unit file '%s': %s", u.Name, status["LoadError"])
		}
		return status, state != "" && state != "not-found", err
	case strings.Contains(shown.Stderr, "Failed to parse bus message"): // an old systemd on a new kernel
		active, _ := u.ask("is-active", u.Name)
		status["ActiveState"] = strings.TrimSpace(active.Stdout)
		u.Set("status", status)
		template, _, _ := strings.Cut(u.Name, "@")
		listed, err := u.ask("list-unit-files", template+"*")
		return status, strings.Contains(listed.Stdout, template), err
	}
	enablement, _ := u.ask("is-enabled", u.Name)
	if word := strings.TrimSpace(enablement.Stdout); word != "" && word != "not-found" {
		return status, true, nil
	}
	if listed, err := u.ask("list-unit-files", u.Name); err != nil || listed.Status == 0 {
		return status, true, err
	}
	if units, err := u.ask(); err != nil || units.Status == 0 {
		return status, false, err
	}
	return status, false, fmt.Errorf("%w; systemctl said: %s", missing(u.Name), strings.TrimSpace(shown.Stderr))
}

func (u unit) converge() error {
	status, known, err := u.look()
	if err != nil {
		return err
	}
	var enablement host.Output
	if u.Enabled != nil || u.Masked != nil {
		if enablement, err = u.ask("is-enabled", u.Name); err != nil {
			return err
		}
	}
	word := strings.TrimSpace(enablement.Stdout)
	script := host.Exists(u.System("/etc/init.d/" + u.Name))
	if u.Masked != nil && *u.Masked != (word == "masked") {
		if err := u.do(host.Either(*u.Masked, "mask", "unmask")); err != nil {
			return err
		}
		enablement, _ = u.ask("is-enabled", u.Name)
	}
	if !known && !script && (u.Enabled != nil || u.State != "") {
		return missing(u.Name)
	}
	if u.Enabled != nil {
		u.Set("enabled", *u.Enabled)
		if u.isEnabled(enablement, script) != *u.Enabled {
			if err := u.do(host.Either(*u.Enabled, "enable", "disable")); err != nil {
				return err
			}
		}
	}
	if u.State == "" {
		return nil
	}
	return u.reach(status["ActiveState"])
}

// missing uses the words that playbooks look for.
func missing(name string) error {
	return fmt.Errorf("could not find the requested service %s: host", name)
}

func (u unit) isEnabled(answer host.Output, hasScript bool) bool {
	word := strings.TrimSpace(answer.Stdout)
	if answer.Status == 0 {
		return !slices.Contains([]string{"enabled-runtime", "indirect", "alias"}, word)
	}
	return answer.Status == 1 && u.Scope == "system" && hasScript && !strings.HasSuffix(word, "disabled") && startsAt(u.Call, u.Name, "?")
}

func (u unit) reach(active string) error {
	u.Set("state", host.Either(u.State == "stopped", "stopped", "started"))
	running := active == "active" || active == "activating"
	switch {
	case active == "" && u.offline():
		u.Warn("systemd is not running here, so %s was not %s", u.Name, u.State)
	case active == "":
		return fmt.Errorf("the service %s is in an unknown state: systemd does not seem to be running", u.Name)
	case u.State == "stopped" && (running || active == "deactivating"):
		return u.do("stop")
	case u.State != "stopped" && !running:
		return u.do("start")
	case u.State == "restarted" || u.State == "reloaded":
		return u.do(verbFor(u.State))
	}
	return nil
}

func verbFor(state string) string {
	return map[string]string{"started": "start", "stopped": "stop", "restarted": "restart", "reloaded": "reload"}[state]
}
