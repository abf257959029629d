package host

import "playhead/templating/fnmatch"

// Match is fnmatch.Match.
func Match(pattern, name string) bool { return fnmatch.Match(pattern, name) }
