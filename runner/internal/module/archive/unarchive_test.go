package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

// entry is a file, or a link if its content starts with an arrow.
type entry struct{ name, content string }

var stamp = time.Unix(1600000000, 0)

func zipOf(t *testing.T, entries ...entry) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Modified: stamp}
		content, isLink := strings.CutPrefix(e.content, "-> ")
		header.SetMode(0o640)
		if isLink {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		f, err := w.CreateHeader(header)
		must(t, err)
		_, err = f.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func tarOf(t *testing.T, entries ...entry) string {
	if version, _ := exec.Command("tar", "--version").Output(); !bytes.Contains(version, []byte("GNU tar")) {
		t.Skip("GNU tar is not installed")
	}
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: 0o640, ModTime: stamp, Size: int64(len(e.content)), Uid: os.Getuid(), Gid: os.Getgid()}
		if target, isLink := strings.CutPrefix(e.content, "-> "); isLink {
			header.Typeflag, header.Linkname, header.Size, e.content = tar.TypeSymlink, target, 0, ""
		}
		must(t, w.WriteHeader(header))
		_, err := w.Write([]byte(e.content))
		must(t, err)
	}
	must(t, w.Close())
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestZip(t *testing.T) {
	m := moduletest.New(t)
	m.Offer("a.zip", zipOf(t, entry{"site/index", "one"}, entry{"site/link", "-> index"}, entry{"site/skip.sh", ""}))
	task := args{"src": "a.zip", "dest": m.Write("/out/", ""), "exclude": "*.sh", "list_files": true}
	m.Converges(unarchive, task).Want("files", "['site/index', 'site/link']")
	m.WantMode("/out/site/index", "0640")
	must(t, os.Chtimes(m.Write("/out/site/index", "two"), stamp, stamp))
	m.Converges(unarchive, task.With(args{"mode": "u=rwX,go="}))
	m.WantFile("/out/site/link", "one")
	m.Run(unarchive, task.With(args{"creates": m.Path("/out/site")})).Skipped()
	m.StandIn("unzip", "")
	m.Run(unarchive, task.With(args{"extra_opts": "-P,secret"})).Changed().Want("extract_results.cmd.3", "secret")
}

func TestNewerFileThatIsKeptGetsNoAttributes(t *testing.T) {
	m := moduletest.New(t)
	m.Offer("a.zip", zipOf(t, entry{"kept", "old"}, entry{"added", ""}))
	m.Write("/out/kept", "new")
	m.Run(unarchive, args{"src": "a.zip", "dest": m.Path("/out"), "keep_newer": true, "mode": "0600", "list_files": true}).Changed().Want("files", "['added']")
	m.WantMode("/out/kept", "0644")
	m.WantMode("/out/added", "0600")
}

func TestTar(t *testing.T) {
	m := moduletest.New(t)
	src := m.Write("/a.tar", tarOf(t, entry{"site/a \"b\" é?", "one"}))
	m.Allow("tar")
	task := args{"src": src, "remote_src": true, "dest": m.Write("/out/", ""), "extra_opts": "--strip-components=1", "mode": "0600"}
	m.Check(unarchive, task).Skipped()
	m.Run(unarchive, task).Changed()
	m.Run(unarchive, task).OK()
	m.WantMode("/out/a \"b\" é?", "0600")
	m.Run(unarchive, task.With(args{"include": "--to-command=false"})).Failed("Not found in archive")
}

func TestEntriesStayInsideDest(t *testing.T) {
	for kind, pack := range map[string]func(*testing.T, ...entry) string{"zip": zipOf, "tar": tarOf} {
		for name, entries := range map[string][]entry{
			"by dots":                 {{"../outside/file", "new"}},
			"through its own link":    {{"own", "-> ../outside"}, {"own/file", "new"}},
			"through an earlier link": {{"earlier/file", "new"}},
		} {
			t.Run(kind+" "+name, func(t *testing.T) {
				m := moduletest.New(t)
				m.Offer("a", pack(t, entries...))
				m.Allow("tar")
				m.Write("/outside/file", "old")
				must(t, os.Symlink("../outside", m.Write("/out/", "")+"earlier"))
				m.Run(unarchive, args{"src": "a", "dest": m.Path("/out"), "mode": "0777"}).Want("failed", true)
				m.WantFile("/outside/file", "old")
				m.WantMode("/outside/file", "0644")
			})
		}
	}
}

func TestZipFromWindowsUnpacksIntoDirectories(t *testing.T) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	f, err := w.CreateHeader(&zip.FileHeader{Name: `site\css\main.css`, Modified: stamp})
	must(t, err)
	_, err = f.Write([]byte("x"))
	must(t, err)
	must(t, w.Close())
	m := moduletest.New(t)
	m.Run(unarchive, args{"src": m.Write("/site.zip", out.String()), "dest": m.Write("/www/", ""), "remote_src": true}).Changed()
	m.WantFile("/www/site/css/main.css", "x")
}
