//go:build lean

// Package web has no HTTP in the lean agent. The controller sends any task with a URL to the full one.
package web

import (
	"errors"

	"playhead/runner/internal/module/host"
)

var errLean = errors.New("this task was given to the agent that has no HTTP, which is a bug in playhead")

// Download always fails.
func Download(*host.Call, string, bool) (string, error) { return "", errLean }

// Read always fails.
func Read(*host.Call, string, bool) (string, error) { return "", errLean }
