package action

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/files"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/templating"
)

func copyFiles(t *Task, o *files.CopyOptions) (request, error) {
	switch {
	case o.Src != "" && o.Content != nil:
		return request{}, errors.New("src and content are mutually exclusive")
	case o.Content != nil:
		args := t.argsWithout("content")
		if o.Mode == "preserve" {
			args.Set("mode", "0600") // that of the temporary file in which Ansible holds content
		}
		content := offerData("", contentOf(t, o))
		content.private = true
		return request{module: "copy", args: args, offers: []offer{content}}, nil
	case o.Src == "" || o.RemoteSrc:
		return asWritten(t)
	}
	path, err := t.Templar.FindFile("files", o.Src)
	if err != nil {
		return request{}, fmt.Errorf("%w; if it is on the host, set remote_src: true", err)
	}
	if host.IsDir(path) {
		return copyTree(t, o, filepath.Clean(path))
	}
	if strings.HasSuffix(o.Src, "/") {
		return request{}, fmt.Errorf("could not find the directory %s: it is a file", o.Src)
	}
	if path == os.DevNull {
		return t.place(t.argsWithout(), path, offerData(filepath.Base(path), nil))
	}
	file, err := t.offerFile(path, o.Decrypt)
	if err != nil {
		return request{}, err
	}
	return t.place(t.argsWithout(), path, file)
}

func contentOf(t *Task, o *files.CopyOptions) []byte {
	switch o.Content.(type) {
	case []any, spec.Dict:
		return []byte(spec.Dumps(o.Content))
	}
	return []byte(templating.Str(t.Args.Value("content"))) // JSON would spoil bytes that are not UTF-8
}

// place has the host's half of copy write one file, which was made from source.
func (t *Task) place(args *templating.Dict, source string, file offer) (request, error) {
	args.Set("_source", source)
	if textOf(args, "mode") == "preserve" {
		args.Set("mode", host.ModeOf(source))
	}
	return request{module: "copy", args: args, offers: []offer{file}}, nil
}

// tree lists a directory of the controller's for copy.
type tree struct {
	task    *Task
	options *files.CopyOptions
	entries []any
	offers  []offer
}

func copyTree(t *Task, o *files.CopyOptions, directory string) (request, error) {
	tr := &tree{task: t, options: o, entries: []any{}}
	under := ""
	if !strings.HasSuffix(o.Src, "/") && !strings.HasSuffix(o.Src, "/.") {
		under = filepath.Base(directory)
	}
	if err := tr.walk(directory, under, nil); err != nil {
		return request{}, err
	}
	args := t.argsWithout()
	if under == "" {
		directory += "/"
	}
	args.Set("_source", directory)
	args.Set("_tree", tr.entries)
	return request{module: "copy", args: args, offers: tr.offers}, nil
}

func (tr *tree) add(path, kind string, more ...any) {
	tr.entries = append(tr.entries, templating.DictOf(append(more, "path", path, "kind", kind)...))
}

// walk keeps a link as a link if it leads nowhere, or back to one of the directories above.
func (tr *tree) walk(directory, under string, above []string) error {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return err
	}
	above = append(above, host.RealPath(directory))
	follow := tr.options.LocalFollow == nil || *tr.options.LocalFollow
	for _, entry := range entries {
		source, dest := filepath.Join(directory, entry.Name()), filepath.Join(under, entry.Name())
		switch {
		case entry.Type()&fs.ModeSymlink != 0 && (!follow || !host.Exists(source) || slices.Contains(above, host.RealPath(source))):
			var target string
			target, err = os.Readlink(source)
			tr.add(dest, "link", "target", target)
		case host.IsDir(source):
			tr.add(dest, "directory")
			err = tr.walk(source, dest, above)
		default:
			var file offer
			file, err = tr.task.offerFile(source, tr.options.Decrypt)
			tr.add(dest, "file", "file", len(tr.offers), "mode", host.ModeOf(source))
			tr.offers = append(tr.offers, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func assemble(t *Task, o *files.AssembleOptions) (request, error) {
	if o.RemoteSrc {
		return asWritten(t)
	}
	directory, err := t.Templar.FindFile("files", o.Src)
	if err != nil {
		return request{}, err
	}
	joined, err := o.Join(directory, func(path string) ([]byte, error) { return t.readFile(path, o.Decrypt) })
	if err != nil {
		return request{}, err
	}
	args := t.argsWithout("remote_src", "delimiter", "regexp", "ignore_hidden", "decrypt")
	args.Set("_assembled", true)
	return t.place(args, directory, offerData(filepath.Base(directory), joined))
}
