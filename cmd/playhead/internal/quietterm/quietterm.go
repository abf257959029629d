// Package quietterm keeps Bubble Tea's init from asking the terminal for its colours, which takes five seconds
// when nothing answers, in every command. It hides the terminal's name until main calls Restore.
//
// Go initialises a package as soon as its imports are done, so this one must import nothing but os.
package quietterm

import "os"

var name, named = os.LookupEnv("TERM")

func init() { os.Setenv("TERM", "dumb") }

// Restore puts TERM back as it was.
func Restore() {
	if named {
		os.Setenv("TERM", name)
	} else {
		os.Unsetenv("TERM")
	}
}
