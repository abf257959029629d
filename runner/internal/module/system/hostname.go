package system

import (
	"cmp"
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
	Note:   "use: generic, openrc, redhat or sles hands the task to Ansible's module.",
	Traits: spec.CanPredict,
}, func(c *host.Call, o *hostnameOptions) error {
	if o.Name == "" || len(o.Name) > 64 || strings.ContainsAny(o.Name, " \t\r\n\"$`") || o.Name[0] == '-' {
		return fmt.Errorf("%q cannot be a machine's name", o.Name)
	}
	if slices.Contains([]string{"generic", "openrc", "redhat", "sles"}, o.Use) {
		return host.HandOver("hostname")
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
	full := cmp.Or(c.Ask("hostname", "-f"), o.Name)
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
	file, err := c.Edit(c.System("/etc/hostname"), host.Editing{})
	if err != nil {
		return err
	}
	if !slices.Contains(host.Lines(file.Text), o.Name) {
		// A container's /etc/hostname is a mount point.
		if _, err := file.Save(o.Name+"\n", host.Writing{Attributes: host.Attributes{UnsafeWrites: new(true)}}); err != nil {
			return err
		}
	}
	if current == o.Name {
		return nil
	}
	return c.Change("hostname", o.Name)
}
