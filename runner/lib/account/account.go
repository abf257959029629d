// Package account names the operator.
package account

import (
	"cmp"
	"os"
	"os/user"
	"strconv"
	"strings"
	"sync"
)

// Name is the account of this process.
var Name = sync.OnceValue(func() string {
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return strconv.Itoa(os.Getuid())
})

// Operator is USER@MACHINE. Behind sudo it is the user who called that, since several people may share the account.
func Operator() string {
	machine, _ := os.Hostname() // then the user stands alone
	machine, _, _ = strings.Cut(machine, ".")
	return strings.TrimSuffix(cmp.Or(os.Getenv("SUDO_USER"), Name())+"@"+machine, "@")
}

// Session is Operator, or over SSH the user and the address that they come from.
func Session() string {
	address, _, _ := strings.Cut(os.Getenv("SSH_CLIENT"), " ")
	if address == "" {
		return Operator()
	}
	return cmp.Or(os.Getenv("SUDO_USER"), Name()) + " from " + address
}
