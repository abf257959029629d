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
