package action

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/files"
	"playhead/runner/internal/module/host"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

func fetch(ctx context.Context, t *Task, o *files.FetchOptions) (*templating.Dict, error) {
	dest, err := fetchDest(ctx, t, o)
	if err != nil {
		return nil, err
	}
	args := t.argsWithout()
	have, _ := host.Checksum(ctx, dest, "sha1")
	args.Set("_have", have)
	in := &download{dest: host.RealPath(dest)} // a link at dest may lead to a more private place
	defer in.discard()
	reply, err := t.send(ctx, request{module: "fetch", args: args, fetched: in})
	if err != nil {
		return nil, err
	}
	sent := textOf(reply, "checksum")
	if isSet(reply, "failed") || sent == "" {
		return reply, nil
	}
	result := templating.DictOf("changed", isSet(reply, "changed"), "file", textOf(reply, "file"), "dest", dest, "checksum", have)
	if isSet(reply, "changed") {
		arrived, err := in.keep(ctx, sent, o.ValidateChecksum)
		if err != nil {
			return nil, err
		}
		result = templating.Merge(result, templating.DictOf("checksum", arrived, "remote_checksum", sent, "remote_md5sum", nil))
	}
	md5sum, err := host.Checksum(ctx, dest, "md5")
	result.Set("md5sum", md5sum)
	return result, err
}

// fetchDest names the file on the controller. Whatever src and the host say, it is under dest.
func fetchDest(ctx context.Context, t *Task, o *files.FetchOptions) (string, error) {
	dest := t.localPath(o.Dest)
	switch {
	case o.Flat && strings.HasSuffix(o.Dest, "/"):
		return inside(dest, filepath.Base(o.Src))
	case o.Flat && host.IsDir(dest):
		return "", fmt.Errorf("dest %s is a directory: end it with a slash to fetch into it", dest)
	case o.Flat:
		return dest, nil
	}
	src := o.Src
	if strings.HasPrefix(src, "~") {
		reply, err := t.send(ctx, request{module: "stat", args: templating.DictOf("path", src, "get_checksum", false, "get_mime", false)})
		if err != nil {
			return "", err
		}
		if stat, ok := reply.Value("stat").(*templating.Dict); ok && isSet(stat, "path") {
			src = filepath.Clean("/" + textOf(stat, "path"))
		}
	}
	directory, err := inside(dest, t.Host)
	if err != nil {
		return "", err
	}
	return inside(directory, src)
}

func inside(directory, name string) (string, error) {
	if !filepath.IsLocal(strings.TrimLeft(name, "/")) {
		return "", fmt.Errorf("fetching %q would write outside %s", name, directory)
	}
	return filepath.Join(directory, name), nil
}

// localPath resolves a path on the controller as Ansible does: from the playbook's directory.
func (t *Task) localPath(path string) string {
	path = tilde.Expand(path)
	if search := t.Templar.SearchPath; !filepath.IsAbs(path) && len(search) > 0 {
		return filepath.Join(search[len(search)-1], path)
	}
	return path
}

// download collects a fetched file in a private directory beside dest. Nothing is made until bytes come.
type download struct {
	dest      string
	directory string
	file      *os.File
}

func (a *download) Write(p []byte) (n int, err error) {
	if a.file == nil {
		if err := os.MkdirAll(filepath.Dir(a.dest), 0o777); err != nil {
			return 0, err
		}
		if a.directory, err = os.MkdirTemp(filepath.Dir(a.dest), ".playhead-"); err != nil {
			return 0, err
		}
		if a.file, err = os.OpenFile(filepath.Join(a.directory, "fetched"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return 0, err
		}
	}
	return a.file.Write(p)
}

// keep puts the file in place, and returns its checksum.
func (a *download) keep(ctx context.Context, sent string, validate bool) (string, error) {
	if _, err := a.Write(nil); err != nil { // an empty file
		return "", err
	}
	mode := os.FileMode(0o666 &^ host.Umask)
	if old, err := os.Stat(a.dest); err == nil {
		mode = old.Mode().Perm()
	}
	if err := errors.Join(a.file.Chmod(mode), a.file.Close()); err != nil {
		return "", err
	}
	arrived, err := host.Checksum(ctx, a.file.Name(), "sha1")
	if err != nil {
		return "", err
	}
	if validate && arrived != sent {
		return "", fmt.Errorf("checksum mismatch: what arrived for %s is not what the host read", a.dest)
	}
	return arrived, os.Rename(a.file.Name(), a.dest)
}

func (a *download) discard() {
	if a.directory != "" {
		_ = a.file.Close()
		_ = os.RemoveAll(a.directory)
	}
}
