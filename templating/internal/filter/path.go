package filter

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"playhead/runner/lib/expandvars"
	"playhead/runner/lib/tilde"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// partOfPath is python.OnText for a filter that gives a part of its input, which stays markup or bytes if it was.
func partOfPath(cut func(path string) string) *python.Builtin {
	return def("", func(c *call) any { return python.SameKind(c.Self, cut(c.SelfText())) })
}

func pathFilters() table {
	return table{
		"basename":   partOfPath(func(p string) string { _, name := splitPath(p, "/"); return name }),
		"dirname":    partOfPath(func(p string) string { directory, _ := splitPath(p, "/"); return directory }),
		"splitext":   python.OnText(splitExtension),
		"normpath":   python.OnText(normalPath),
		"realpath":   python.OnText(realPath),
		"expanduser": python.OnText(tilde.Expand),
		"expandvars": python.OnText(func(p string) string { return expandvars.Expand(p, os.LookupEnv) }),
		"fileglob":   python.OnText(python.GlobFiles),
		"relpath": def("start?", func(c *call) any {
			if c.SelfText() == "" {
				c.Fail("the path is empty")
			}
			return value.Must(filepath.Rel(value.Must(filepath.Abs(c.Text("start", "."))), value.Must(filepath.Abs(c.SelfText()))))
		}),
		"path_join":  def("", joinPath),
		"commonpath": def("", commonPath),
		"win_splitdrive": python.OnText(func(p string) value.Tuple {
			drive, rest := splitDrive(p)
			return value.Tuple{drive, rest}
		}),
		"win_basename": partOfPath(func(p string) string {
			_, rest := splitDrive(p)
			_, name := splitPath(rest, `\/`)
			return name
		}),
		"win_dirname": partOfPath(func(p string) string {
			drive, rest := splitDrive(p)
			directory, _ := splitPath(rest, `\/`)
			return drive + directory
		}),
	}
}

func pathTests() table {
	is := func(followsLinks bool, mask, kind fs.FileMode) *python.Builtin {
		return def("", func(c *call) any {
			stat := os.Stat
			if !followsLinks {
				stat = os.Lstat
			} else if _, isInteger := value.AsBig(c.Self); isInteger {
				return isOpenFile(c, mask, kind)
			}
			info, err := stat(c.SelfText())
			return err == nil && info.Mode()&mask == kind
		})
	}
	return withAliases(table{
		"abs":         python.OnText(filepath.IsAbs),
		"exists":      is(true, 0, 0),
		"link_exists": is(false, 0, 0),
		"file":        is(true, fs.ModeType, 0),
		"directory":   is(true, fs.ModeType, fs.ModeDir),
		"link":        is(false, fs.ModeType, fs.ModeSymlink),
		"mount":       python.OnText(isMount),
		"same_file": def("f2", func(c *call) any {
			return os.SameFile(value.Must(os.Stat(c.SelfText())), value.Must(os.Stat(c.NeedText("f2"))))
		}),
	}, "abs is_abs", "file is_file", "directory is_dir", "link is_link", "mount is_mount", "same_file is_same_file")
}

// lastOpenFile is more than the files that a worker of Ansible has open, at two for each fork.
const lastOpenFile = 250

// isOpenFile answers for a number, which Python takes for one of its own open files. The three standard streams are
// neither regular files nor directories, and no directory is among the rest.
func isOpenFile(c *call, mask, kind fs.FileMode) bool {
	number, _ := value.AsFloat(c.Self)
	switch {
	case number > math.MaxInt32 || number < math.MinInt32:
		c.Fail("the input must be text, not a large number")
	case number > 2 && number <= lastOpenFile && kind != fs.ModeDir:
		value.FailLimit("%s is not supported on the number %v, which Ansible takes for one of its own open files: add | string", c.Name, c.Self)
	}
	return mask == 0 && number >= 0 && number <= 2
}

func isMount(path string) bool {
	var self, parent syscall.Stat_t
	return syscall.Lstat(path, &self) == nil && self.Mode&syscall.S_IFMT != syscall.S_IFLNK &&
		syscall.Lstat(path+"/..", &parent) == nil && (self.Dev != parent.Dev || self.Ino == parent.Ino)
}

func splitPath(path, separators string) (directory, name string) {
	cut := strings.LastIndexAny(path, separators) + 1
	if directory = strings.TrimRight(path[:cut], separators); directory == "" {
		directory = path[:cut]
	}
	return directory, path[cut:]
}

func splitExtension(path string) value.Tuple {
	_, name := splitPath(path, "/")
	extension := filepath.Ext(strings.TrimLeft(name, "."))
	return value.Tuple{strings.TrimSuffix(path, extension), extension}
}

// normalPath keeps exactly two leading slashes, to which POSIX allows a meaning.
func normalPath(path string) string {
	if strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///") {
		return "/" + filepath.Clean(path)
	}
	return filepath.Clean(path)
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	resolved := "/"
	for part := range strings.SplitSeq(python.JoinPath(value.Must(os.Getwd()), path), "/") {
		resolved = filepath.Join(resolved, part)
		if target, err := filepath.EvalSymlinks(resolved); err == nil {
			resolved = target
		}
	}
	return resolved
}

func joinPath(c *call) any {
	parts, ok := value.AsSequence(c.Self)
	if !ok {
		return c.SelfText()
	}
	if len(parts) == 0 {
		c.Fail("the list is empty")
	}
	path := ""
	for _, part := range parts {
		path = python.JoinPath(path, c.AsText("part of a path", part))
		value.CheckText(len(path))
	}
	return path
}

func commonPath(c *call) any {
	paths := c.AsList("input", c.Self)
	if len(paths) == 0 {
		c.Fail("the list is empty")
	}
	var common []string
	absolute := filepath.IsAbs(c.AsText("path", paths[0]))
	for i, item := range paths {
		path := c.AsText("path", item)
		if filepath.IsAbs(path) != absolute {
			c.Fail("it cannot mix absolute and relative paths")
		}
		parts := slices.DeleteFunc(strings.Split(path, "/"), func(part string) bool { return part == "" || part == "." })
		shared := 0
		for shared < len(parts) && (i == 0 || shared < len(common) && common[shared] == parts[shared]) {
			shared++
		}
		common = parts[:shared]
	}
	if absolute {
		return "/" + strings.Join(common, "/")
	}
	return strings.Join(common, "/")
}

// splitDrive cuts off a Windows drive letter, or a \\server\share.
func splitDrive(path string) (drive, rest string) {
	size := 0
	if share, ok := strings.CutPrefix(strings.ReplaceAll(path, "/", `\`), `\\`); ok {
		size = len(path)
		if parts := strings.SplitN(share, `\`, 3); len(parts) == 3 {
			size -= len(parts[2]) + 1
		}
	} else if len(path) > 1 && path[1] == ':' {
		size = 2
	}
	return path[:size], path[size:]
}
