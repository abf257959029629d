package packages

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type packageFactsOptions struct {
	Managers []string `opt:"manager" default:"auto" help:"Whom to ask: auto, apt, rpm (or dnf, dnf5, yum, zypper) or pacman."`
	Strategy string   `opt:"strategy" default:"first" choices:"all first" help:"Ask them all, or stop at the first that has packages."`
}

var listers = map[string]func(*host.Call) ([]host.Fields, error){"apt": listDpkg, "pacman": listPacman, "rpm": listRPM}

var packageFacts = host.Define(spec.Spec{
	Name: "package_facts", Summary: "List the installed packages as the fact packages.", CheckMode: true,
	Note:   "For apk and other package managers the task is handed to Ansible's module.",
	Traits: spec.GivesFacts | spec.OnlyReads,
}, func(c *host.Call, o *packageFactsOptions) error {
	var managers []string
	for _, name := range o.Managers {
		name = strings.ToLower(name)
		switch {
		case name == "auto" && c.Find("apk")+c.Find("emerge") != "":
			return host.HandOver("package_facts")
		case name == "auto":
			managers = append(managers, "apt", "pacman", "rpm")
		case slices.Contains([]string{"dnf", "dnf5", "yum", "zypper"}, name):
			managers = append(managers, "rpm")
		case listers[name] == nil:
			return host.HandOver("package_facts")
		default:
			managers = append(managers, name)
		}
	}
	packages := map[string][]host.Fields{}
	var failures []error
	for i, manager := range managers {
		if slices.Index(managers, manager) < i || len(packages) > 0 && o.Strategy == "first" {
			continue
		}
		found, err := listers[manager](c)
		failures = append(failures, err)
		for _, p := range found {
			p["source"] = manager
			name := spec.Str(p["name"])
			packages[name] = append(packages[name], p)
		}
	}
	if len(packages) == 0 {
		return errors.Join(errors.New("no package manager lists any package"), errors.Join(failures...))
	}
	c.Set("ansible_facts", host.Fields{"packages": packages})
	return nil
})

func listDpkg(c *host.Call) (found []host.Fields, err error) {
	status, err := readStatus(c)
	native := status.find("dpkg").field("Architecture")
	var names []string
	for _, p := range status {
		name := p.field("Package")
		if architecture := p.field("Architecture"); architecture != "all" && architecture != cmp.Or(native, architecture) {
			name += ":" + architecture
		}
		if p.installed() {
			found = append(found, host.Fields{"name": name, "version": p.field("Version"), "arch": p.field("Architecture"), "category": p.field("Section")})
			names = append(names, name)
		}
	}
	origins := aptOrigins(c, names)
	for i, p := range found {
		p["origin"] = origins[names[i]]
	}
	return found, err
}

// aptOrigins names the publisher of the first archive that has each package's installed version.
func aptOrigins(c *host.Call, names []string) map[string]string {
	if len(names) == 0 {
		return nil
	}
	// Both listings name an archive after its priority.
	archive := func(line string) string {
		_, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		return name
	}
	publishers, origins := map[string]string{}, map[string]string{}
	archives, _ := c.Try("apt-cache", "policy")
	var previous, name string
	for _, line := range host.Lines(archives.Stdout) {
		if labels, ok := strings.CutPrefix(strings.TrimSpace(line), "release "); ok {
			_, origin, _ := strings.Cut(","+labels, ",o=")
			publishers[archive(previous)], _, _ = strings.Cut(origin, ",")
		}
		previous = line
	}
	versions, _ := c.Try(append([]string{"apt-cache", "policy", "--"}, names...)...)
	for _, line := range host.Lines(versions.Stdout) {
		if !strings.HasPrefix(line, " ") {
			name = strings.TrimSuffix(line, ":")
		} else if strings.HasPrefix(previous, " *** ") {
			origins[name] = publishers[archive(line)]
		}
		previous = line
	}
	return origins
}

func listRPM(c *host.Call) (found []host.Fields, err error) {
	listing, err := c.Try("rpm", "-qa", "--qf", `%{NAME} %{VERSION} %{RELEASE} %{EPOCH} %{ARCH}\n`)
	noneAsText := strings.NewReplacer(" (none)", " None") // as Ansible gives a missing epoch or architecture
	for _, w := range host.Rows(noneAsText.Replace(listing.Stdout), 5) {
		found = append(found, host.Fields{"name": w[0], "version": w[1], "release": w[2], "epoch": w[3], "arch": w[4]})
	}
	return found, err
}

func listPacman(c *host.Call) (found []host.Fields, err error) {
	listing, err := c.Try("pacman", "-Qi")
	for _, p := range paragraphs(listing.Stdout) {
		var provides []string
		for _, item := range strings.Fields(strings.TrimPrefix(p.field("Provides"), "None")) {
			name, _, _ := strings.Cut(item, "=")
			provides = append(provides, name)
		}
		found = append(found, host.Fields{"name": p.field("Name"), "version": p.field("Version"), "arch": p.field("Architecture"), "provides": provides})
	}
	return found, err
}
