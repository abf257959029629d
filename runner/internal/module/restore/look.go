package restore

import (
	"os"
	"path/filepath"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

// Entry is what is at a path now.
type Entry struct {
	wire.PathState
	// Misplaced says that the path's directory is gone, or is reached through a link.
	Misplaced bool `json:"misplaced,omitempty"`

	// These are for showing a restore beforehand.
	Content []byte `json:"content,omitempty"` // of a file that is small enough for a diff
	Entries int    `json:"entries,omitempty"` // of a directory
	Problem string `json:"problem,omitempty"` // why it cannot be looked at
}

// Seen has an entry for each path.
type Seen struct {
	Entries []Entry `json:"entries"`
}

// mostShown bounds the content in one answer.
const mostShown = 8 << 20

// Look describes paths, and changes nothing.
var Look = host.Define(spec.Spec{Name: LookName, CheckMode: true, Traits: spec.OnlyReads}, func(c *host.Call, _ *struct{}) error {
	var paths []wire.Name
	if err := readInput(c, &paths); err != nil {
		return err
	}
	entries, shown := []Entry{}, 0
	for _, path := range paths {
		entry, err := look(string(path))
		if err != nil {
			entry.Problem = failure(err).Detail
		}
		if len(entry.Content) > host.DiffLimit || shown > mostShown {
			entry.Content = nil
		}
		shown += len(entry.Content)
		if entry.Kind == wire.Directory {
			inside, _ := os.ReadDir(string(path)) // restoring finds out about one that cannot be listed
			entry.Entries = len(inside)
		}
		entries = append(entries, entry)
	}
	c.Set("entries", entries)
	return nil
})

func look(path string) (Entry, error) {
	state, content, err := host.State(path)
	parent := filepath.Dir(path)
	return Entry{PathState: state, Content: content, Misplaced: !host.IsDir(parent) || host.RealPath(parent) != parent}, err
}
