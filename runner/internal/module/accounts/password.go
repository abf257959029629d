package accounts

import (
	"errors"
	"strings"

	"playhead/runner/internal/module/host"
)

type passwordOptions struct {
	Password *string `opt:"password,secret" help:"The password's hash, as the password_hash filter makes it."`
	Update   string  `opt:"update_password" default:"always" choices:"always on_create" help:"When to set the password."`
	Lock     *bool   `opt:"password_lock" help:"Lock or unlock the password. Keys still work."`
	MaxDays  *int    `opt:"password_expire_max" help:"The most days between changes of password."`
	MinDays  *int    `opt:"password_expire_min" help:"The fewest days between changes of password."`
	WarnDays *int    `opt:"password_expire_warn" help:"The days of warning before the password expires."`
	Inactive *int    `opt:"password_expire_account_disable" help:"The days after that until the account is disabled."`
}

func (o *passwordOptions) checkPassword(c *host.Call) error {
	hash := host.OrZero(o.Password)
	if strings.ContainsAny(hash, ":\r\n") {
		return errors.New("password holds a colon or a line break, so it is not a hash: use the password_hash filter")
	}
	if !looksHashed(strings.Trim(hash, "!*")) {
		c.Warn("password does not look like a hash, so nobody can log in with it: use the password_hash filter")
	}
	return nil
}

// hashLengths gives the length of the last field for the methods that have a fixed one.
var hashLengths = map[string]int{"1": 22, "5": 43, "6": 86}

func looksHashed(hash string) bool {
	const lengthOfDES = 13
	fields := strings.Split(hash, "$")
	if len(fields) < 3 {
		return hash == "" || len(hash) == lengthOfDES
	}
	last := fields[len(fields)-1]
	length, fixed := hashLengths[fields[1]]
	return (!fixed || len(last) == length) && strings.Trim(last, "./=0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz") == ""
}

// shadow returns the account's nine fields, which are empty if they cannot be read.
func (a account) shadow() []string {
	if row := a.Entry("shadow", a.o.Name, 8); row != nil {
		return row
	}
	return make([]string, 9)
}

// setPassword keeps the hash off the command line, where every account could read it.
func (a account) setPassword() error {
	hash := *a.o.Password
	if host.OrZero(a.o.Lock) {
		hash = "!" + hash
	}
	return a.ChangeWith(host.Command{Args: []string{"chpasswd", "-e"}, Stdin: strings.NewReader(a.o.Name + ":" + hash + "\n")})
}

func (a account) updatePassword(present string) error {
	o := a.o
	switch {
	case o.Password != nil && o.Update == "always" && strings.TrimLeft(*o.Password, "!") != strings.TrimLeft(present, "!"):
		return a.setPassword()
	case o.Lock == nil || *o.Lock == strings.HasPrefix(present, "!"):
		return nil
	case a.with == busybox:
		return a.Change("passwd", host.Either(*o.Lock, "-l", "-u"), o.Name)
	}
	return a.Change("usermod", host.Either(*o.Lock, "-L", "-U"), o.Name)
}

func (a account) setAgeing() error {
	o := a.o
	if o.MinDays == nil && o.MaxDays == nil && o.WarnDays == nil {
		return nil
	}
	args, shadow := host.Args{"chage"}, a.shadow()
	for i, days := range []*int{o.MinDays, o.MaxDays, o.WarnDays} {
		same := days == nil || number(days) == shadow[3+i] || *days == -1 && shadow[3+i] == ""
		args.If(!same, []string{"-m", "-M", "-W"}[i], number(days))
	}
	if len(args) == 1 {
		return nil
	}
	return a.Change(append(args, o.Name)...)
}
