// Package moduletest runs modules in tests, on a pretend machine: a directory that stands in for the
// system's own files, and scripts that stand in for its tools.
//
//	m := moduletest.New(t)
//	m.Write("/etc/group", "root:x:0:\n")
//	m.StandIn("groupadd", `echo "$1:x:1000:" >> "$ROOT/etc/group"`)
//	m.Converges(group, moduletest.Args{"name": "shop"})
//	m.WantCalls("groupadd shop")
//
// PATH holds only the stand-ins and what Allow adds, so a test cannot reach a real account or
// package tool by mistake.
package moduletest

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
	"playhead/runner/lib/shlex"
)

// Args are a task's arguments.
type Args map[string]any

// With returns the arguments and more.
func (a Args) With(more Args) Args {
	merged := maps.Clone(a)
	maps.Copy(merged, more)
	return merged
}

// Machine is the pretend machine.
type Machine struct {
	Root    string            // what Call.System puts before a path; $ROOT in a stand-in
	Env     map[string]string // the task's environment
	Context context.Context

	t       testing.TB
	tools   string
	files   []wire.File
	content [][]byte

	mu      sync.Mutex
	live    strings.Builder
	opened  int
	fetched bytes.Buffer
}

// New makes an empty machine.
func New(t testing.TB) *Machine {
	m := &Machine{Root: host.RealPath(t.TempDir()), tools: t.TempDir(), t: t, Context: t.Context()}
	m.Env = map[string]string{"PATH": m.tools, "ROOT": m.Root, "HOME": m.Path("/home"), "TMPDIR": t.TempDir()}
	return m
}

// Path returns where a file of the machine really is.
func (m *Machine) Path(name string) string {
	if strings.HasSuffix(name, "/") {
		return filepath.Join(m.Root, name) + "/"
	}
	return filepath.Join(m.Root, name)
}

func (m *Machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// Write makes a file and its directories, or only the directories if name ends in a slash. It returns the real path.
func (m *Machine) Write(name, content string) string {
	m.t.Helper()
	path := m.Path(name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o755))
	if !strings.HasSuffix(name, "/") {
		m.must(os.WriteFile(path, []byte(content), 0o644))
		m.must(os.Chmod(path, 0o644))
	}
	return path
}

// Read returns a file's content.
func (m *Machine) Read(name string) string {
	m.t.Helper()
	data, err := os.ReadFile(m.Path(name))
	m.must(err)
	return string(data)
}

// WantFile checks a file's content.
func (m *Machine) WantFile(name, want string) {
	m.t.Helper()
	if got := m.Read(name); got != want {
		m.t.Errorf("%s holds\n%q, want\n%q", name, got, want)
	}
}

// WantMode checks a file's permissions, such as "0640".
func (m *Machine) WantMode(name, want string) {
	m.t.Helper()
	info, err := os.Stat(m.Path(name))
	m.must(err)
	if got := host.OctalMode(uint32(info.Mode().Perm())); got != want {
		m.t.Errorf("%s has mode %s, want %s", name, got, want)
	}
}

// StandIn puts a shell script on PATH in place of a tool. The script has the usual commands.
func (m *Machine) StandIn(tool, script string) {
	m.t.Helper()
	text := fmt.Sprintf("#!/bin/sh\nPATH=%s\nprintf '%%s\\n' \"%s${*:+ $*}\" >> %s\n%s\n",
		shlex.Quote(os.Getenv("PATH")), tool, shlex.Quote(m.tools+"/.calls"), script)
	m.must(os.WriteFile(filepath.Join(m.tools, tool), []byte(text), 0o755))
}

// Allow puts real tools on PATH, and skips the test if one is missing.
func (m *Machine) Allow(tools ...string) {
	m.t.Helper()
	for _, tool := range tools {
		path, err := exec.LookPath(tool)
		if err != nil {
			m.t.Skipf("%s is not installed", tool)
		}
		m.must(os.Symlink(path, filepath.Join(m.tools, tool)))
	}
}

// Calls returns the command lines of the stand-ins that ran since it was last called.
func (m *Machine) Calls() []string {
	data, _ := os.ReadFile(m.tools + "/.calls")
	_ = os.Remove(m.tools + "/.calls")
	return host.Lines(strings.ReplaceAll(string(data), m.Root, ""))
}

// WantCalls checks Calls.
func (m *Machine) WantCalls(want ...string) {
	m.t.Helper()
	if got := m.Calls(); !slices.Equal(got, want) {
		m.t.Errorf("ran\n%q, want\n%q", got, want)
	}
}

// Offer adds a file to those that the controller sends with each request.
func (m *Machine) Offer(name, content string) {
	m.files = append(m.files, wire.FileOf(name, []byte(content)))
	m.content = append(m.content, []byte(content))
}

// Seen returns what reached the controller: live output, the number of files asked for, and fetched bytes.
func (m *Machine) Seen() (live string, opened int, fetched string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.live.String(), m.opened, m.fetched.String()
}

type controller struct{ *Machine }

func (c controller) Output(_ string, text []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live.Write(text)
}

func (c controller) Open(index int) (io.ReadCloser, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.opened++
	return io.NopCloser(bytes.NewReader(c.content[index])), nil
}

func (c controller) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fetched.Write(p)
}

// Run runs a module, in diff mode.
func (m *Machine) Run(module *host.Module, args Args) Result {
	m.t.Helper()
	return m.run(module, args, false)
}

// Check runs a module in check mode, and fails the test if any of the machine's files changed.
func (m *Machine) Check(module *host.Module, args Args) Result {
	m.t.Helper()
	before := m.Listing()
	result := m.run(module, args, true)
	if after := m.Listing(); after != before {
		m.t.Errorf("check mode changed the machine from\n%s\nto\n%s", before, after)
	}
	return result
}

// Converges checks that check mode predicts a change, that a run makes it, and that neither
// finds anything to do afterwards. It returns the result of the run that made the change.
func (m *Machine) Converges(module *host.Module, args Args) Result {
	m.t.Helper()
	m.Check(module, args).Changed()
	result := m.Run(module, args).Changed()
	m.Run(module, args).OK()
	m.Check(module, args).OK()
	return result
}

func (m *Machine) run(module *host.Module, args Args, check bool) Result {
	m.t.Helper()
	encoded, err := json.Marshal(args)
	m.must(err)
	request := wire.Request{Args: encoded, Check: check, Diff: true, Env: m.Env, Files: m.files}
	answer, _ := module.Run(m.Context, request, controller{m}, m.Root)
	result := Result{t: m.t, JSON: string(answer)}
	result.value, err = spec.ParseJSON([]byte(result.JSON))
	m.must(err)
	return result
}

// Listing describes every file of the machine, a line each.
func (m *Machine) Listing() string {
	var out strings.Builder
	m.must(filepath.WalkDir(m.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		detail, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			detail = fmt.Sprintf("%.4x", sha1.Sum(data))
		}
		fmt.Fprintln(&out, strings.TrimPrefix(path, m.Root), info.Mode(), detail)
		return nil
	}))
	return out.String()
}

// Result is what a module returned. Its checks can be chained.
type Result struct {
	JSON  string
	t     testing.TB
	value any
}

// Get returns a field as Python would print it. Dots lead into dictionaries and lists: "files.0.path".
func (r Result) Get(path string) string {
	value := r.value
	for key := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		dict, _ := value.(spec.Dict)
		value = dict.Get(key)
		if i, err := strconv.Atoi(key); err == nil && i < len(list) {
			value = list[i]
		}
	}
	return spec.Str(value)
}

// Want checks a field. A missing one is nil.
func (r Result) Want(path string, want any) Result {
	r.t.Helper()
	if got := r.Get(path); got != spec.Str(want) {
		r.t.Errorf("%s is %q, want %q, in %.2000s", path, got, spec.Str(want), r.JSON)
	}
	return r
}

func (r Result) status(changed bool) Result {
	r.t.Helper()
	if r.Get("failed") == "True" || r.Get("skipped") == "True" || r.Get("changed") != spec.Str(changed) {
		r.t.Fatalf("want success with changed %v, got %.2000s", changed, r.JSON)
	}
	return r
}

// Changed checks that the module succeeded and reported a change.
func (r Result) Changed() Result { r.t.Helper(); return r.status(true) }

// OK checks that the module succeeded and reported no change.
func (r Result) OK() Result { r.t.Helper(); return r.status(false) }

// Skipped checks that the module did not run.
func (r Result) Skipped() Result { r.t.Helper(); return r.Want("skipped", true) }

// Failed checks that the module failed with a message that holds the given text.
func (r Result) Failed(text string) Result {
	r.t.Helper()
	if r.Get("failed") != "True" || !strings.Contains(r.Get("msg"), text) {
		r.t.Fatalf("want a failure that says %q, got %.2000s", text, r.JSON)
	}
	return r
}
