package packages

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type aptRepositoryOptions struct {
	Repo          string  `opt:"repo,required" help:"A line of sources.list, or ppa:OWNER/NAME."`
	State         string  `opt:"state" default:"present" choices:"absent present" help:"Whether apt should use it."`
	Filename      *string `opt:"filename" help:"The file in sources.list.d for a new line, without .list. The default comes from the URL."`
	Mode          any     `opt:"mode" help:"The permissions of the file that takes a new line. By default a file keeps its own."`
	Codename      string  `opt:"codename" help:"The release for a PPA, instead of the host's."`
	UpdateCache   bool    `opt:"update_cache|update-cache" default:"true" help:"Run apt-get update after a change. If that fails, the change is undone."`
	ValidateCerts bool    `opt:"validate_certs" default:"true" help:"Check the certificates of the servers that hold a PPA's key."`
	PythonApt     bool    `opt:"install_python_apt" default:"true" help:"Has no effect, since playhead needs no python3-apt."`
	cacheOptions
}

const sourcesDirectory = "/etc/apt/sources.list.d/"

var aptRepository = host.Define(spec.Spec{
	Name: "apt_repository", Summary: "Add or remove a one-line apt source.", CheckMode: true, DiffMode: true,
	Note:   "A PPA hands the task to Ansible's module.",
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *aptRepositoryOptions) error {
	if strings.HasPrefix(o.Repo, "ppa:") {
		return host.HandOver("apt_repository")
	}
	line, name, err := o.source()
	if err != nil {
		return err
	}
	if _, err := c.Lock(c.System(dpkgDatabase)); err != nil {
		return err
	}
	c.SetAll(host.Fields{"repo": o.Repo, "state": o.State})
	edits, err := o.plan(c, line, name)
	if err != nil {
		return err
	}
	added, removed := []string{}, []string{}
	for _, e := range edits {
		if !e.Exists {
			added = append(added, e.Header)
		} else if e.text == "" {
			removed = append(removed, e.Header)
		}
		if err := e.apply(); err != nil {
			return err
		}
	}
	c.SetAll(host.Fields{"sources_added": added, "sources_removed": removed})
	if len(edits) == 0 || !o.UpdateCache || c.Check {
		return nil
	}
	if err = o.update(c, 0); err != nil {
		for _, e := range edits {
			err = errors.Join(err, e.undo(c))
		}
	}
	return err
})

// parseSource returns the source that a line holds, tidied, even if it is commented out.
func parseSource(line string) (source string, enabled bool) {
	line, disabled := strings.CutPrefix(strings.TrimSpace(line), "#")
	line, _, _ = strings.Cut(line, "#")
	if words := strings.Fields(line); len(words) > 1 && (words[0] == "deb" || words[0] == "deb-src") {
		return strings.Join(words, " "), !disabled
	}
	return "", false
}

// source returns the line, and the name of the file that would take it.
func (o *aptRepositoryOptions) source() (line, name string, err error) {
	line, enabled := parseSource(o.Repo)
	name = regexp.MustCompile(`^\S+ (\[[^\]]*\] )?(\w+://)?(\S*@)?(\S*).*`).ReplaceAllString(line, "$4")
	if !enabled {
		return "", "", fmt.Errorf("invalid repository string %q: it must start with deb, deb-src or ppa", o.Repo)
	}
	name = strings.Trim(regexp.MustCompile(`[^a-zA-Z0-9]+`).ReplaceAllString(name, "_"), "_")
	return line, *cmp.Or(o.Filename, &name), host.OneLine("repo", strings.TrimSpace(o.Repo))
}

// sourceEdit is a file of sources and its new text.
type sourceEdit struct {
	*host.Edit
	text string
	mode any
}

func (o *aptRepositoryOptions) plan(c *host.Call, wanted, name string) (edits []sourceEdit, err error) {
	paths, _ := filepath.Glob(c.System(sourcesDirectory) + "/*.list")
	found := false
	for _, path := range append([]string{c.System("/etc/apt/sources.list")}, paths...) {
		file, err := c.Edit(path, host.Editing{})
		if err != nil {
			return nil, err
		}
		var lines []string
		for _, line := range host.Lines(file.Text) {
			source, enabled := parseSource(line)
			found = found || source == wanted
			if source == wanted && o.State == "absent" && enabled {
				continue
			} else if source == wanted && o.State == "present" && !enabled {
				line = strings.TrimLeft(line, "# \t")
			}
			lines = append(lines, line)
		}
		if !slices.Equal(lines, host.Lines(file.Text)) {
			edits = append(edits, sourceEdit{Edit: file, text: host.JoinLines(lines)})
		}
	}
	if found || o.State == "absent" {
		return edits, nil
	}
	if !strings.Contains(name, "/") {
		name = filepath.Join(c.System(sourcesDirectory), name)
	}
	file, err := c.Edit(name+".list", host.Editing{Parents: true})
	if err != nil {
		return nil, err
	}
	return []sourceEdit{{file, host.JoinLines(append(host.Lines(file.Text), wanted)), o.Mode}}, nil
}

func (e sourceEdit) apply() error {
	if e.text == "" {
		return e.Remove()
	}
	_, err := e.Save(e.text, host.Writing{Attributes: host.Attributes{Mode: e.mode}})
	return err
}

func (e sourceEdit) undo(c *host.Call) error {
	if !e.Exists {
		return c.Remove(e.Header)
	}
	_, err := c.Replace(host.RealPath(e.Header), strings.NewReader(e.Text), host.Writing{})
	return err
}
