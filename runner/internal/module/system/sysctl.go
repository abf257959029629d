package system

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type sysctlOptions struct {
	Name    string `opt:"name|key,required" help:"The setting."`
	Value   any    `opt:"value|val" help:"Its value."`
	State   string `opt:"state" default:"present" choices:"absent present" help:"Whether the file should hold it."`
	File    string `opt:"sysctl_file,path,nonempty" default:"/etc/sysctl.conf" help:"The file."`
	Reload  bool   `opt:"reload" default:"true" help:"Have the kernel take the file's values after a change."`
	Set     bool   `opt:"sysctl_set" help:"Also set the running kernel's value, if it differs."`
	Lenient bool   `opt:"ignoreerrors" help:"Skip settings that the kernel does not know."`
}

var sysctl = host.Define(spec.Spec{
	Name: "sysctl", FullName: "ansible.posix.sysctl", Summary: "Keep a kernel setting in a file, and apply it.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *sysctlOptions) error {
	o.Name = strings.TrimSpace(o.Name)
	value := strings.TrimSpace(spec.Str(o.Value))
	if truth, isBool := spec.Bool(value); isBool && value != "1.0" && value != "0.0" {
		value = host.Either(truth, "1", "0")
	}
	if o.Name == "" || o.State == "present" && (o.Value == nil || value == "") {
		return errors.New("name and value cannot be empty")
	}
	if err := errors.Join(host.Operands("the setting", o.Name), host.OneLine("a setting", o.Name, value)); err != nil {
		return err
	}
	file, err := c.Edit(o.File, host.Editing{})
	if err != nil {
		return err
	}
	// The kernel is asked first, so that a value which it refuses stays out of the file.
	if err := o.setLive(c, value); err != nil {
		return err
	}
	if text, changed := o.edit(file.Text, value); changed {
		if _, err := file.Save(text, host.Writing{}); err != nil {
			return err
		}
	}
	if !c.Changed || !o.Reload {
		return nil
	}
	return o.change(c, "-p", host.RealPath(o.File))
})

// edit rewrites every setting as Ansible does: without spaces, and only the first line of each.
func (o *sysctlOptions) edit(text, value string) (edited string, changed bool) {
	var lines []string
	values := map[string]string{}
	for _, line := range host.Lines(text) {
		line = strings.TrimSpace(line)
		name, old, isSetting := strings.Cut(line, "=")
		if !isSetting || line[0] == '#' || line[0] == ';' {
			lines = append(lines, line)
			continue
		}
		name = strings.TrimSpace(name)
		_, repeated := values[name]
		values[name] = strings.TrimSpace(old)
		switch {
		case repeated:
		case name != o.Name:
			lines = append(lines, name+"="+values[name])
		case o.State == "present":
			lines = append(lines, name+"="+value)
		}
	}
	present, found := values[o.Name]
	if o.State == "absent" {
		return host.JoinLines(lines), found
	}
	if !found {
		lines = append(lines, o.Name+"="+value)
	}
	return host.JoinLines(lines), present != value
}

// setLive compares the running kernel's value, and sets it if sysctl_set asks for that.
func (o *sysctlOptions) setLive(c *host.Call, value string) error {
	if o.State != "present" || !o.Set && !o.Reload {
		return nil
	}
	out, err := c.Try("sysctl", "-e", "-n", o.Name)
	if err != nil {
		return err
	}
	live := strings.Fields(out.Stdout)
	if slices.Equal(live, strings.Fields(value)) {
		return nil
	}
	c.Changed = true
	if !o.Set {
		return nil
	}
	return o.change(c, "-w", o.Name+"="+value)
}

func (o *sysctlOptions) change(c *host.Call, words ...string) error {
	if c.Check {
		return nil
	}
	args := host.Args{"sysctl"}
	args.If(o.Lenient, "-e")
	out, err := c.Must(host.Command{Args: append(args, words...)})
	// Some versions of sysctl succeed whatever the kernel said. One that says it is ignoring a key has not failed.
	for _, line := range host.Lines(out.Stderr) {
		refused := strings.HasSuffix(line, `": Invalid argument`) || strings.HasSuffix(line, `": Read-only file system`)
		if err == nil && refused && strings.HasPrefix(line, "sysctl: setting key") {
			return errors.New(line)
		}
	}
	return err
}
