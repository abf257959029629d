// Package cases is for tests. It reads the recorded cases of testdata/cases, which lab/parity describes, and
// plays those that need no root on SSH hosts inside the test's process.
package cases

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"playhead/runner/lib/shlex"

	"github.com/rogpeppe/go-internal/txtar"
)

// Case is a small project, with what Ansible did on it.
type Case struct {
	Name    string // such as "delegation/omit-means-no-delegate"
	archive *txtar.Archive
}

// All returns the cases that can be played here: those without hosts, and those whose header has
// "# loopback: yes". That line promises that a case writes only under /tmp, which Start moves.
// One with "# needs: ansible" is left out where that is not installed.
func All(t testing.TB) []Case {
	t.Helper()
	_, noAnsible := exec.LookPath("ansible-config")
	return slices.DeleteFunc(Every(t), func(c Case) bool {
		return c.Option("needs", "") != nil && noAnsible != nil || len(c.Hosts()) > 0 && c.Option("loopback", "") == nil
	})
}

// Every returns all the recorded cases. Those that are not among All may be laid out, but must not be run.
func Every(t testing.TB) []Case {
	t.Helper()
	root := filepath.Join(moduleRoot(t), "testdata", "cases")
	paths, _ := fs.Glob(os.DirFS(root), "*/*.txtar") // the pattern is well formed
	var all []Case
	for _, path := range paths {
		archive, err := txtar.ParseFile(filepath.Join(root, path))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, Case{Name: strings.TrimSuffix(path, ".txtar"), archive: archive})
	}
	if len(all) == 0 {
		t.Fatalf("there are no cases in %s", root)
	}
	return all
}

// Parse makes a case of a text, for a test that writes its own.
func Parse(name, text string) Case { return Case{Name: name, archive: txtar.Parse([]byte(text))} }

func moduleRoot(t testing.TB) string {
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test does not run inside the project")
	return ""
}

// Option returns the words of a header line, such as "# args: -i hosts play.yml", or nil.
func (c Case) Option(name, otherwise string) []string {
	if given := regexp.MustCompile(`(?m)^# ` + name + `: (.*)$`).FindSubmatch(c.archive.Comment); given != nil {
		otherwise = string(given[1])
	}
	words, _ := shlex.Split(otherwise)
	if len(words) == 0 {
		return nil
	}
	return words
}

// Args are the arguments of playhead run.
func (c Case) Args() []string { return c.Option("args", "-i hosts play.yml") }

// Hosts names the machines that the case needs.
func (c Case) Hosts() []string {
	return slices.DeleteFunc(c.Option("hosts", "servera serverb serverc"), func(name string) bool { return name == "none" })
}

// absoluteTmp finds /tmp at the start of a path.
var absoluteTmp = regexp.MustCompile(`(^|[^\w./}])/tmp\b`)

// File returns one of the case's files, or nil. Each machine's commands start in a directory of its own, so
// a case with hosts has ./tmp in place of /tmp.
func (c Case) File(name string) []byte {
	i := slices.IndexFunc(c.archive.Files, func(f txtar.File) bool { return f.Name == name })
	switch {
	case i < 0:
		return nil
	case len(c.Hosts()) == 0:
		return c.archive.Files[i].Data
	}
	return absoluteTmp.ReplaceAll(c.archive.Files[i].Data, []byte("$1./tmp"))
}

func (c Case) extract(t testing.TB, dir string) {
	write(t, filepath.Join(dir, "hosts"), []byte(strings.Join(append(c.Hosts(), ""), "\n")))
	for _, file := range c.archive.Files {
		if file.Name != "expected" && !strings.HasPrefix(file.Name, "reference/") {
			write(t, filepath.Join(dir, file.Name), c.File(file.Name))
		}
	}
}

// write makes a file that starts with #! executable.
func write(t testing.TB, path string, data []byte) {
	t.Helper()
	mode := fs.FileMode(0o644)
	if bytes.HasPrefix(data, []byte("#!")) {
		mode = 0o755
	}
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	// A child that another test forks meanwhile would hold the file open, and running it would then fail as busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, data, mode))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
