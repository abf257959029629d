package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
	"playhead/runner/lib/fnmatch"
)

type zipFile struct {
	*zip.ReadCloser
	c      *host.Call
	o      *Options
	path   string
	chosen []*zip.File

	uid, gid int // the task's owner and group, or else this account's
}

// The systems on which an entry can have been made.
const (
	madeOnDOS  = 0
	madeOnUnix = 3
)

// openZip returns nil for an archive of another kind. A zip file may start with a program that unpacks it.
func openZip(c *host.Call, o *Options, file, start string) (*zipFile, error) {
	isProgram := strings.HasPrefix(start, "#!") || strings.HasPrefix(start, "\x7fELF") || strings.HasPrefix(start, "MZ")
	hasSignature := strings.HasPrefix(start, "PK\x03\x04") || strings.HasPrefix(start, "PK\x05\x06") || strings.HasPrefix(start, "PK\x07\x08")
	if !hasSignature && !isProgram {
		return nil, nil
	}
	r, err := zip.OpenReader(file)
	if r == nil && isProgram {
		return nil, nil
	} else if r == nil {
		return nil, fmt.Errorf("%s: %w", o.Src, err)
	}
	c.Set("handler", "ZipArchive")
	z := &zipFile{ReadCloser: r, c: c, o: o, path: file}
	if z.uid, z.gid, err = c.IDs(o.Attributes); err != nil || z.uid < 0 {
		z.uid = os.Getuid()
	}
	if err != nil || z.gid < 0 {
		z.gid = os.Getgid()
	}
	flat := slices.Contains(o.Extra, "-j")
	unmatched := slices.Clone(o.Include)
	for _, f := range r.File {
		if f.CreatorVersion>>8 == madeOnDOS && !strings.Contains(f.Name, "/") {
			f.Name = strings.ReplaceAll(f.Name, `\`, "/")
		}
		matches := func(pattern string) bool { return fnmatch.Match(pattern, f.Name) }
		unmatched = slices.DeleteFunc(unmatched, matches)
		if len(o.Include) > 0 && !slices.ContainsFunc(o.Include, matches) || slices.ContainsFunc(o.Exclude, matches) || flat && f.Mode().IsDir() {
			continue
		}
		f.Name = strings.TrimLeft(f.Name, "/")
		if flat {
			f.Name = path.Base(f.Name)
		}
		z.chosen = append(z.chosen, f)
	}
	excludesAll := len(z.chosen) == 0 && len(o.Exclude) > 0
	switch {
	case c.Check:
		c.Changed = c.Changed || len(unmatched) > 0 || excludesAll
	case excludesAll:
		return nil, errors.Join(fmt.Errorf("exclude leaves no entry of %s", o.Src), r.Close())
	case len(unmatched) > 0:
		return nil, errors.Join(fmt.Errorf("no entry of %s matches %q in include", o.Src, unmatched[0]), r.Close())
	}
	return z, nil
}

// names leaves out what keep_newer protects, as Ansible does unless include names it.
func (z *zipFile) names() (names []string) {
	for _, f := range z.chosen {
		if len(z.o.Include) > 0 || !z.isOlder(f) {
			names = append(names, f.Name)
		}
	}
	return names
}

// unpack writes every entry if any differs, as unzip does, but for those that keep_newer protects.
func (z *zipFile) unpack() error {
	entries := slices.DeleteFunc(slices.Clone(z.chosen), z.isOlder)
	var listing []string
	for _, f := range entries {
		if !z.matches(f) {
			listing = append(listing, "unpack "+f.Name)
		}
	}
	if len(listing) == 0 {
		return nil
	}
	z.c.AddDiff(host.Diff{Prepared: host.JoinLines(listing)})
	z.c.Changed = true
	if z.c.Check {
		return nil
	}
	if z.needsUnzip() {
		return z.o.changeEntries(z.c, z.names(), z.runUnzip)
	}
	z.c.Set("extract_results", host.Fields{"cmd": []string{}, "rc": 0, "out": host.JoinLines(listing), "err": ""})
	return z.o.changeEntries(z.c, z.names(), func() error { return z.writeAll(entries) })
}

// needsUnzip reports whether the task asks for something that Go's reader lacks.
func (z *zipFile) needsUnzip() bool {
	for _, option := range z.o.Extra {
		if !slices.Contains([]string{"-j", "-o", "-q", "-qq", ""}, option) {
			return true
		}
	}
	return slices.ContainsFunc(z.chosen, func(f *zip.File) bool {
		encrypted := f.Flags&1 != 0
		return encrypted || f.Method != zip.Store && f.Method != zip.Deflate
	})
}

func (z *zipFile) runUnzip() error {
	if err := host.Operands("the pattern", slices.Concat(z.o.Include, z.o.Exclude)...); err != nil {
		return err
	}
	excluded := slices.Clone(z.o.Exclude)
	for _, f := range z.chosen {
		if z.isOlder(f) {
			excluded = append(excluded, fnmatch.Escape(f.Name))
		}
	}
	args := slices.Concat(host.Args{"unzip", "-o"}, z.o.Extra, host.Args{z.path}, z.o.Include)
	args.If(len(excluded) > 0, append([]string{"-x"}, excluded...)...)
	args = append(args, "-d", z.o.Dest)
	out, err := z.c.Must(host.Command{Args: args})
	z.c.Set("extract_results", host.Fields{"cmd": args, "rc": out.Status, "out": out.Stdout, "err": out.Stderr})
	return err
}

func (z *zipFile) writeAll(entries []*zip.File) error {
	// The root keeps every write inside dest, whatever links earlier entries made.
	root, err := os.OpenRoot(z.o.Dest)
	if err != nil {
		return err
	}
	defer root.Close()
	var made []*zip.File
	for _, f := range entries {
		if f.Mode().IsDir() && !host.Exists(filepath.Join(z.o.Dest, f.Name)) {
			made = append(made, f)
		}
		if err := z.write(root, f); err != nil {
			return fmt.Errorf("unpacking %s: %w", f.Name, err)
		}
	}
	// A new directory gets its mode last, since that may forbid writing in it. One that was there keeps its own.
	for _, f := range slices.Backward(made) {
		name := z.resolve(f.Name)
		info, err := root.Stat(name)
		if err != nil {
			return err
		}
		mode := modeOf(f) | info.Mode()&fs.ModeSetgid
		if err := errors.Join(root.Chmod(name, mode), root.Chtimes(name, timeOf(f), timeOf(f))); err != nil {
			return err
		}
	}
	return nil
}

// resolve follows the links in a directory's name, since a root refuses an absolute link even if it stays inside.
func (z *zipFile) resolve(directory string) string {
	inside, err := filepath.Rel(z.o.Dest, host.RealPath(filepath.Join(z.o.Dest, directory)))
	if err != nil {
		return directory
	}
	return inside
}

func modeOf(f *zip.File) fs.FileMode {
	switch {
	case f.CreatorVersion>>8 == madeOnUnix && f.Mode().Perm() != 0:
		return f.Mode().Perm()
	case f.Mode().IsDir():
		return fs.FileMode(0o777 &^ host.Umask)
	}
	return fs.FileMode(0o666 &^ host.Umask)
}

// timeOf reads a time that names no zone as local, as unzip does.
func timeOf(f *zip.File) time.Time {
	t := f.Modified
	if t.Location() == time.UTC {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
	}
	return t
}

// isOlder reports whether keep_newer protects the file that is in an entry's place.
func (z *zipFile) isOlder(f *zip.File) bool {
	if !z.o.KeepNewer || !f.Mode().IsRegular() {
		return false
	}
	info, err := os.Lstat(filepath.Join(z.o.Dest, f.Name))
	return err == nil && info.Mode().IsRegular() && info.ModTime().After(timeOf(f))
}

// matches reports whether an entry needs no unpacking.
func (z *zipFile) matches(f *zip.File) bool {
	target := host.Join(z.o.Dest, f.Name)
	info, err := os.Lstat(target)
	switch {
	case err != nil, info.Mode().Type() != f.Mode().Type(), !z.hasAttributes(f, target):
		return false
	case !info.Mode().IsRegular():
		link, _ := os.Readlink(target)
		return info.IsDir() || crc32.ChecksumIEEE([]byte(link)) == f.CRC32
	case uint64(info.Size()) != f.UncompressedSize64, info.ModTime().Sub(timeOf(f)).Abs() > 2*time.Second:
		return false
	}
	present, err := host.OpenRegular(target)
	if err != nil {
		return false
	}
	defer present.Close()
	sum := crc32.NewIEEE()
	_, err = z.c.Copy(sum, present)
	return err == nil && sum.Sum32() == f.CRC32
}

// hasAttributes compares a path's mode and owners with the task's, or else with those that unpacking gives.
func (z *zipFile) hasAttributes(f *zip.File, path string) bool {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil || int(st.Uid) != z.uid || int(st.Gid) != z.gid {
		return false
	}
	if f.Mode()&fs.ModeSymlink != 0 {
		return true
	}
	mode := uint32(modeOf(f))
	if z.o.HasMode() {
		mode, _ = host.ResolveMode(z.o.Mode, host.Permissions(&st), f.Mode().IsDir())
	}
	return mode == host.Permissions(&st)
}

func (z *zipFile) write(root *os.Root, f *zip.File) error {
	if f.Mode().IsDir() {
		return root.MkdirAll(z.resolve(f.Name), 0o777)
	}
	parent := z.resolve(path.Dir(f.Name))
	if err := root.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	staged := fmt.Sprintf("%s/.playhead-%d", parent, time.Now().UnixNano())
	defer func() { _ = root.Remove(staged) }()
	if f.Mode()&fs.ModeSymlink != 0 {
		var target []byte
		if target, err = io.ReadAll(io.LimitReader(content, 4096)); err == nil {
			err = root.Symlink(string(target), staged)
		}
	} else {
		err = z.writeFile(root, staged, f, content)
	}
	if err != nil {
		return err
	}
	return root.Rename(staged, path.Join(parent, path.Base(f.Name)))
}

func (z *zipFile) writeFile(root *os.Root, name string, f *zip.File, content io.Reader) error {
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = z.c.Copy(out, content)
	return errors.Join(err, out.Chmod(modeOf(f)), out.Close(), root.Chtimes(name, timeOf(f), timeOf(f)))
}
