package turn

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"sync"

	"playhead/runner/event"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/playbook"
	"playhead/runner/lib/bounded"
	"playhead/templating"
)

// inputCache keeps what is the same for every host of a task.
type inputCache struct {
	paths sync.Map // *playbook.Node → []string
	files sync.Map // fileVersion → *sourceFile
	reads sync.Map // a condition's *templating.Text → []*templating.Text
}

type fileVersion struct {
	path          string
	size, changed int64
}

// sourceFile is the file of the controller that a task copies or renders.
type sourceFile struct {
	event.File
	paths []string // that it names, if it is a template
}

// largestDigested is the size past which a file is known by its size and time.
const largestDigested = 1 << 20

// largestShown is the size up to which a template's text is recorded, so that `playhead diff` can show an edit to it.
const largestShown = 64 << 10

func (s *HostTask) sourceFile(t *Prepared) *sourceFile {
	name, ok := templating.AsString(t.Args.Value("src"))
	remote, _ := templating.Bool(t.Args.Value("remote_src"))
	if !ok || remote || !Traits(t.Module).Has(spec.WritesFile) {
		return nil
	}
	directory := "files"
	if t.Module.Name == "template" {
		directory = "templates"
	}
	path, err := s.Env.FindFile(directory, name)
	if err != nil {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	version, cache := fileVersion{path, info.Size(), info.ModTime().UnixNano()}, &s.preparer().inputs.files
	if known, ok := cache.Load(version); ok {
		return known.(*sourceFile)
	}
	text := fmt.Append(nil, version.size, version.changed)
	if version.size <= largestDigested {
		text, _ = bounded.ReadFile(path) // the task itself has reported a failure
	}
	sum := sha256.Sum256(text)
	file := &sourceFile{File: event.File{Path: s.stream().Place(templating.Pos{File: path}).File, Digest: hex.EncodeToString(sum[:8])}}
	if directory == "templates" {
		file.paths = templating.Names(templating.Trust(string(text), templating.Pos{File: path}))
		if version.size <= largestShown && !slices.Contains(s.Node.Values(playbook.Diff), any(false)) {
			s.stream().Template(path)
		}
	}
	cache.Store(version, file)
	return file
}

func (c *inputCache) pathsOf(n *playbook.Node) []string {
	if known, ok := c.paths.Load(n); ok {
		return known.([]string)
	}
	var paths []string
	for _, key := range []playbook.Key{playbook.When, playbook.ChangedWhen, playbook.FailedWhen, playbook.Until} {
		paths = appendPaths(paths, n.Values(key), true)
	}
	paths = appendPaths(paths, []any{n.Args.Value("that"), n.Args.Value("var")}, true)
	paths = appendPaths(paths, []any{n.Args, n.Values(playbook.DelegateTo)}, false)
	if n.Loop != nil {
		paths = appendPaths(paths, n.Loop.Items, false)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	c.paths.Store(n, paths)
	return paths
}

// readBy gives the paths that a condition reads, as expressions, but for those whose values are too large to say anything.
func (c *inputCache) readBy(condition *templating.Text) []*templating.Text {
	if known, ok := c.reads.Load(condition); ok {
		return known.([]*templating.Text)
	}
	var paths []*templating.Text
	for _, path := range templating.Names(condition) {
		if !slices.Contains([]string{"hostvars", "vars", "groups", "ansible_facts"}, path) {
			paths = append(paths, templating.Trust(path, templating.Pos{}))
		}
	}
	c.reads.Store(condition, paths)
	return paths
}

// appendPaths adds what the templates in a value name. bare says that its texts are expressions without braces.
func appendPaths(paths []string, v any, bare bool) []string {
	switch v := v.(type) {
	case *templating.Text:
		if bare || v.IsTemplate() {
			return append(paths, templating.Names(v)...)
		}
	case []any:
		for _, item := range v {
			paths = appendPaths(paths, item, bare)
		}
	case *templating.Dict:
		for _, value := range v.All() {
			paths = appendPaths(paths, value, bare)
		}
	}
	return paths
}
