// Package accounts holds the modules for users and groups, and for what belongs to one account:
// its SSH keys and its crontab.
package accounts

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// Modules lists the family.
var Modules = []*host.Module{user, group, getent, authorizedKey, cron}

// tools says which programs edit the accounts.
type tools int

const (
	shadowTools tools = iota
	busybox
)

// lockAccounts waits for other calls that edit accounts, since the tools give up on each other's locks.
func lockAccounts(c *host.Call, name string) (tools, error) {
	if err := errors.Join(host.Operands("the name", name), host.OneLine("the name", name)); err != nil {
		return shadowTools, err
	}
	_, err := c.Lock(c.System("/etc"))
	if c.Find("useradd") == "" && c.Find("addgroup") != "" {
		return busybox, err
	}
	return shadowTools, err
}

// isLocal reports whether the machine's own file has the name, rather than a directory service.
func isLocal(c *host.Call, database, name string) bool {
	return slices.ContainsFunc(c.Table(database), func(row []string) bool { return row[0] == name })
}

func number(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

// setting adds useradd's and groupadd's override of one line of login.defs.
func setting(args *host.Args, key, value string) { args.If(value != "", "-K", key+"="+value) }

type groupOptions struct {
	Name      string `opt:"name,required" help:"The group."`
	State     string `opt:"state" default:"present" choices:"absent present" help:"Whether it should exist."`
	GID       *int   `opt:"gid" help:"Its number."`
	System    bool   `opt:"system" help:"Make a new group a system group."`
	NonUnique bool   `opt:"non_unique" help:"Allow a gid that another group has."`
	Force     bool   `opt:"force" help:"Remove it even if it is an account's primary group."`
	Local     bool   `opt:"local" help:"Use libuser's tools. The task is then handed to Ansible's module."`
	Min       *int   `opt:"gid_min" help:"The lowest number for a new group."`
	Max       *int   `opt:"gid_max" help:"The highest number for a new group."`
}

var group = host.Define(spec.Spec{
	Name: "group", Summary: "Make, renumber or remove a group.", CheckMode: true,
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *groupOptions) error {
	switch {
	case o.NonUnique && o.GID == nil:
		return errors.New("non_unique needs gid")
	case o.Local:
		return host.HandOver("group")
	}
	with, err := lockAccounts(c, o.Name)
	if err != nil {
		return err
	}
	_, existed := c.Group(o.Name)
	if err := o.converge(c, with); err != nil {
		c.Set("name", o.Name)
		c.Unset("rc")
		return err
	}
	if c.Check && existed == (o.State == "absent") {
		return nil
	}
	c.SetAll(host.Fields{"name": o.Name, "state": o.State})
	if now, ok := c.Group(o.Name); ok {
		c.SetAll(host.Fields{"gid": now.GID, "system": o.System})
	}
	return nil
})

func (o *groupOptions) converge(c *host.Call, with tools) error {
	present, exists := c.Group(o.Name)
	var args host.Args
	switch {
	case o.State == "absent" && !exists, o.State == "present" && exists && (o.GID == nil || *o.GID == present.GID):
		return nil
	case with == busybox:
		return o.withBusybox(c, exists)
	case o.State == "absent":
		args = host.Args{"groupdel"}
		args.If(o.Force, "-f")
	case exists:
		args = host.Args{"groupmod", "-g", number(o.GID)}
		args.If(o.NonUnique, "-o")
	default:
		args = host.Args{"groupadd"}
		args.Value("-g", number(o.GID))
		args.If(o.NonUnique, "-o")
		args.If(o.System, "-r")
		setting(&args, "GID_MIN", number(o.Min))
		setting(&args, "GID_MAX", number(o.Max))
	}
	return c.Change(append(args, o.Name)...)
}

func (o *groupOptions) withBusybox(c *host.Call, exists bool) error {
	switch {
	case o.State == "absent":
		return c.Change("delgroup", o.Name)
	case exists || o.NonUnique || o.Min != nil || o.Max != nil:
		return needsShadow("a new gid, non_unique, gid_min or gid_max")
	}
	args := host.Args{"addgroup"}
	args.Value("-g", number(o.GID))
	args.If(o.System, "-S")
	return c.Change(append(args, o.Name)...)
}

func needsShadow(what string) error {
	return fmt.Errorf("BusyBox's account tools cannot apply %s: install the shadow package", what)
}
