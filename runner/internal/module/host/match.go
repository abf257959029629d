package host

import (
	"path"
	"strings"
)

// Match reports whether name fits a shell pattern, as Python's fnmatch has it: a star also
// matches slashes, [!x] negates, and a backslash is an ordinary character.
func Match(pattern, name string) bool {
	const slash = "\x00"
	translated := strings.NewReplacer(`\`, `\\`, "/", slash, "[!", "[^", "[^", `[\^`, "[]", `[\]`, "[-", `[\-`, "-]", `\-]`).Replace(pattern)
	matched, err := path.Match(translated, strings.ReplaceAll(name, "/", slash))
	return matched || err != nil && pattern == name
}
