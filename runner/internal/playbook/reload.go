package playbook

import (
	"errors"
	"slices"

	"playhead/templating"
)

// Reload reads a task again from its file. The task is found by its name, or else by its place among its
// neighbours, so it may have moved or been renamed, but not both.
func (l *Loader) Reload(n *Node) (*Node, error) {
	if n.entry == nil || n.Holds() {
		return nil, errors.New("this task is not written in a file")
	}
	path := n.Pos.File
	l.mu.Lock()
	before := l.files[path]
	delete(l.files, path)
	l.mu.Unlock()
	after, err := l.file(path, n, n.Pos)
	if err != nil {
		l.mu.Lock()
		l.files[path] = before
		l.mu.Unlock()
		return nil, err
	}

	entry := counterpart(n, listed(n.source), listed(after.doc))
	if entry == nil {
		return nil, errorAt(n, templating.Pos{File: path}, "the task '"+n.Title()+"' is no longer in this file").
			hint("keep its name while you add or remove tasks around it")
	}
	fresh, err := l.node(entry, n.Parent)
	if err != nil {
		return nil, err
	}
	if fresh.Kind != n.Kind {
		return nil, errorAt(n, fresh.Pos, "reload cannot turn a task into another kind of step").hint("run the playbook again")
	}
	l.Read(path, after.text, []*Node{fresh})
	return fresh, nil
}

func counterpart(n *Node, before, after []*templating.Dict) *templating.Dict {
	if n.Name != nil {
		differs := func(d *templating.Dict) bool { return !templating.Equal(first(d, "name"), n.Name) }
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
			for _, key := range []string{"pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always"} {
				found = append(found, listed(first(entry, key))...)
			}
		}
	}
	return found
}
