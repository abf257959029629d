package history

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/lists"
	"playhead/runner/recording"
)

// EditedSince lists the files that a recorded run read, or would have, and that have been written or removed since.
// Their names are relative to the run's directory where they lie inside it.
func EditedSince(ctx context.Context, path string, summary recording.Summary) []string {
	reader, err := recording.Open(path)
	if err != nil {
		return nil
	}
	read := map[string]bool{}
	for e := range reader.Events(ctx, false) {
		noteFiles(read, &e)
	}
	delete(read, "")
	if summary.AdHoc { // its playbook is no file
		delete(read, summary.Playbooks[0])
	}
	inDir := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(summary.Dir, name)
	}
	edited := map[string]bool{}
	for name := range read {
		info, err := os.Stat(inDir(name))
		if err != nil || info.ModTime().After(summary.Latest) {
			edited[inDir(name)] = true
		}
	}
	// Which of these the run read is not recorded, and a new one would be read too.
	roots := append([]string{"ansible.cfg"}, summary.Inventory...)
	for _, source := range slices.Concat(summary.Playbooks, summary.Inventory) {
		roots = append(roots, filepath.Join(filepath.Dir(source), "group_vars"), filepath.Join(filepath.Dir(source), "host_vars"))
	}
	for _, root := range roots {
		_ = filepath.Walk(inDir(root), func(name string, info fs.FileInfo, err error) error { // most of them do not exist
			if err == nil && !info.IsDir() && info.ModTime().After(summary.Latest) {
				edited[name] = true
			}
			return nil
		})
	}
	return lists.Map(slices.Sorted(maps.Keys(edited)), func(name string) string { return strings.TrimPrefix(name, summary.Dir+"/") })
}

func noteFiles(read map[string]bool, e *event.Event) {
	if e.Type == event.TypeSource {
		read[e.Pos.File] = true
	}
	for _, row := range e.Rows {
		read[row.Pos.File] = true
	}
	if e.Inputs == nil {
		return
	}
	for _, file := range e.Inputs.Files {
		read[file.Path] = true
	}
	for _, variable := range e.Inputs.Reads {
		read[variable.Pos.File] = true
	}
}
