package python

import (
	"os"
	"strings"

	"playhead/runner/lib/fnmatch"
)

// JoinPath is os.path.join: it cleans nothing, and an absolute name replaces what came before.
func JoinPath(directory, name string) string {
	switch {
	case strings.HasPrefix(name, "/"):
		return name
	case directory == "" || strings.HasSuffix(directory, "/"):
		return directory + name
	}
	return directory + "/" + name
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
