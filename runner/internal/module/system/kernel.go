package system

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/shlex"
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

type modprobeOptions struct {
	Name       string `opt:"name,required" help:"The kernel module."`
	State      string `opt:"state" default:"present" choices:"absent present" help:"Whether it should be loaded."`
	Params     string `opt:"params" help:"Its parameters."`
	Persistent string `opt:"persistent" default:"disabled" choices:"absent disabled present" help:"Whether it is loaded at boot. disabled leaves that alone."`
}

var modprobe = host.Define(spec.Spec{
	Name: "modprobe", FullName: "community.general.modprobe", Summary: "Load or unload a kernel module.", CheckMode: true,
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *modprobeOptions) error {
	params, err := shlex.Split(o.Params)
	if err = errors.Join(err, host.Operands("the module or parameter", append(params, o.Name)...), host.OneLine("params", o.Name, o.Params)); err != nil {
		return err
	}
	if strings.Contains(o.Name, "/") {
		return fmt.Errorf("%q is not the name of a kernel module", o.Name)
	}
	c.SetAll(host.Fields{"name": o.Name, "state": o.State, "params": o.Params})
	if loaded := o.loaded(c); !loaded && o.State == "present" {
		args := host.Args{"modprobe"}
		args.If(c.Check, "--dry-run") // which still fails for a module that the kernel lacks
		_, err = c.Tool(slices.Concat(args, []string{o.Name}, params)...)
		c.Touched = true
		c.Changed = c.Check || o.loaded(c) // an alias, or a module that an install line turns off, is never listed
	} else if loaded && o.State == "absent" {
		err = c.Change("modprobe", "-r", o.Name)
	}
	if err != nil || o.Persistent == "disabled" {
		return err
	}
	var load, settings []string
	if o.Persistent == "present" {
		load = []string{o.Name}
		for _, param := range strings.Fields(o.Params) {
			settings = append(settings, "options "+o.Name+" "+param)
		}
	}
	return errors.Join(o.persist(c, "/etc/modules-load.d", o.Name+" ", load), o.persist(c, "/etc/modprobe.d", "options "+o.Name+" ", settings))
})

// loaded is true too of what is built into the kernel.
func (o *modprobeOptions) loaded(c *host.Call) bool {
	read := func(path string) string {
		text, _ := host.ReadText(c.System(path))
		return text
	}
	builtIn := read("/lib/modules/" + strings.TrimSpace(read("/proc/sys/kernel/osrelease")) + "/modules.builtin")
	plain := strings.NewReplacer("-", "_").Replace
	return strings.Contains("\n"+read("/proc/modules"), "\n"+plain(o.Name)+" ") || strings.Contains(plain(builtIn), "/"+plain(o.Name)+".ko")
}

// isOneSetting is false for a line of several options, which Ansible neither reads nor comments out.
func isOneSetting(line string) bool {
	line, _, _ = strings.Cut(line, "#")
	return len(strings.Fields(line)) <= 3
}

// persist makes wanted the only lines of a directory's files that start with prefix. Others are commented out.
func (o *modprobeOptions) persist(c *host.Call, directory, prefix string, wanted []string) error {
	own := filepath.Join(c.System(directory), o.Name+".conf")
	paths, _ := filepath.Glob(c.System(directory) + "/*.conf")
	for _, path := range append(slices.DeleteFunc(paths, func(path string) bool { return path == own }), own) {
		file, err := c.Edit(path, host.Editing{Parents: len(wanted) > 0})
		if err != nil {
			return err
		}
		lines := host.Lines(file.Text)
		for i, line := range lines {
			tidy := strings.Join(strings.Fields(line), " ")
			if at := slices.Index(wanted, tidy); at >= 0 {
				wanted = slices.Delete(wanted, at, at+1)
			} else if strings.HasPrefix(tidy+" ", prefix) && isOneSetting(tidy) {
				lines[i] = "#" + line
			}
		}
		if path == own {
			lines = append(lines, wanted...)
		}
		if !slices.Equal(lines, host.Lines(file.Text)) {
			if _, err := file.Save(host.JoinLines(lines), host.Writing{}); err != nil {
				return err
			}
		}
	}
	return nil
}
