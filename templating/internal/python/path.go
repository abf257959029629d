package python

import (
	"os"
	"os/user"
	"strings"

	"playhead/runner/lib/fnmatch"
)

// ExpandUser is os.path.expanduser.
func ExpandUser(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home, err := os.UserHomeDir()
	if name != "" {
		var account *user.User
		if account, err = user.Lookup(name); err == nil {
			home = account.HomeDir
		}
	}
	if err != nil {
		return path
	}
	return home + path[1+len(name):]
}

// JoinPath is os.path.join: it cleans nothing, and an absolute name replaces what came before.
func JoinPath(folder, name string) string {
	switch {
	case strings.HasPrefix(name, "/"):
		return name
	case folder == "" || strings.HasSuffix(folder, "/"):
		return folder + name
	}
	return folder + "/" + name
}

// GlobFiles is glob.glob for regular files, in name order.
func GlobFiles(pattern string) []any {
	found := []any{}
	for _, path := range fnmatch.Glob(pattern) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			found = append(found, path)
		}
	}
	return found
}
