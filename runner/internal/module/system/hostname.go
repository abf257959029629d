package system

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type hostnameOptions struct {
	Name string `opt:"name,required" help:"The machine's name."`
	Use  string `opt:"use" choices:"alpine debian generic openrc redhat sles systemd" help:"Where the name is kept. The default is systemd if it is running, and otherwise /etc/hostname."`
}

var hostname = host.Define(spec.Spec{
	Name: "hostname", Summary: "Set the machine's name, now and for the next boot.", CheckMode: true, DiffMode: true,
	Note:   "hostnamectl was tested only against a stand-in.",
	Traits: spec.CanPredict,
}, func(c *host.Call, o *hostnameOptions) error {
	if o.Name == "" || len(o.Name) > 64 || strings.ContainsAny(o.Name, " \t\r\n\"$`") || o.Name[0] == '-' {
		return fmt.Errorf("%q cannot be a machine's name", o.Name)
	}
	current, err := host.ReadText(c.System("/proc/sys/kernel/hostname"))
	if err != nil {
		return err
	}
	current = strings.TrimSpace(current)
	if o.Use == "systemd" || (o.Use == "" || o.Use == "debian") && host.IsDir(c.System("/run/systemd/system")) {
		err = o.withSystemd(c, current)
	} else {
		err = o.withFile(c, current)
	}
	if current != o.Name {
		c.AddDiff(host.Diff{Before: "hostname = " + current + "\n", After: "hostname = " + o.Name + "\n"})
	}
	short, _, _ := strings.Cut(o.Name, ".")
	full := o.Name
	if out, _ := c.Run(host.Command{Args: []string{"hostname", "-f"}}); out.Status == 0 && out.Stdout != "" {
		full = strings.TrimSpace(out.Stdout)
	}
	_, domain, _ := strings.Cut(full, ".")
	c.SetAll(host.Fields{"name": o.Name, "ansible_facts": host.Fields{
		"ansible_hostname": short, "ansible_nodename": o.Name, "ansible_fqdn": full, "ansible_domain": domain,
	}})
	return err
})

func (o *hostnameOptions) withSystemd(c *host.Call, current string) error {
	static, err := c.Tool("hostnamectl", "--static", "status")
	if err == nil && strings.TrimSpace(static) != o.Name {
		err = c.Change("hostnamectl", "--pretty", "--static", "set-hostname", o.Name)
	}
	if err == nil && current != o.Name {
		err = c.Change("hostnamectl", "--transient", "set-hostname", o.Name)
	}
	return err
}

func (o *hostnameOptions) withFile(c *host.Call, current string) error {
	path, prefix, line := "/etc/hostname", "", o.Name
	switch o.Use {
	case "generic":
		return errors.New("use: generic cannot set a name; leave use out")
	case "sles":
		path = "/etc/HOSTNAME"
	case "redhat":
		path, prefix, line = "/etc/sysconfig/network", "HOSTNAME=", "HOSTNAME="+o.Name
	case "openrc":
		path, prefix, line = "/etc/conf.d/hostname", "hostname=", `hostname="`+o.Name+`"`
	}
	file, err := c.Edit(c.System(path), host.Editing{})
	if err != nil {
		return err
	}
	if lines := host.Lines(file.Text); !slices.Contains(lines, line) {
		lines = slices.DeleteFunc(lines, func(old string) bool { return strings.HasPrefix(old, prefix) })
		// A container's /etc/hostname is a mount point.
		if _, err := file.Save(host.JoinLines(append(lines, line)), host.Writing{Attributes: host.Attributes{UnsafeWrites: true}}); err != nil {
			return err
		}
	}
	if current == o.Name {
		return nil
	}
	return c.Change("hostname", o.Name)
}
