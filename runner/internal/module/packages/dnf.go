package packages

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

const rpmDatabase = "/var/lib/rpm"

type dnfOptions struct {
	Names        []string  `opt:"name|pkg" help:"The packages."`
	State        string    `opt:"state" default:"present" choices:"absent installed latest present removed" help:"What to do with them."`
	UpdateCache  bool      `opt:"update_cache|expire-cache" help:"Refresh the metadata first."`
	WeakDeps     bool      `opt:"install_weak_deps" default:"true" help:"Install recommended packages."`
	EnableRepos  []string  `opt:"enablerepo" help:"Repositories to turn on for this task."`
	DisableRepos []string  `opt:"disablerepo" help:"Repositories to turn off for this task."`
	NoGPGCheck   bool      `opt:"disable_gpg_check" help:"Do not check signatures."`
	Backend      string    `opt:"use_backend" default:"auto" choices:"auto dnf dnf4 dnf5 yum yum4" help:"The version of dnf. auto is the host's."`
	Others       spec.Dict `opt:"_others"`
}

// dnfRun is one run of the dnf module.
type dnfRun struct {
	*host.Call
	*dnfOptions
	results []string
}

var dnf = host.Define(spec.Spec{
	Name: "dnf", Aliases: []string{"yum"}, Summary: "Install, upgrade or remove rpm packages.", CheckMode: true,
	Note: "Any other option, a group, a file, a URL, a pattern, a range of versions or a downgrade hands the task to Ansible's " +
		"module, and so does dnf 5, unless every package is as wanted already.",
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *dnfOptions) error {
	o.Names = host.SplitCommas(o.Names)
	o.EnableRepos = host.SplitCommas(o.EnableRepos)
	o.DisableRepos = host.SplitCommas(o.DisableRepos)
	if err := host.Operands("the package", o.Names...); err != nil {
		return err
	}
	d := &dnfRun{Call: c, dnfOptions: o}
	if len(o.Others) > 0 || !d.plainNames() || os.Geteuid() != 0 {
		return host.HandOver(d.module())
	}
	if _, err := c.Lock(c.System(rpmDatabase)); err != nil {
		return err
	}
	c.SetAll(host.Fields{"rc": 0, "msg": "Nothing to do"})
	err := d.converge()
	c.Set("results", host.List(d.results))
	return err
})

// module names Ansible's module for the host's dnf.
func (d *dnfRun) module() string {
	if d.Backend == "dnf5" || d.Backend != "dnf4" && d.Backend != "yum4" && filepath.Base(host.RealPath(d.System("/usr/bin/dnf"))) == "dnf5" {
		return "dnf5"
	}
	return "dnf"
}

func (d *dnfRun) upgradesAll() bool {
	return d.State == "latest" && slices.Equal(d.Names, []string{"*"})
}

func (d *dnfRun) plainNames() bool {
	return d.upgradesAll() || !slices.ContainsFunc(d.Names, func(name string) bool {
		return strings.ContainsAny(name, "@/*?[<>=:( ") || strings.HasSuffix(name, ".rpm")
	})
}

// has asks rpm, so that a task with nothing to do loads no metadata. A package that only provides
// the name satisfies a task that installs, and is none of the business of one that removes.
func (d *dnfRun) has(name string) bool {
	if d.Succeeds("rpm", "-q", name) {
		return true
	}
	removing := d.State == "absent" || d.State == "removed"
	return !removing && d.Succeeds("rpm", "-q", "--whatprovides", name)
}

func (d *dnfRun) converge() error {
	var present, missing []string
	for _, name := range d.Names {
		if d.upgradesAll() || d.has(name) {
			present = append(present, name)
		} else {
			missing = append(missing, name)
		}
	}
	var work []string
	switch d.State {
	case "absent", "removed":
		for _, name := range missing {
			d.results = append(d.results, "No match for argument: "+name)
		}
		work = operation("remove", present)
	case "latest":
		work = operation("upgrade", present)
		if len(missing) > 0 {
			work = operation("install", d.Names)
		}
		if len(missing) > 0 && len(present) > 0 {
			work = append(work, "--best") // with which install upgrades too
		}
	default:
		work = operation("install", missing)
	}
	if len(work) == 0 && !d.UpdateCache {
		return nil
	}
	if d.module() != "dnf" || d.Find("dnf") == "" {
		return host.HandOver(d.module())
	}
	d.Touched = true // dnf renews its metadata whenever that is due
	if d.UpdateCache && !d.Probe {
		if _, err := d.Tool(d.command("makecache")...); err != nil {
			return err
		}
		if len(d.Names) == 0 {
			d.Set("msg", "Cache updated")
		}
	}
	if len(work) == 0 {
		return nil
	}
	return d.transact(d.command(work...))
}

func operation(verb string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return append([]string{verb}, names...)
}

func (d *dnfRun) command(words ...string) host.Args {
	args := host.Args{"dnf", "--setopt=clean_requirements_on_remove=0"}
	args.Value("--disablerepo=", strings.Join(d.DisableRepos, ","))
	args.Value("--enablerepo=", strings.Join(d.EnableRepos, ","))
	args = append(args, host.Either(d.NoGPGCheck, "--nogpgcheck", "--setopt=gpgcheck=1"))
	args = append(args, "--setopt=install_weak_deps="+host.Either(d.WeakDeps, "1", "0"))
	args.If(d.Probe, "--cacheonly")
	return append(args, words...)
}

// transact asks for the plan, and carries it out if there is one.
func (d *dnfRun) transact(args host.Args) error {
	plan, err := d.Run(host.Command{Args: slices.Concat(args, host.Args{"--assumeno"}), Env: []string{"COLUMNS=500"}})
	if err != nil {
		return err
	}
	planned := strings.Contains(plan.Stdout, "\nTransaction Summary")
	switch {
	case strings.Contains(plan.Stdout, "\nDowngrading:"):
		return host.HandOver("dnf")
	case !planned && plan.Status != 0:
		return d.refusal(plan)
	case !strings.Contains(plan.Stdout+plan.Stderr, "Operation aborted"): // it would have asked
		return nil
	}
	d.Changed = true
	if d.Check {
		d.Set("msg", "Check mode: No changes made, but would have if not in check mode")
		d.results = append(d.results, d.predicted(plan.Stdout)...)
		return nil
	}
	before := d.installed()
	if _, err := d.Must(host.Command{Args: append(args, "--assumeyes"), Live: true}); err != nil {
		return err
	}
	after := d.installed()
	d.Set("msg", "")
	d.results = slices.Concat(d.results, onlyIn(after, before, "Installed: "), onlyIn(before, after, "Removed: "))
	return nil
}

func (d *dnfRun) refusal(plan host.Output) error {
	failures := []string{}
	for _, line := range host.Lines(plan.Stdout) {
		if name, ok := strings.CutPrefix(line, "No match for argument: "); ok {
			failures = append(failures, "No package "+name+" available.")
		}
	}
	d.SetAll(host.Fields{"rc": 1, "failures": failures})
	if len(failures) > 0 {
		return errors.New("failed to install some of the specified packages")
	}
	return fmt.Errorf("dnf failed: %s", strings.TrimSpace(plan.Stderr))
}

// installed lists packages as dnf names them. rpm keeps its keys among them.
func (d *dnfRun) installed(names ...string) []string {
	args := append([]string{"rpm", "-qa", "--qf", `%{NAME}-%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}.%{ARCH}\n`}, names...)
	out, _ := d.Try(args...)
	return slices.DeleteFunc(host.Lines(strings.ReplaceAll(out.Stdout, "-0:", "-")), func(p string) bool { return strings.HasPrefix(p, "gpg-pubkey-") })
}

func onlyIn(these, others []string, label string) []string {
	found := []string{}
	for _, p := range slices.Sorted(slices.Values(these)) {
		if !slices.Contains(others, p) {
			found = append(found, label+p)
		}
	}
	return found
}

// predicted reads the table that dnf prints before it asks.
func (d *dnfRun) predicted(out string) []string {
	table, _, _ := strings.Cut(out, "\nTransaction Summary")
	var added, removed, upgraded []string
	heading, carried := "", ""
	for _, line := range host.Lines(table) {
		words := strings.Fields(carried + line)
		carried = ""
		switch {
		case len(words) == 0:
		case line[0] != ' ':
			heading = line
		case !strings.HasSuffix(heading, ":") || strings.HasPrefix(heading, "Skipping") || strings.Contains(heading, "module") || words[0] == "replacing":
		case len(words) < 3: // a long name has a line of its own
			carried = strings.Join(words, " ")
		case strings.HasPrefix(heading, "Removing"):
			removed = append(removed, words[0]+"-"+words[2]+"."+words[1])
		default:
			added = append(added, words[0]+"-"+words[2]+"."+words[1])
			if strings.HasPrefix(heading, "Upgrading") {
				upgraded = append(upgraded, words[0])
			}
		}
	}
	if len(upgraded) > 0 {
		removed = append(removed, d.installed(upgraded...)...)
	}
	return slices.Concat(onlyIn(added, nil, "Installed: "), onlyIn(removed, nil, "Removed: "))
}
