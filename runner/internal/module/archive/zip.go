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

	"playhead/runner/internal/module/host"
	"playhead/runner/lib/fnmatch"
)

type zipFile struct {
	*zip.ReadCloser
	c      *host.Call
	o      *Options
	chosen []*zip.File
}

// openZip returns nil for an archive of another kind.
func openZip(c *host.Call, o *Options, file, start string) (*zipFile, error) {
	if !strings.HasPrefix(start, "PK") {
		return nil, nil
	}
	for _, option := range o.Extra {
		if !slices.Contains([]string{"-j", "-o", "-q", "-qq", ""}, option) {
			return nil, fmt.Errorf("extra_opts: %q is not supported for a zip file; only -j, -o and -q are", option)
		}
	}
	r, err := zip.OpenReader(file)
	if r == nil {
		return nil, fmt.Errorf("%s: %w", o.Src, err)
	}
	c.Set("handler", "ZipArchive")
	z := &zipFile{ReadCloser: r, c: c, o: o}
	flat := slices.Contains(o.Extra, "-j")
	for _, f := range r.File {
		matches := func(pattern string) bool { return fnmatch.Match(pattern, f.Name) }
		if len(o.Include) > 0 && !slices.ContainsFunc(o.Include, matches) || slices.ContainsFunc(o.Exclude, matches) || flat && f.Mode().IsDir() {
			continue
		}
		f.Name = strings.TrimLeft(f.Name, "/")
		if flat {
			f.Name = path.Base(f.Name)
		}
		z.chosen = append(z.chosen, f)
	}
	if len(o.Include) > 0 && len(z.chosen) == 0 {
		return nil, errors.Join(fmt.Errorf("no entry of %s matches include", o.Src), r.Close())
	}
	return z, nil
}

func (z *zipFile) names() (names []string) {
	for _, f := range z.chosen {
		names = append(names, f.Name)
	}
	return names
}

func (z *zipFile) unpack() error {
	// The root keeps every write inside dest, whatever links earlier entries made.
	root, err := os.OpenRoot(z.o.Dest)
	if err != nil {
		return err
	}
	defer root.Close()
	differing := slices.DeleteFunc(slices.Clone(z.chosen), z.matches)
	if len(differing) == 0 {
		return nil
	}
	var listing []string
	for _, f := range differing {
		listing = append(listing, "unpack "+f.Name)
	}
	z.c.AddDiff(host.Diff{Prepared: host.JoinLines(listing)})
	z.c.Changed = true
	if z.c.Check {
		return nil
	}
	z.c.Set("extract_results", host.Fields{"cmd": []string{}, "rc": 0, "out": host.JoinLines(listing), "err": ""})
	for _, f := range differing {
		if err := z.write(root, f); err != nil {
			return fmt.Errorf("unpacking %s: %w", f.Name, err)
		}
	}
	// A folder gets its mode last, since that may forbid writing in it.
	for _, f := range slices.Backward(differing) {
		if f.Mode().IsDir() {
			if err := errors.Join(root.Chmod(f.Name, modeOf(f)), root.Chtimes(f.Name, timeOf(f), timeOf(f))); err != nil {
				return err
			}
		}
	}
	return nil
}

func modeOf(f *zip.File) fs.FileMode {
	const madeOnUnix = 3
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

// matches reports whether an entry needs no unpacking.
func (z *zipFile) matches(f *zip.File) bool {
	target := filepath.Join(z.o.Dest, f.Name)
	info, err := os.Lstat(target)
	switch {
	case err != nil:
		return false
	case f.Mode().IsDir():
		return host.IsDir(target)
	case f.Mode()&fs.ModeSymlink != 0:
		link, _ := os.Readlink(target)
		return crc32.ChecksumIEEE([]byte(link)) == f.CRC32
	case z.o.KeepNewer && info.ModTime().After(timeOf(f)):
		return true
	case uint64(info.Size()) != f.UncompressedSize64, info.ModTime().Sub(timeOf(f)).Abs() > 2*time.Second, z.o.Mode == nil && info.Mode() != modeOf(f):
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

func (z *zipFile) write(root *os.Root, f *zip.File) error {
	if f.Mode().IsDir() {
		return root.MkdirAll(path.Clean(f.Name), 0o777)
	}
	if err := root.MkdirAll(path.Dir(f.Name), 0o777); err != nil {
		return err
	}
	if f.Flags&1 != 0 {
		return errors.New("it is encrypted, which is not supported")
	}
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	staged := fmt.Sprintf("%s/.playhead-%d", path.Dir(f.Name), time.Now().UnixNano())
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
	return root.Rename(staged, f.Name)
}

func (z *zipFile) writeFile(root *os.Root, name string, f *zip.File, content io.Reader) error {
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = z.c.Copy(out, content)
	return errors.Join(err, out.Chmod(modeOf(f)), out.Close(), root.Chtimes(name, timeOf(f), timeOf(f)))
}
