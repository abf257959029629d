//go:build !linux

package external

import "playhead/runner/internal/module/host"

// runWarm runs nothing: a process's state is read from Linux's /proc.
func runWarm(*host.Call, warmStart) (out host.Output, ran bool, err error) { return out, false, nil }
