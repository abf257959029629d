//go:build !linux

package host

// ReadFlags finds nothing: chattr's flags are Linux's.
func ReadFlags(string) (InodeFlags, bool) { return InodeFlags{}, false }

const noAccessTime = 0
