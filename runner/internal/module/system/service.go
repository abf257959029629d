package system

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/facts"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/fqcn"
)

type serviceOptions struct {
	Name     *string   `opt:"name" help:"The service."`
	State    string    `opt:"state" choices:"reloaded restarted started stopped" help:"What to do with it."`
	Enabled  *bool     `opt:"enabled" help:"Whether it starts at boot."`
	Use      string    `opt:"use" default:"auto" help:"The module to use: systemd, sysvinit, or service for init scripts. The default is the fact service_mgr."`
	Pattern  string    `opt:"pattern" help:"Text in a command line that shows the service to be running. Not for systemd."`
	Sleep    *int      `opt:"sleep" help:"The seconds between the stop and the start of a restart. Not for systemd."`
	Args     string    `opt:"arguments|args" help:"More arguments for the init script. Not for systemd."`
	Runlevel string    `opt:"runlevel" default:"default" help:"OpenRC's runlevel."`
	Others   spec.Dict `opt:"_others"`
	Defaults spec.Dict `opt:"_defaults"` // by back end
}

// BackEnds lists the modules that service knows.
var BackEnds = []string{"systemd", "systemd_service", "sysvinit", "runit", "launchd", "svc", "openwrt_init"}

var service = host.Define(spec.Spec{
	Name: "service", Summary: "Start, stop or enable a service with the host's own init system.", CheckMode: true,
	Note:   "Other options go to systemd_service or sysvinit. With OpenRC, chkconfig or any other init system the task is handed to Ansible's module.",
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *serviceOptions) error {
	manager := strings.ToLower(fqcn.Base(o.Use))
	if manager == "auto" {
		manager = facts.ServiceManager(c)
	}
	defaults := o.Defaults.Get(manager)
	if manager == "service" && host.IsDir(c.System("/run/systemd/system")) {
		manager = "systemd"
	}
	switch manager {
	case "systemd", "systemd_service":
		if o.Pattern+o.Args != "" || o.Sleep != nil {
			c.Warn("pattern, sleep and arguments have no effect with systemd")
		}
		return c.Delegate(systemd, o.passed("name", "state", "enabled"), defaults)
	case "sysvinit":
		return c.Delegate(sysvinit, o.passed("name", "state", "enabled", "pattern", "sleep", "arguments"), defaults)
	}
	if slices.Contains(BackEnds, manager) {
		return host.HandOver(manager)
	}
	if manager == "upstart" || manager == "openrc" || !drivesScripts(c, o.Enabled) {
		return host.HandOver("service")
	}
	return o.withScript(c)
})

func (o *serviceOptions) passed(names ...string) spec.Dict {
	return append(slices.DeleteFunc(spec.Given(*o), func(e spec.Entry) bool { return !slices.Contains(names, e.Key) }), o.Others...)
}

func (o *serviceOptions) withScript(c *host.Call) error {
	switch {
	case len(o.Others) > 0:
		return fmt.Errorf("service has no option %s for init scripts", o.Others[0].Key)
	case o.Name == nil || o.State == "" && o.Enabled == nil:
		return errors.New("name, and one of state and enabled, are required")
	}
	s, err := findScript(c, *o.Name, o.Pattern, o.Args)
	if err != nil {
		return err
	}
	c.Set("name", o.Name)
	if o.Enabled != nil {
		c.Set("enabled", *o.Enabled)
		_, err = s.setEnabled(*o.Enabled, nil)
	}
	if err != nil || o.State == "" {
		return err
	}
	c.Set("state", host.Either(o.State == "stopped", "stopped", "started"))
	running := s.running()
	if o.State == "reloaded" && !running {
		o.State = "started"
	}
	_, err = s.reach(o.State, running, host.OrZero(o.Sleep))
	return err
}
