package python

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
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

// EscapeGlob makes a path match only itself.
func EscapeGlob(path string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(path)
}

// GlobFiles is glob.glob for regular files, in name order. A wildcard does not match a leading dot.
func GlobFiles(pattern string) []any {
	paths, _ := filepath.Glob(strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(pattern)) // a bad pattern matches nothing
	found := []any{}
	for _, path := range paths {
		hidden := strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !hidden {
			found = append(found, path)
		}
	}
	return found
}
