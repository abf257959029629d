package accounts

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"playhead/runner/internal/module/host"
)

// prepareHome makes a home whose parent is missing, which older useradds cannot.
func (a account) prepareHome() (made bool, err error) {
	if a.o.Home == nil || !a.o.CreateHome || host.IsDir(host.Parent(*a.o.Home)) {
		return false, nil
	}
	return true, a.makeHome(*a.o.Home)
}

func (a account) restoreHome(u host.User) error {
	if !a.o.CreateHome || host.Exists(u.Home) {
		return nil
	}
	a.Changed = true
	if a.Check {
		return nil
	}
	if err := a.makeHome(u.Home); err != nil {
		return err
	}
	return own(u.Home, u)
}

func (a account) makeHome(home string) error {
	if _, err := a.MakeDirectories(home, host.Attributes{}); err != nil {
		return err
	}
	if _, err := a.Apply(home, host.Attributes{}.WithDefaultLabel()); err != nil {
		return err
	}
	if skeleton := *cmp.Or(a.o.Skeleton, new(a.System("/etc/skel"))); host.IsDir(skeleton) {
		if _, err := a.Tool("cp", "-pPR", "--", skeleton+"/.", home); err != nil {
			return err
		}
	}
	defaults, _ := os.ReadFile(a.System("/etc/login.defs"))
	settings := map[string]uint64{"UMASK": 0o022}
	for _, words := range host.Rows(string(defaults), 2) {
		if len(words) == 2 {
			settings[words[0]], _ = strconv.ParseUint(words[1], 8, 32)
		}
	}
	mode := cmp.Or(settings["HOME_MODE"], 0o777&^settings["UMASK"])
	_, err := a.Apply(home, host.Attributes{Mode: host.OctalMode(uint32(mode))})
	return err
}

// own gives a new home to its account. The directory itself comes last, so that the account cannot
// plant a link in it meanwhile.
func own(path string, u host.User) error {
	var entries []fs.DirEntry
	if host.Kind(path) == "directory" {
		entries, _ = os.ReadDir(path)
	}
	for _, entry := range entries {
		if err := own(filepath.Join(path, entry.Name()), u); err != nil {
			return err
		}
	}
	return os.Lchown(path, u.UID, u.GID)
}

func ownedBy(u host.User, mode string) host.Attributes {
	return host.Attributes{Owner: new(strconv.Itoa(u.UID)), Group: new(strconv.Itoa(u.GID)), Mode: mode}
}
