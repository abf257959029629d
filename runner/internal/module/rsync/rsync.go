// Package rsync is the half of synchronize that runs rsync, on the controller or on a delegate.
package rsync

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/shlex"
)

// Modules lists the family.
var Modules = []*host.Module{synchronize}

// Options are read by both halves of synchronize. The controller's half says how to reach the task's host.
type Options struct {
	Src          string   `opt:"src,required" help:"What to copy. With a final slash, a directory's contents."`
	Dest         string   `opt:"dest,required" help:"Where to put it."`
	Mode         string   `opt:"mode" default:"push" choices:"pull push" help:"push copies from the controller, or the delegate, to the host. pull copies the other way."`
	Archive      bool     `opt:"archive" default:"true" help:"The default of recursive, links, perms, times, owner and group."`
	Recursive    *bool    `opt:"recursive" help:"Go into directories."`
	Links        *bool    `opt:"links" help:"Copy links as links."`
	Perms        *bool    `opt:"perms" help:"Keep permissions."`
	Times        *bool    `opt:"times" help:"Keep modification times."`
	Owner        *bool    `opt:"owner" help:"Keep owners."`
	Group        *bool    `opt:"group" help:"Keep groups."`
	Dirs         bool     `opt:"dirs" help:"Copy directories without going into them."`
	CopyLinks    bool     `opt:"copy_links" help:"Copy what links point to."`
	Delete       bool     `opt:"delete" help:"Remove from dest what is not in src."`
	Checksum     bool     `opt:"checksum" help:"Compare contents instead of sizes and times."`
	Compress     bool     `opt:"compress" default:"true" help:"Compress on the way."`
	ExistingOnly bool     `opt:"existing_only" help:"Make no new files."`
	Partial      bool     `opt:"partial" help:"Keep a file that was cut short."`
	DelayUpdates bool     `opt:"delay_updates" default:"true" help:"Put all the new files in place at the end."`
	LinkDest     []string `opt:"link_dest" help:"Directories whose equal files are hard-linked instead of copied."`
	Quiet        bool     `opt:"quiet" help:"Have rsync print only errors. The task then never reports a change."`
	Timeout      int      `opt:"rsync_timeout" default:"0" help:"The seconds of silence after which to give up."`
	Extra        []string `opt:"rsync_opts" help:"More options for rsync, which are split into words as by a shell."`
	RemoteRsync  string   `opt:"rsync_path" help:"The command that runs rsync on the host. With become, the default runs it under sudo or doas."`
	Port         int      `opt:"dest_port" help:"The host's SSH port, instead of the inventory's."`
	PrivateKey   string   `opt:"private_key,path" help:"The SSH key, instead of the inventory's."`
	SetUser      bool     `opt:"set_remote_user" default:"true" help:"Log in as the inventory's user. If false, ssh's configuration chooses."`
	UseSSHArgs   bool     `opt:"use_ssh_args" help:"Give ssh the inventory's ansible_ssh_common_args and their kin."`
	VerifyHost   *bool    `opt:"verify_host" help:"Check the host's SSH key. Unless this or host_key_checking is false, it is checked; a delegate then records a key that is new to it."`
	Multiplex    bool     `opt:"ssh_connection_multiplexing" help:"Let ssh use a ControlMaster."`

	SSH      []string `opt:"_ssh"` // the command; empty if both ends are on this machine
	Password string   `opt:"_password,secret"`
}

// changeMark starts the lines of rsync's output that report a change, as it does in Ansible's results.
const changeMark = "<<CHANGED>>"

var synchronize = host.Define(spec.Spec{
	Name: "synchronize", FullName: "ansible.posix.synchronize", Summary: "Copy a tree with rsync, between the host and the controller or a delegate.",
	CheckMode: true, DiffMode: true, Note: "Both ends need rsync, and a password needs sshpass. become applies on the host, and cannot take a password.",
	Traits: spec.Transfers,
}, func(c *host.Call, o *Options) error {
	args, err := o.command(c)
	if err != nil {
		return err
	}
	command := host.Command{Args: args, Live: true}
	if o.Password != "" {
		command.Args, command.Env = append([]string{"sshpass", "-e"}, args...), []string{"SSHPASS=" + o.Password}
	}
	c.Set("cmd", shlex.Join(args...))
	out, err := c.Must(command)
	if err != nil {
		return err
	}
	report := strings.ReplaceAll(out.Stdout, changeMark, "")
	// With link_dest every file is listed, and one that starts with a dot was only linked.
	changes := strings.Count(out.Stdout, changeMark)
	if len(o.LinkDest) > 0 {
		changes -= strings.Count(out.Stdout, changeMark+".")
	}
	c.Changed = changes > 0
	c.SetAll(host.Fields{"msg": report, "rc": 0, "stdout_lines": host.Lines(report)})
	c.AddDiff(host.Diff{Prepared: report})
	return nil
})

func (o *Options) command(c *host.Call) (host.Args, error) {
	args := host.Args{"rsync"}
	args.If(o.DelayUpdates, "--delay-updates", "-F") // Ansible ties the reading of .rsync-filter files to this option
	args.If(o.Compress, "--compress")
	args.If(o.Timeout > 0, "--timeout="+strconv.Itoa(o.Timeout))
	args.If(c.Check, "--dry-run")
	args.If(o.Delete, "--delete-after")
	args.If(o.ExistingOnly, "--existing")
	args.If(o.Checksum, "--checksum")
	args.If(o.CopyLinks, "--copy-links")
	args.If(o.Archive, "--archive")
	for i, wanted := range []*bool{o.Recursive, o.Links, o.Perms, o.Times, o.Owner, o.Group} {
		name := []string{"recursive", "links", "perms", "times", "owner", "group"}[i]
		args.If(wanted != nil && *wanted && !o.Archive, "--"+name)
		args.If(wanted != nil && !*wanted && o.Archive, "--no-"+name)
	}
	args.If(o.Dirs, "--dirs")
	args.If(o.Partial, "--partial")
	args.If(o.Quiet, "--quiet")
	if len(o.SSH) > 0 {
		ssh := host.Args(o.SSH)
		ssh.Value("-i", o.PrivateKey)
		args.Value("--rsh=", shlex.Join(ssh...))
		args.Value("--rsync-path=", o.RemoteRsync)
	}
	// Ansible reads these as a shell would. Quotes left in an --exclude would let delete remove what it names.
	extra, err := shlex.Split(strings.Join(o.Extra, " "))
	if err != nil {
		return nil, fmt.Errorf("rsync_opts: %w", err)
	}
	for _, option := range extra {
		args.If(option != "", c.ExpandPath(option)) // rsync would take an empty word for the working directory
	}
	args.If(len(o.LinkDest) > 0, "-H", "-vv")
	for _, directory := range o.LinkDest {
		directory, err := filepath.Abs(c.ExpandHome(directory))
		if err != nil || strings.HasPrefix(filepath.Clean(o.Dest)+"/", directory+"/") {
			return nil, errors.Join(fmt.Errorf("link_dest %s holds dest", directory), err)
		}
		args = append(args, "--link-dest="+directory)
	}
	return append(args, "--out-format="+changeMark+"%i %n%L", "--", c.ExpandHome(o.Src), c.ExpandHome(o.Dest)), nil
}
