package git

import (
	"fmt"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/host"
)

// export writes the archive, unless the one that is there is the same.
func (g *checkout) export() error {
	if g.Archive == "" || !g.exists() {
		return nil
	}
	if g.Check && !g.Probe {
		g.Changed = true // as Ansible predicts, without a look at the archive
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
	var w host.Writing
	if g.Umask != nil && !g.SameContent(g.Archive, made) {
		w.Mode = host.ModeOf(made) // which git has made under that umask
	}
	_, err = g.ReplaceWithFile(g.Archive, made, w)
	return err
}
