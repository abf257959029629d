// Package restore takes back the writes that modules have kept an account of. It leaves alone any path that is no longer
// as they left it. Its input is JSON in the first file that the controller offers. No playbook can name its modules.
package restore

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

// What a request calls the two modules.
const (
	Name     = "_restore" // takes a list of wire.PathWrite in the order of writing, and gives Result
	LookName = "_look"    // takes a list of wire.Name, and gives Seen
)

// Fate says what became of a path.
type Fate string

// The fates.
const (
	Restored  Fate = "restored"
	AsBefore  Fate = "as before"  // it was back already, so nothing was done
	LeftAlone Fate = "left alone" // it has changed since
	Failed    Fate = "failed"
)

// Done reports whether the path is as it was before.
func (f Fate) Done() bool { return f == Restored || f == AsBefore }

// Outcome is the fate of one path.
type Outcome struct {
	Fate   Fate   `json:"fate"`
	Detail string `json:"detail,omitempty"` // what has changed since, or the error
}

// Result has an outcome for each write: that of its path. The reply names no path, so a host cannot choose one.
type Result struct {
	Outcomes []Outcome `json:"outcomes"`
}

// Module restores paths.
var Module = host.Define(spec.Spec{Name: Name}, func(c *host.Call, _ *struct{}) error {
	var writes []wire.PathWrite
	if err := readInput(c, &writes); err != nil {
		return err
	}
	outcomes := Walk(writes, machine{c, writes})
	// Filling a directory again has changed its time.
	for i, w := range writes {
		if outcomes[i].Fate == Restored && w.Before.Kind == wire.Directory && w.How == wire.ReplacePath {
			_ = host.TakeTimes(string(w.Path), w.Before) // a later write may have been to a path that is gone again
		}
	}
	c.Set("outcomes", host.List(outcomes))
	return nil
})

func readInput(c *host.Call, into any) error {
	data, err := host.ReadAndClose(c.Offered(0))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// machine is the real Tree.
type machine struct {
	*host.Call
	writes []wire.PathWrite
}

func (m machine) Look(path wire.Name) (Entry, error) { return look(string(path)) }

func (m machine) Revert(w *wire.PathWrite) error {
	// A directory that was unpacked or copied may have ended with a mode that forbids emptying it.
	parent := filepath.Dir(string(w.Path))
	isOurs := func(other wire.PathWrite) bool { return string(other.Path) == parent }
	if w.How == wire.ReplacePath && !host.Writable(parent) && slices.ContainsFunc(m.writes, isOurs) {
		if info, err := os.Lstat(parent); err == nil && os.Chmod(parent, info.Mode()|0o700) == nil {
			defer os.Chmod(parent, info.Mode()) //nolint:errcheck // it worked a moment ago
		}
	}
	return m.Call.Revert(w)
}
