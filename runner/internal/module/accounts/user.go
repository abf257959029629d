package accounts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type userOptions struct {
	Name       string   `opt:"name|user,required" help:"The account."`
	State      string   `opt:"state" default:"present" choices:"absent present" help:"Whether it should exist."`
	UID        *int     `opt:"uid" help:"Its number."`
	NonUnique  bool     `opt:"non_unique" help:"Allow a uid that another account has."`
	Min        *int     `opt:"uid_min" help:"The lowest number for a new account."`
	Max        *int     `opt:"uid_max" help:"The highest number for a new account."`
	Group      *string  `opt:"group" help:"Its primary group."`
	Groups     []string `opt:"groups" help:"Its other groups. It leaves those not listed, unless append is set."`
	Append     bool     `opt:"append" help:"Only add to its groups."`
	Comment    *string  `opt:"comment" help:"Its description."`
	Shell      *string  `opt:"shell,path" help:"Its login shell."`
	Home       *string  `opt:"home,path" help:"Its home directory."`
	CreateHome bool     `opt:"create_home|createhome" default:"true" help:"Make the home if it is missing."`
	MoveHome   bool     `opt:"move_home" help:"Move the old home to the new one."`
	Skeleton   *string  `opt:"skeleton" help:"The directory that a new home is filled from."`
	Umask      *string  `opt:"umask" help:"The umask for a new home."`
	System     bool     `opt:"system" help:"Make a new account a system account."`
	SEUser     string   `opt:"seuser" help:"A new account's SELinux user."`
	Local      bool     `opt:"local,nullable" help:"Use libuser's tools."`
	Expires    *float64 `opt:"expires" help:"When the account expires, in seconds since 1970. A negative number means never."`
	Remove     bool     `opt:"remove" help:"With absent, remove the home too."`
	Force      bool     `opt:"force" help:"Remove an account that is in use. With generate_ssh_key, replace the key."`
	passwordOptions
	keyOptions

	Hidden        *bool  `opt:"hidden" help:"For macOS. It has no effect on Linux."`
	LoginClass    string `opt:"login_class" help:"For the BSDs. It has no effect on Linux."`
	Profile       string `opt:"profile" help:"For Solaris. It has no effect on Linux."`
	Authorization string `opt:"authorization" help:"For Solaris. It has no effect on Linux."`
	Role          string `opt:"role" help:"For Solaris. It has no effect on Linux."`
}

// account is one run of the user module.
type account struct {
	*host.Call
	o    *userOptions
	with tools
}

var user = host.Define(spec.Spec{
	Name: "user", Summary: "Make, change or remove an account.", CheckMode: true,
	Note:   "Passwords go to chpasswd on its standard input. local hands the task to Ansible's module.",
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *userOptions) error {
	if o.Local {
		return host.HandOver("user")
	}
	if o.Append && o.Groups == nil {
		c.Warn("append has no effect without groups")
	}
	if err := o.checkPassword(c); err != nil {
		return err
	}
	with, err := lockAccounts(c, o.Name)
	if err != nil {
		return err
	}
	a := account{c, o, with}
	present, exists := c.User(o.Name)
	if c.Check && exists == (o.State == "absent") {
		c.Changed = true // the groups that it needs may not have been made yet either
		return nil
	}
	c.SetAll(host.Fields{"name": o.Name, "state": o.State})
	switch {
	case o.State == "absent" && exists:
		return a.remove()
	case o.State == "absent":
		return nil
	case o.Home != nil && *o.Home == "" && !c.Check:
		return host.EmptyOption("home")
	case exists:
		c.SetAll(host.Fields{"append": o.Append, "move_home": o.MoveHome})
		err = a.modify(present)
	default:
		c.SetAll(host.Fields{"system": o.System, "create_home": o.CreateHome})
		err = a.create()
	}
	if err != nil {
		return err
	}
	return a.finish()
})

func (a account) remove() error {
	a.SetAll(host.Fields{"force": a.o.Force, "remove": a.o.Remove})
	args := host.Args{"userdel"}
	args.If(a.o.Force && a.with == shadowTools, "-f")
	args.If(a.o.Remove, "-r")
	if a.with == busybox {
		args = host.Args{"deluser"}
		args.If(a.o.Remove, "--remove-home")
	}
	return a.changeAndReport(append(args, a.o.Name))
}

// changeAndReport runs a tool, and reports its warnings. It is not for check mode.
func (a account) changeAndReport(args []string) error {
	a.Changed = true
	out, err := a.Must(host.Command{Args: args})
	a.SetUnlessEmpty("stdout", out.Stdout)
	a.SetUnlessEmpty("stderr", out.Stderr)
	return err
}

// groups looks up the primary group, and the names of the others.
func (a account) groups() (primary host.Group, others []string, err error) {
	find := func(key string) host.Group {
		found, ok := a.GroupByIDOrName(key)
		if !ok && err == nil {
			err = fmt.Errorf("group %s does not exist", key)
		}
		return found
	}
	if a.o.Group != nil {
		primary = find(*a.o.Group)
	}
	for _, key := range host.SplitCommas(a.o.Groups) {
		others = append(others, find(key).Name)
	}
	return primary, others, err
}

func (a account) create() error {
	o := a.o
	primary, others, err := a.groups()
	if err != nil {
		return err
	}
	newParents, err := a.prepareHome()
	if err != nil {
		return err
	}
	args, err := a.addCommand(primary, others)
	if err != nil {
		return err
	}
	if err := a.changeAndReport(append(args, o.Name)); err != nil {
		return err
	}
	if a.with != shadowTools {
		if err := errors.Join(a.setMembership(others, nil), a.setExpiry("")); err != nil {
			return err
		}
	}
	made, _ := a.User(o.Name)
	if newParents {
		if err := own(*o.Home, made); err != nil {
			return err
		}
	}
	if o.Password == nil {
		return nil
	}
	return a.setPassword()
}

func (a account) addCommand(primary host.Group, others []string) (host.Args, error) {
	o := a.o
	if a.with == busybox {
		if o.NonUnique || o.Min != nil || o.Max != nil || o.Umask != nil || o.SEUser != "" || o.Inactive != nil {
			return nil, needsShadow("non_unique, uid_min, uid_max, umask, seuser or password_expire_account_disable")
		}
		args := host.Args{"adduser", "-D"}
		args.Value("-u", number(o.UID))
		args.Value("-G", primary.Name)
		args.Value("-g", host.OrZero(o.Comment))
		args.Value("-h", host.OrZero(o.Home))
		args.Value("-s", host.OrZero(o.Shell))
		args.Value("-k", host.OrZero(o.Skeleton))
		args.If(!o.CreateHome, "-H")
		args.If(o.System, "-S")
		return args, nil
	}
	args := host.Args{"useradd"}
	args.Value("-u", number(o.UID))
	args.If(o.UID != nil && o.NonUnique, "-o")
	args.Value("-Z", o.SEUser)
	args.If(o.Group != nil, "-g", strconv.Itoa(primary.GID))
	_, nameIsTaken := a.GroupByIDOrName(o.Name)
	args.If(nameIsTaken && o.Group == nil, "-N")
	args.Value("-c", host.OrZero(o.Comment))
	args.Value("-d", host.OrZero(o.Home))
	args.If(o.Shell != nil, "-s", host.OrZero(o.Shell))
	args.If(o.System, "-r")
	args.If(!o.CreateHome, "-M")
	args.If(o.CreateHome && o.Skeleton != nil, "-k", host.OrZero(o.Skeleton))
	args.If(o.CreateHome, "-m")
	args.Value("-G", strings.Join(others, ","))
	args.If(o.Expires != nil, "-e", o.expiryDate())
	args.Value("-f", number(o.Inactive))
	args.If(o.CreateHome && o.Umask != nil, "-K", "UMASK="+host.OrZero(o.Umask))
	setting(&args, "UID_MIN", number(o.Min))
	setting(&args, "UID_MAX", number(o.Max))
	return args, nil
}

func (a account) modify(present host.User) error {
	o := a.o
	primary, wanted, err := a.groups()
	if err != nil {
		return err
	}
	var args host.Args
	newUID := o.UID != nil && *o.UID != present.UID
	newHome := o.Home != nil && *o.Home != present.Home
	args.If(newUID, "-u", number(o.UID))
	args.If(newUID && o.NonUnique, "-o")
	args.If(o.Group != nil && primary.GID != present.GID, "-g", strconv.Itoa(primary.GID))
	args.If(o.Comment != nil && *o.Comment != present.Comment, "-c", host.OrZero(o.Comment))
	args.If(newHome, "-d", host.OrZero(o.Home))
	args.If(newHome && o.MoveHome, "-m")
	args.If(o.Shell != nil && *o.Shell != present.Shell, "-s", host.OrZero(o.Shell))
	// Ansible counts this as a change every time.
	args.Value("-f", number(o.Inactive))
	join, leave := a.membershipChange(wanted)
	if a.with == shadowTools && len(join)+len(leave) > 0 {
		args.If(o.Append, "-a")
		args = append(args, "-G", strings.Join(wanted, ","))
	} else if err := a.setMembership(join, leave); err != nil {
		return err
	}
	if len(args) > 0 {
		if a.with == busybox {
			return needsShadow("a new uid, group, comment, home or shell")
		}
		if err := a.Change(slices.Concat([]string{"usermod"}, args, []string{o.Name})...); err != nil {
			return err
		}
	}
	if o.Expires == nil && o.Password == nil && o.Lock == nil {
		return nil
	}
	shadow := a.shadow()
	if shadow[0] == "" && o.Expires != nil && a.with == shadowTools && os.Geteuid() == 0 && isLocal(a.Call, "passwd", o.Name) {
		shadow[7] = "no entry" // which usermod will make
	}
	if err := a.setExpiry(shadow[7]); err != nil {
		return err
	}
	return a.updatePassword(cmp.Or(shadow[1], strings.TrimPrefix(present.Password, "x")))
}

func (a account) membershipChange(wanted []string) (join, leave []string) {
	if a.o.Groups == nil {
		return nil, nil
	}
	for _, name := range wanted {
		if found, _ := a.Group(name); !slices.Contains(found.Members, a.o.Name) {
			join = append(join, name)
		}
	}
	for _, row := range a.Table("group") {
		if !a.o.Append && len(row) > 3 && slices.Contains(strings.Split(row[3], ","), a.o.Name) && !slices.Contains(wanted, row[0]) {
			leave = append(leave, row[0])
		}
	}
	return join, leave
}

// setMembership is for BusyBox, which takes one group at a time.
func (a account) setMembership(join, leave []string) error {
	for i, group := range slices.Concat(join, leave) {
		tool := host.Either(i < len(join), "addgroup", "delgroup")
		if err := a.Change(tool, a.o.Name, group); err != nil {
			return err
		}
	}
	return nil
}

const secondsInDay = 24 * 60 * 60

func (o *userOptions) expiryDate() string {
	if o.Expires == nil || *o.Expires < 0 {
		return ""
	}
	return time.Unix(int64(*o.Expires), 0).UTC().Format(time.DateOnly)
}

// setExpiry takes the present expiry as the shadow file has it, in days.
func (a account) setExpiry(present string) error {
	if a.o.Expires == nil {
		return nil
	}
	days := "-1"
	if *a.o.Expires >= 0 {
		days = strconv.FormatInt(int64(*a.o.Expires)/secondsInDay, 10)
	}
	switch {
	case days == cmp.Or(present, "-1"):
		return nil
	case a.with == busybox:
		return needsShadow("expires")
	}
	return a.Change("usermod", "-e", a.o.expiryDate(), a.o.Name)
}

// finish reports on an account that exists, and sees to what its tools leave out.
func (a account) finish() error {
	o := a.o
	now, ok := a.User(o.Name)
	if !ok {
		return fmt.Errorf("the account %s cannot be looked up after it was made", o.Name)
	}
	a.SetAll(host.Fields{"uid": now.UID, "group": now.GID, "comment": now.Comment, "home": now.Home, "shell": now.Shell})
	if o.Groups != nil {
		a.Set("groups", strings.Join(o.Groups, ","))
	}
	if o.Password != nil {
		a.Set("password", "NOT_LOGGING_PASSWORD")
	}
	now.Home = *cmp.Or(o.Home, &now.Home)
	if err := a.restoreHome(now); err != nil {
		return err
	}
	if o.GenerateKey {
		if err := a.generateKey(now); err != nil {
			return err
		}
	}
	return a.setAgeing()
}
