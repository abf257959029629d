package playbook

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"playhead/runner/lib/bounded"
	"playhead/templating"
)

// Reloaded is what has changed in the files since they were read.
type Reloaded struct {
	Files []string
	Tasks map[*Node]*Node                       // each task of those files, as it was and as it is
	Vars  map[*templating.Dict]*templating.Dict // the same for files of variables, and the vars of plays and blocks
	// Reshaped lists the files with edits for which the run must be built again, such as a task that was added.
	Reshaped []string
}

// Reload reads every changed file again, and finds nodes in them. A task is found by its name, or else by its place
// among its neighbours, so it may have moved or been renamed, but not both. After an error nothing has changed.
func (l *Loader) Reload(nodes []*Node) (*Reloaded, error) {
	l.mu.Lock()
	before := maps.Clone(l.files)
	l.mu.Unlock()
	r := &Reloaded{Tasks: map[*Node]*Node{}, Vars: map[*templating.Dict]*templating.Dict{}}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		text, err := bounded.ReadFile(path)
		if err != nil || bytes.Equal(text, before[path].text) {
			continue // one that is gone stays as it was read
		}
		if err := l.reload(path, before[path], nodes, r); err != nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			maps.Copy(l.files, before)
			return nil, err
		}
	}
	return r, nil
}

func (l *Loader) reload(path string, old *file, nodes []*Node, r *Reloaded) error {
	l.mu.Lock()
	delete(l.files, path)
	l.mu.Unlock()
	fresh, err := l.file(path, nil, templating.Pos{File: path})
	if err != nil {
		return err
	}
	r.Files = append(r.Files, path)
	if _, hasTasks := old.doc.([]any); !hasTasks {
		r.renew(path, old.doc, fresh.doc)
		return nil
	}
	after := listed(fresh.doc)
	if before := listed(old.doc); len(after) != len(before) || isReordered(before, after) {
		r.reshape(path)
	}
	var tasks []*Node
	for _, n := range nodes {
		if n.Pos.File != path || n.entry == nil {
			continue
		}
		task, err := l.reloadNode(n, old.doc, after, r)
		if err != nil {
			return err
		}
		if task != nil {
			r.Tasks[n], tasks = task, append(tasks, task)
		}
	}
	l.Read(path, fresh.text, tasks)
	return nil
}

// reloadNode gives a task as it is now. Of a node that holds others it renews only the vars.
func (l *Loader) reloadNode(n *Node, oldDoc any, after []*templating.Dict, r *Reloaded) (*Node, error) {
	entry := counterpart(n, listed(cmp.Or(n.source, oldDoc)), after)
	switch {
	case entry == nil && n.source == nil: // it is no entry of a list of tasks
		return nil, nil
	case entry == nil:
		r.reshape(n.Pos.File)
		return nil, nil
	case n.Holds():
		r.renew(n.Pos.File, n.entry.Value("vars"), entry.Value("vars"))
		if !templating.Equal(ownKeys(n.entry), ownKeys(entry)) {
			r.reshape(n.Pos.File)
		}
		return nil, nil
	}
	fresh, err := l.node(entry, n.Parent)
	if err == nil && fresh.Kind != n.Kind {
		r.reshape(n.Pos.File)
		return nil, nil
	}
	return fresh, err
}

func (r *Reloaded) renew(path string, old, fresh any) {
	before, _ := old.(*templating.Dict)
	after, _ := fresh.(*templating.Dict)
	switch {
	case before.Len() > 0 && after != nil:
		r.Vars[before] = after
	case before.Len() > 0:
		r.Vars[before] = templating.NewDict()
	case after.Len() > 0:
		r.reshape(path) // the play has no layer for what was empty
	}
}

func (r *Reloaded) reshape(path string) {
	if !slices.Contains(r.Reshaped, path) {
		r.Reshaped = append(r.Reshaped, path)
	}
}

// holders are the keys under which plays and blocks have their tasks.
var holders = []string{"pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always"}

func ownKeys(entry *templating.Dict) *templating.Dict {
	own := entry.Clone()
	for _, key := range append(holders, "vars") {
		own.Delete(key)
	}
	return own
}

// isReordered reports whether any entry of one list stands at another place in a second of the same length.
func isReordered(before, after []*templating.Dict) bool {
	same := func(a, b *templating.Dict) bool {
		name := a.Value("name")
		return name != nil && templating.Equal(name, b.Value("name")) || templating.Equal(ownKeys(a), ownKeys(b))
	}
	for i, entry := range before {
		if !same(entry, after[i]) && slices.ContainsFunc(after, func(other *templating.Dict) bool { return same(entry, other) }) {
			return true
		}
	}
	return false
}

func counterpart(n *Node, before, after []*templating.Dict) *templating.Dict {
	if n.Name != nil {
		differs := func(d *templating.Dict) bool { return !templating.Equal(d.Value("name"), n.Name) }
		namesakes, candidates := slices.DeleteFunc(slices.Clone(before), differs), slices.DeleteFunc(slices.Clone(after), differs)
		if i := slices.Index(namesakes, n.entry); i >= 0 && len(candidates) == len(namesakes) {
			return candidates[i]
		}
	}
	if i := slices.Index(before, n.entry); i >= 0 && len(before) == len(after) {
		return after[i]
	}
	return nil
}

// listed gives every play, block and task of a document, in order.
func listed(v any) []*templating.Dict {
	var found []*templating.Dict
	for _, item := range List(v) {
		if entry, ok := item.(*templating.Dict); ok {
			found = append(found, entry)
			for _, key := range holders {
				found = append(found, listed(entry.Value(key))...)
			}
		}
	}
	return found
}
