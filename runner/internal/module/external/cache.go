package external

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"playhead/runner/internal/module/host"
)

// unusedLife is how long a bundle that nothing uses stays on a host.
const unusedLife = 30 * 24 * time.Hour

// cacheDirectory returns ~/.playhead/modules, or "" if it cannot be made or another account could change what is in it.
func cacheDirectory() string {
	directory, err := filepath.EvalSymlinks(os.Getenv("HOME"))
	if err != nil || !filepath.IsAbs(directory) {
		return ""
	}
	for above := directory; above != "/"; {
		above = filepath.Dir(above)
		if owner, mode := inspect(above); owner != 0 && owner != os.Geteuid() || mode&0o022 != 0 && mode&fs.ModeSticky == 0 {
			return ""
		}
	}
	if owner, mode := inspect(directory); owner != os.Geteuid() || mode&0o022 != 0 {
		return ""
	}
	for _, name := range []string{".playhead", "modules"} {
		directory = filepath.Join(directory, name)
		_ = os.Mkdir(directory, 0o700) // what is there afterwards is what counts
		if owner, mode := inspect(directory); owner != os.Geteuid() || mode&0o077 != 0 {
			return ""
		}
	}
	return directory
}

// inspect gives -1 as the owner of anything but a directory.
func inspect(path string) (owner int, mode fs.FileMode) {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return -1, 0
	}
	return int(info.Sys().(*syscall.Stat_t).Uid), info.Mode()
}

// installing lets many hosts that delegate here fetch a bundle once.
var installing sync.Map // the bundle's hash → *sync.Mutex

// install returns the directory that holds the bundle unpacked, where Python can keep its compiled files.
func install(c *host.Call, cache, scratch, sum string) (string, error) {
	lock, _ := installing.LoadOrStore(sum, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	directory, now := filepath.Join(cache, filepath.Base(sum)), time.Now()
	if os.Chtimes(directory, now, now) == nil {
		return directory, nil
	}
	archive, err := fetch(c, sum)
	if err != nil {
		return "", err
	}
	part := filepath.Join(scratch, "part")
	if err := unpack(archive, part); err != nil {
		return "", err
	}
	if err := os.Rename(part, directory); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > unusedLife {
			os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
	return directory, nil
}

// baseFor gives the first bundle that came from a release of Ansible, so that module_utils is compiled once and not for each.
func baseFor(cache, bundle, release string) string {
	link, now := filepath.Join(cache, "base-"+filepath.Base(release)), time.Now()
	if target, err := os.Readlink(link); err == nil && os.Chtimes(link, now, now) == nil {
		return filepath.Join(cache, target)
	}
	_ = os.Remove(link) // it may lead to a bundle that is gone
	_ = os.Symlink(filepath.Base(bundle), link)
	return bundle
}

func fetch(c *host.Call, sum string) (*zip.Reader, error) {
	data, err := host.ReadAndClose(c.Offered(0))
	if err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(data)) != sum {
		return nil, errors.New("it arrived with another hash than its name")
	}
	return zip.NewReader(bytes.NewReader(data), int64(len(data)))
}

func unpack(archive *zip.Reader, directory string) error {
	// No sibling call may fork while a binary module is open for writing, or it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.CopyFS(directory, archive)
}
