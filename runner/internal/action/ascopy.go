package action

import (
	"os"
	"path/filepath"
)

// AsCopy gives a template's request as a task for Ansible's copy, whose source is the rendered file. remove removes that.
func (r *Request) AsCopy() (task *Task, remove func(), err error) {
	directory, err := os.MkdirTemp("", "playhead-")
	if err != nil {
		return nil, nil, err
	}
	remove = func() { _ = os.RemoveAll(directory) }
	rendered := r.offers[0]
	source := filepath.Join(directory, rendered.name)
	if err := os.WriteFile(source, rendered.data, 0o600); err != nil {
		remove()
		return nil, nil, err
	}
	task = new(*r.task)
	task.Module, task.Args = "copy", r.args.Clone()
	task.Args.Delete("_source")
	task.Args.Set("src", source)
	task.Args.Set("decrypt", false)
	return task, remove, nil
}
