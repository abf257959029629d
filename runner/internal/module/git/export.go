package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/host"
)

// export writes the archive, unless the one that is there is the same.
func (g *checkout) export() error {
	if g.Archive == "" || !g.exists() {
		return nil
	}
	format := map[string]string{".zip": "zip", ".tar": "tar", ".tgz": "tgz", ".gz": "tar.gz"}[filepath.Ext(g.Archive)]
	if format == "" {
		return fmt.Errorf("archive %s must end in .zip, .tar, .tar.gz or .tgz", g.Archive)
	}
	dir, err := g.TempDir()
	if err != nil {
		return err
	}
	made := filepath.Join(dir, "archive")
	if _, err := g.git("archive", "--format="+format, "--prefix="+strings.TrimSpace(g.ArchivePrefix), "--output="+made, g.Version); err != nil {
		return err
	}
	wanted, err := g.Checksum(made, "sha1")
	if present, _ := g.Checksum(g.Archive, "sha1"); err != nil || present == wanted {
		return err
	}
	f, err := os.Open(made)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = g.Replace(g.Archive, f, host.Writing{})
	return err
}
