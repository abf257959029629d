//go:build lean

package network

import "playhead/runner/internal/module/host"

// Modules lists those of the family that need no HTTP.
var Modules = []*host.Module{waitFor, knownHosts}
