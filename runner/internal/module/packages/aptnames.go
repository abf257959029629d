package packages

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/lib/fnmatch"
)

// request is one of apt's names: NAME, NAME=VERSION or NAME>=VERSION. An empty version is one that nothing has.
type request struct{ name, operator, version string }

func parseRequest(text string) request {
	name, version, versioned := strings.Cut(text, "=")
	if !versioned {
		return request{name: name}
	}
	if name, atLeast := strings.CutSuffix(name, ">"); atLeast {
		return request{name, ">=", version}
	}
	return request{name, "=", version}
}

func (a *aptRun) fits(version string, r request) bool {
	switch r.operator {
	case ">=":
		return a.Succeeds("dpkg", "--compare-versions", "--", version, "ge", r.version)
	case "=":
		return fnmatch.Match(r.version, version)
	}
	return true
}

// satisfied reports, without starting apt, that an installed package is all that the task asks for.
func (a *aptRun) satisfied(r request) bool {
	p := a.status.find(r.name)
	mayHaveNewer := a.State == "latest" || r.operator == "=" && strings.ContainsAny(r.version, "*?[")
	return p.installed() && !mayHaveNewer && a.fits(p.field("Version"), r)
}

// plainlyMissing reports that apt-get is needed whatever the repositories have, which spares asking them.
func (a *aptRun) plainlyMissing(r request) bool {
	if r.operator != "" || a.OnlyUpgrade || strings.HasSuffix(r.name, "+") { // to apt-get, a last + may be an operator
		return false
	}
	return !a.status.find(r.name).installed() && a.status.provider(r.name) == ""
}

// offer is what the repositories have of one package.
type offer struct {
	candidate string
	versions  []string // the newest first
}

// offers asks apt about some packages. One that it has never heard of is left out.
func (a *aptRun) offers(requests []request) (map[string]*offer, error) {
	args := host.Args{"apt-cache", "-o", "APT::Cmd::Pattern-Only=true", "policy"}
	args.Value("--target-release=", a.Release)
	for _, r := range requests {
		args = append(args, r.name)
	}
	listing, err := a.Tool(args...)
	offers := map[string]*offer{}
	current := &offer{}
	for _, line := range host.Lines(listing) {
		words := strings.Fields(strings.TrimPrefix(line, " ***"))
		switch {
		case len(words) == 1 && line[0] != ' ':
			current = &offer{}
			offers[strings.TrimSuffix(line, ":")] = current
		case len(words) == 2 && words[0] == "Candidate:" && words[1] != "(none)":
			current.candidate = words[1]
		case len(words) >= 2 && len(line) > 5 && line[4] == ' ' && line[5] != ' ':
			current.versions = append(current.versions, words[0])
		}
	}
	return offers, err
}

// best returns the version that a request would get, or "".
func (a *aptRun) best(r request, o *offer) string {
	versions := []string{o.candidate}
	if r.operator == "=" {
		versions = o.versions
	}
	for _, version := range versions {
		if version != "" && a.fits(version, r) {
			return version
		}
	}
	return ""
}

// argumentFor returns what to ask apt-get for, or "" if the request needs nothing.
func (a *aptRun) argumentFor(r request, o *offer) (string, error) {
	p := a.status.find(r.name)
	whole := r.name
	if r.operator == "=" && r.version != "" {
		whole += "=" + r.version
	}
	switch {
	case o == nil && strings.ContainsAny(r.name, ":/"): // apt lists these under another name
		return whole, nil
	case o == nil:
		return "", unavailable(r.name)
	case !p.installed() && a.OnlyUpgrade:
		return "", nil
	case len(o.versions) == 0 && r.operator == "" && a.status.provider(r.name) != "":
		return a.argumentForProvider(a.status.provider(r.name))
	case len(o.versions) == 0: // a virtual package
		return whole, nil
	}
	best := a.best(r, o)
	switch {
	case p.installed() && a.fits(p.field("Version"), r) && (best == "" || best == p.field("Version")):
		return "", nil
	case best == "" && r.operator == ">=" && !p.installed() && o.candidate != "":
		a.Warn("%s %s is older than %s, and is taken all the same: as in Ansible, the bound holds only for an installed package", r.name, o.candidate, r.version)
		best = o.candidate
	case best == "":
		return "", fmt.Errorf("no available installation candidate for %s", r.name+r.operator+r.version)
	}
	return r.name + "=" + best, nil
}

// argumentForProvider is argumentFor for the installed package that stands for a virtual one.
func (a *aptRun) argumentForProvider(name string) (string, error) {
	r := request{name: name}
	if a.satisfied(r) {
		return "", nil
	}
	offers, err := a.offers([]request{r})
	if err != nil {
		return "", err
	}
	return a.argumentFor(r, offers[name])
}

// install runs apt-get only if a package needs it, since with autoremove even an idle run removes others.
func (a *aptRun) install(names []string) error {
	var open []request
	var wanted host.Args
	mentions := map[string]int{}
	for _, name := range names {
		mentions[parseRequest(name).name]++
	}
	for _, name := range names {
		switch r := parseRequest(name); {
		case a.satisfied(r):
		case a.plainlyMissing(r) && mentions[r.name] == 1: // of several, the last wins only if each names its version
			wanted = append(wanted, name)
		default:
			open = append(open, r)
		}
	}
	if len(open) > 0 {
		offers, err := a.offers(open)
		if err != nil {
			return err
		}
		for _, r := range open {
			argument, err := a.argumentFor(r, offers[r.name])
			if err != nil {
				return err
			}
			wanted.If(argument != "", argument)
		}
	}
	if len(wanted) > 0 {
		args := host.Args{"install"}
		args.If(a.OnlyUpgrade, "--only-upgrade")
		args.If(a.State == "fixed", "--fix-broken")
		if err := a.get(append(args, wanted...)...); err != nil {
			return err
		}
	}
	return a.markManual(names)
}

// markManual keeps autoremove from taking a package that was asked for, but had come as a dependency.
func (a *aptRun) markManual(names []string) error {
	marks, _ := host.ReadText(a.System("/var/lib/apt/extended_states"))
	var automatic []string
	for _, mark := range paragraphs(marks) {
		asked := slices.ContainsFunc(names, func(name string) bool { return parseRequest(name).name == mark.field("Package") })
		if asked && mark.field("Auto-Installed") == "1" {
			automatic = append(automatic, mark.field("Package"))
		}
	}
	if len(automatic) == 0 {
		return nil
	}
	a.Touched = true
	if a.Check {
		return nil
	}
	_, err := a.Tool(append([]string{"apt-mark", "manual"}, automatic...)...)
	return err
}

func (a *aptRun) remove(names []string) error {
	args := host.Args{"remove"}
	for _, name := range names {
		r := parseRequest(name)
		p := a.status.find(r.name)
		matches := p.installed() && a.fits(p.field("Version"), r) || a.Purge && p.hasFiles()
		if matches && r.operator == ">=" {
			return fmt.Errorf("apt-get cannot remove %s; give NAME or NAME=VERSION", name)
		}
		args.If(matches, name) // apt-get refuses a version that it does not know
	}
	if len(args) == 1 {
		return nil
	}
	return a.get(args...)
}
