// Package tilde expands a leading ~ or ~user in a path, as Python's os.path.expanduser does.
package tilde

import (
	"cmp"
	"os"
	"os/user"
	"strings"
)

// Expand takes $HOME for a bare ~, if that is set, and otherwise asks the account database.
func Expand(path string) string {
	return ExpandWith(path, func(account string) (string, bool) {
		if account == "" {
			if home, set := os.LookupEnv("HOME"); set {
				return home, true
			}
		}
		return HomeOf(account)
	})
}

// ExpandWith asks homeOf for the home of an account, which is "" for a bare ~. An unknown account leaves the path as it is.
func ExpandWith(path string, homeOf func(account string) (home string, known bool)) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	account, _, _ := strings.Cut(path[1:], "/")
	home, known := homeOf(account)
	if !known {
		return path
	}
	return cmp.Or(strings.TrimRight(home, "/")+path[1+len(account):], "/")
}

// HomeOf looks an account up in the account database. "" is the account of this process.
func HomeOf(account string) (home string, known bool) {
	find := user.Current
	if account != "" {
		find = func() (*user.User, error) { return user.Lookup(account) }
	}
	found, err := find()
	if err != nil {
		return "", false
	}
	return found.HomeDir, true
}

// Shorten writes the home directory at the start of a path as ~.
func Shorten(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+"/", home+"/") {
		return "~" + strings.TrimPrefix(path, home)
	}
	return path
}
