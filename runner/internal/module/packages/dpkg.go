package packages

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

const dpkgDatabase = "/var/lib/dpkg"

// paragraph is one record of a Debian control file. It stays text, since a task reads a few fields of a thousand records.
type paragraph string

func paragraphs(text string) []paragraph {
	var all []paragraph
	for block := range strings.SplitSeq(text, "\n\n") {
		if strings.Contains(block, ":") {
			all = append(all, paragraph(block))
		}
	}
	return all
}

// field gives a value without its continuation lines, or "". pacman pads the names with spaces.
func (p paragraph) field(wanted string) string {
	for line := range strings.Lines(string(p)) {
		if name, value, ok := strings.Cut(line, ":"); ok && strings.TrimRight(name, " ") == wanted {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (p paragraph) installed() bool { return strings.HasSuffix(p.field("Status"), " installed") }

// hasFiles is true too of a package that left its configuration, or was half installed.
func (p paragraph) hasFiles() bool {
	return p != "" && !strings.HasSuffix(p.field("Status"), " not-installed")
}

// names returns the packages in a field such as Provides, without their versions.
func (p paragraph) names(field string) (names []string) {
	for item := range strings.SplitSeq(p.field(field), ",") {
		name, _, _ := strings.Cut(strings.TrimSpace(item), " ")
		names = append(names, name)
	}
	return names
}

// dpkgStatus is dpkg's record of packages. Reading it directly spares a task with nothing to do any process.
type dpkgStatus []paragraph

func readStatus(c *host.Call) (dpkgStatus, error) {
	text, err := host.ReadText(c.System(dpkgDatabase + "/status"))
	if err != nil {
		return nil, fmt.Errorf("this host has no usable dpkg database: %w", err)
	}
	return paragraphs(text), nil
}

// provider returns the name of an installed package that stands for a virtual one, or "".
func (s dpkgStatus) provider(name string) string {
	for _, p := range s {
		if p.installed() && slices.Contains(p.names("Provides"), name) {
			return p.field("Package")
		}
	}
	return ""
}

// find takes NAME or NAME:ARCH. A bare name is the package of dpkg's own architecture.
func (s dpkgStatus) find(name string) paragraph {
	name, architecture, _ := strings.Cut(name, ":")
	if architecture == "" && name != "dpkg" {
		architecture = s.find("dpkg").field("Architecture")
	}
	for _, p := range s {
		if p.field("Package") == name && (architecture == "" || p.field("Architecture") == architecture || p.field("Architecture") == "all") {
			return p
		}
	}
	return ""
}

type selectionOptions struct {
	Name      string `opt:"name,required" help:"The package."`
	Selection string `opt:"selection,required" choices:"deinstall hold install purge" help:"What dpkg should want for it."`
}

var dpkgSelections = host.Define(spec.Spec{
	Name: "dpkg_selections", Summary: "Hold or release a Debian package.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *selectionOptions) error {
	if _, err := c.Lock(c.System(dpkgDatabase)); err != nil {
		return err
	}
	status, err := readStatus(c)
	if err != nil {
		return err
	}
	before, _, _ := strings.Cut(status.find(o.Name).field("Status"), " ")
	if before == "" {
		return fmt.Errorf("failed to find package '%s' in dpkg's database", o.Name)
	}
	c.SetAll(host.Fields{"before": before, "after": o.Selection})
	if before == o.Selection {
		return nil
	}
	c.AddDiff(host.Diff{Before: before + "\n", After: o.Selection + "\n"})
	return c.ChangeWith(host.Command{Args: []string{"dpkg", "--set-selections"}, Stdin: strings.NewReader(o.Name + " " + o.Selection + "\n")})
})
