package system

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type mountOptions struct {
	Path        string  `opt:"path|name,path,required" help:"The mount point."`
	State       string  `opt:"state,required" choices:"absent absent_from_fstab ephemeral mounted present remounted unmounted" help:"mounted and absent change both fstab and the mount; present and absent_from_fstab only fstab; the rest only the mount."`
	Source      *string `opt:"src,path" help:"The device, or what else to mount."`
	Type        string  `opt:"fstype" help:"The file system's type."`
	Options     string  `opt:"opts" help:"The mount options."`
	HideOptions bool    `opt:"opts_no_log" help:"Mask opts in the result."`
	Dump        string  `opt:"dump" default:"0" help:"fstab's fifth field."`
	Pass        string  `opt:"passno" default:"0" help:"fstab's sixth field."`
	Boot        bool    `opt:"boot" default:"true" help:"If false, noauto is added to the options."`
	Table       string  `opt:"fstab,nonempty" help:"The table, instead of /etc/fstab."`
	Backup      bool    `opt:"backup" help:"Keep the old table beside the new one, under a name with the time."`

	Src string // Source, or "" if that is not given
}

var mount = host.Define(spec.Spec{
	Name: "mount", FullName: "ansible.posix.mount", Summary: "Keep a file system in fstab, and mount it.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *mountOptions) error {
	o.Src = host.OrZero(o.Source)
	if o.HideOptions {
		c.Hide(o.Options)
	}
	if slices.Contains([]string{"mounted", "present", "ephemeral"}, o.State) && (o.Src == "" || o.Type == "") {
		return fmt.Errorf("state %s needs src and fstype", o.State)
	}
	if err := errors.Join(host.Operands("the path or src", o.Path, o.Src), host.OneLine("an entry of fstab", o.fields()...)); err != nil {
		return err
	}
	c.SetAll(host.Fields{
		"name": o.Path, "src": o.Src, "fstype": o.Type, "opts": o.fields()[3], "dump": o.Dump, "passno": o.Pass,
		"boot": host.Either(o.Boot, "yes", "no"), "fstab": cmp.Or(o.Table, "/etc/fstab"), "backup_file": "",
	})
	table, err := c.Edit(cmp.Or(o.Table, c.System("/etc/fstab")), host.Editing{Parents: o.Table != ""})
	if err != nil {
		return err
	}
	return o.converge(c, table)
})

var escapeField = strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`, "&", `\046`)

func (o *mountOptions) fields() []string {
	options := cmp.Or(o.Options, "defaults")
	if !o.Boot {
		options += ",noauto"
	}
	return []string{o.Src, o.Path, o.Type, options, o.Dump, o.Pass}
}

// mountedFrom returns the source of what is mounted at the path, or "".
func (o *mountOptions) mountedFrom(c *host.Call) (source string) {
	mounts, _ := os.ReadFile(c.System("/proc/self/mounts"))
	plain := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\134`, `\`).Replace
	for _, w := range host.Rows(string(mounts), 3) {
		if plain(w[1]) == host.RealPath(o.Path) {
			source = plain(w[0])
		}
	}
	return source
}

// showsAnotherDirectory reports whether the path is to be a bind mount, and what is there is not its source.
func (o *mountOptions) showsAnotherDirectory() bool {
	options := strings.Split(o.Options, ",")
	if !slices.Contains(options, "bind") && !slices.Contains(options, "rbind") {
		return false
	}
	source, sourceErr := os.Stat(o.Src)
	shown, shownErr := os.Stat(o.Path)
	return sourceErr != nil || shownErr != nil || !os.SameFile(source, shown)
}

// isOwnFileSystem reports whether the path is on another device than the directory above it.
func (o *mountOptions) isOwnFileSystem() bool {
	var point, above unix.Stat_t
	return unix.Stat(o.Path, &point) == nil && unix.Stat(o.Path+"/..", &above) == nil && point.Dev != above.Dev
}

func (o *mountOptions) converge(c *host.Call, table *host.Edit) error {
	source := o.mountedFrom(c)
	mounting := o.State == "mounted" || o.State == "ephemeral"
	if mounting && o.showsAnotherDirectory() && !o.isOwnFileSystem() {
		source = "" // a remount would keep the old source, so the new one is mounted over it
	}
	switch o.State {
	case "present", "absent_from_fstab":
		return o.editTable(c, table)
	case "unmounted", "absent":
		return o.unmount(c, table, source != "")
	case "remounted":
		return o.remount(c)
	case "ephemeral":
		if source == "" {
			return o.mount(c)
		}
		otherDevice := !strings.Contains(o.Options, "bind") && host.RealPath(source) != host.RealPath(o.Src)
		if otherDevice || o.showsAnotherDirectory() {
			return fmt.Errorf("%s is mounted at %s already", source, o.Path)
		}
		return o.remount(c)
	}
	err := o.editTable(c, table)
	edited := c.Changed
	if err == nil && source == "" {
		err = o.mount(c)
	} else if err == nil && edited {
		err = o.remount(c)
	}
	if err != nil && edited && !c.Check { // an entry that cannot be mounted might stop the next boot
		_, undone := c.Replace(host.RealPath(table.Header), strings.NewReader(table.Text), host.Writing{SameFile: true})
		return errors.Join(err, undone)
	}
	return err
}

func (o *mountOptions) editTable(c *host.Call, table *host.Edit) error {
	wanted := o.fields()
	for i, field := range wanted {
		wanted[i] = escapeField.Replace(field)
	}
	keep, found := o.State == "present" || o.State == "mounted", false
	var lines []string
	for _, line := range host.Lines(table.Text) {
		entry, _, _ := strings.Cut(line, " #")
		w := strings.Fields(entry)
		isEntry := len(w) >= 4 && len(w) <= 6 && w[0][0] != '#'
		if !keep {
			isEntry = isEntry && len(strings.Fields(line)) == 6 // Ansible removes no other
		}
		// Every swap area has the same mount point.
		if !isEntry || w[1] != wanted[1] || (w[2] == "swap" && o.Source != nil && w[0] != wanted[0]) {
			lines = append(lines, line)
			continue
		}
		found = true
		if !slices.Equal(w, wanted) {
			line = strings.Join(wanted, " ")
		}
		if keep {
			lines = append(lines, line)
		}
	}
	if keep && !found {
		lines = append(lines, strings.Join(wanted, " "))
	}
	if slices.Equal(lines, host.Lines(table.Text)) {
		return nil
	}
	written, err := table.Save(host.JoinLines(lines), host.Writing{Backup: o.Backup, SameFile: true})
	c.Set("backup_file", written.Backup)
	return err
}

func (o *mountOptions) mount(c *host.Call) (err error) {
	var made []string
	for directory := filepath.Clean(o.Path); !host.Exists(directory); directory = filepath.Dir(directory) {
		made = append(made, directory)
	}
	defer func() {
		for _, directory := range made {
			if err != nil {
				_ = c.Remove(directory) // an empty mount point would pass for the file system
			}
		}
	}()
	if _, err := c.MakeDirectories(o.Path, host.Attributes{}); err != nil && !host.Exists(o.Path) {
		return err
	}
	args := host.Args{"mount"}
	if o.State == "ephemeral" {
		args = append(args, "-t", o.Type, "-o", cmp.Or(o.Options, "defaults"), o.Src)
	} else {
		args.Value("-T", o.Table)
	}
	return c.Change(append(args, o.Path)...)
}

func (o *mountOptions) remount(c *host.Call) error {
	args := host.Args{"mount", "-o", "remount"}
	explicit := o.State != "mounted" && o.Options != "" && o.Options != "defaults"
	if explicit {
		args[2] += "," + o.Options
	}
	args.Value("-T", o.Table)
	c.Changed = true
	if c.Check || c.Succeeds(append(args, o.Path)...) {
		return nil
	}
	if explicit && o.State == "remounted" {
		return fmt.Errorf("%s cannot be remounted with those options: unmount it first", o.Path)
	}
	// Mounting over what cannot be unmounted would hide its data.
	if _, err := c.Tool("umount", o.Path); err != nil && o.mountedFrom(c) != "" {
		return fmt.Errorf("%s can be neither remounted nor unmounted: %w", o.Path, err)
	}
	return o.mount(c)
}

func (o *mountOptions) unmount(c *host.Call, table *host.Edit, mounted bool) error {
	if o.State == "absent" {
		if err := o.editTable(c, table); err != nil || !c.Changed {
			return err
		}
	}
	if mounted {
		if err := c.Change("umount", o.Path); err != nil {
			return err
		}
	}
	if o.State != "absent" || c.Check || !host.IsDir(o.Path) {
		return nil
	}
	if err := c.Remove(o.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("removing the mount point: %w", err)
	}
	return nil
}
