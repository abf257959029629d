package packages

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

const rpmDatabase = "/var/lib/rpm"

type dnfOptions struct {
	Names           []string `opt:"name|pkg" excludes:"list" help:"Packages, with or without versions; @groups; or the paths or URLs of rpm files."`
	State           string   `opt:"state" choices:"absent installed latest present removed" help:"What to do with them. The default is present, or with autoremove absent."`
	List            string   `opt:"list" help:"Change nothing, and list installed, updates, available, repos or a package."`
	UpdateCache     bool     `opt:"update_cache|expire-cache" help:"Refresh the metadata first."`
	UpdateOnly      bool     `opt:"update_only" help:"With latest, install nothing that is not installed."`
	Autoremove      bool     `opt:"autoremove" help:"Remove dependencies that nothing needs."`
	Downgrade       bool     `opt:"allow_downgrade" help:"Accept an older version than the installed one."`
	Erasing         bool     `opt:"allowerasing" help:"Remove packages that are in the way."`
	Best            *bool    `opt:"best" excludes:"nobest" help:"Fail unless the newest version can be installed."`
	NoBest          *bool    `opt:"nobest" help:"The opposite of best."`
	Bugfix          bool     `opt:"bugfix" help:"With latest, take only bug fixes."`
	Security        bool     `opt:"security" help:"With latest, take only security updates."`
	SkipBroken      bool     `opt:"skip_broken" help:"Pass over packages that cannot be installed."`
	WeakDeps        bool     `opt:"install_weak_deps" default:"true" help:"Install recommended packages."`
	EnableRepos     []string `opt:"enablerepo" help:"Repositories to turn on for this task."`
	DisableRepos    []string `opt:"disablerepo" help:"Repositories to turn off for this task."`
	EnablePlugins   []string `opt:"enable_plugin" help:"Plugins to turn on for this task."`
	DisablePlugins  []string `opt:"disable_plugin" help:"Plugins to turn off for this task."`
	Exclude         []string `opt:"exclude" help:"Packages to leave alone."`
	DisableExcludes string   `opt:"disable_excludes" help:"Ignore the configured excludes: all, main or a repository's."`
	NoGPGCheck      bool     `opt:"disable_gpg_check" help:"Do not check signatures."`
	SSLVerify       bool     `opt:"sslverify" default:"true" help:"Check the certificates of repositories."`
	ValidateCerts   bool     `opt:"validate_certs" default:"true" help:"Check the certificate of an rpm's URL."`
	CacheOnly       bool     `opt:"cacheonly" help:"Download no metadata."`
	DownloadOnly    bool     `opt:"download_only" help:"Download the packages without installing them."`
	DownloadDir     string   `opt:"download_dir" help:"Where download_only puts them."`
	Config          string   `opt:"conf_file" help:"Another configuration file."`
	Root            string   `opt:"installroot" default:"/" help:"The root of the system to change."`
	Release         string   `opt:"releasever" help:"The release, instead of the host's."`
	LockTimeout     int      `opt:"lock_timeout" default:"30" help:"The seconds to wait for another program's lock."`
	Backend         string   `opt:"use_backend" default:"auto" choices:"auto dnf dnf4 dnf5 yum yum4" help:"The program to run. auto is dnf, or else yum."`
}

// dnfRun is one run of the dnf module.
type dnfRun struct {
	*host.Call
	*dnfOptions
	results []string
}

var dnf = host.Define(spec.Spec{
	Name: "dnf", Aliases: []string{"dnf5", "yum"}, Summary: "Install, upgrade or remove rpm packages.", CheckMode: true, StandIns: true,
	Traits: spec.CanPredict,
}, func(c *host.Call, o *dnfOptions) error {
	for i, name := range o.Names {
		o.Names[i] = strings.TrimSpace(name)
	}
	o.Names = slices.DeleteFunc(o.Names, func(name string) bool { return name == "" })
	if err := host.Operands("the package", append([]string{o.List}, o.Names...)...); err != nil {
		return err
	}
	if _, err := c.Lock(c.System(rpmDatabase)); err != nil {
		return err
	}
	d := &dnfRun{Call: c, dnfOptions: o}
	c.SetAll(host.Fields{"rc": 0, "msg": ""})
	if o.UpdateCache && !c.Check {
		if _, err := d.Tool(d.command("makecache", "--setopt=metadata_expire=0")...); err != nil {
			return err
		}
	}
	if o.List != "" {
		return d.list()
	}
	err := d.converge()
	if c.Set("results", host.List(d.results)); !c.Changed {
		c.Set("msg", "Nothing to do")
	}
	return err
})

func (d *dnfRun) command(words ...string) host.Args {
	args := host.Args{"dnf"}
	if d.Backend == "dnf5" {
		args[0] = "dnf5"
	} else if d.Find("dnf") == "" && d.Find("yum") != "" {
		args[0] = "yum"
	}
	args = append(args, words[0])
	args.Value("--config=", d.Config)
	args.If(d.Root != "/", "--installroot="+d.Root)
	args.Value("--releasever=", d.Release)
	args.Value("--disablerepo=", strings.Join(d.DisableRepos, ","))
	args.Value("--enablerepo=", strings.Join(d.EnableRepos, ","))
	args.Value("--disableplugin=", strings.Join(d.DisablePlugins, ","))
	args.Value("--enableplugin=", strings.Join(d.EnablePlugins, ","))
	args.Value("--exclude=", strings.Join(d.Exclude, ","))
	args.Value("--setopt=disable_excludes=", d.DisableExcludes)
	args.If(d.CacheOnly, "--cacheonly")
	args.If(d.NoGPGCheck, "--nogpgcheck")
	args.If(!d.SSLVerify || !d.ValidateCerts, "--setopt=sslverify=0")
	args.If(!d.WeakDeps, "--setopt=install_weak_deps=0")
	if d.NoBest != nil {
		d.Best = new(!*d.NoBest)
	}
	if d.Best != nil {
		args = append(args, "--setopt=best="+strconv.FormatBool(*d.Best))
	}
	return append(args, words[1:]...)
}

func (d *dnfRun) rpm(words ...string) []string {
	args := host.Args{"rpm"}
	args.If(d.Root != "/", "--root="+d.Root)
	return append(args, words...)
}

// has answers for plain names and files, so that a task with nothing to do loads no metadata.
func (d *dnfRun) has(name string) bool {
	return d.Succeeds(d.rpm("-q", name)...) || d.Succeeds(d.rpm("-q", "--whatprovides", name)...)
}

func (d *dnfRun) converge() error {
	absent := d.State == "absent" || d.State == "removed" || d.State == "" && d.Autoremove
	switch {
	case absent:
		names := slices.DeleteFunc(d.Names, func(name string) bool { return !strings.ContainsAny(name, "@*?[<>=") && !d.has(name) })
		err := d.transact("remove", names, "--setopt=clean_requirements_on_remove="+strconv.FormatBool(d.Autoremove))
		if err == nil && d.Autoremove {
			err = d.attempt(d.command("autoremove"))
		}
		return err
	case d.State == "latest" && slices.Contains(d.Names, "*"):
		return d.transact("upgrade", []string{"*"})
	}
	var present, missing []string
	for _, name := range d.Names {
		if d.has(name) {
			present = append(present, name)
		} else if d.State != "latest" || !d.UpdateOnly {
			missing = append(missing, name)
		}
	}
	if err := d.transact("install", missing); err != nil || d.State != "latest" {
		return err
	}
	return d.transact("upgrade", present)
}

func (d *dnfRun) transact(verb string, names []string, flags ...string) error {
	if len(names) == 0 {
		return nil
	}
	args := append(d.command(verb), flags...)
	if verb != "remove" {
		args.If(d.Erasing, "--allowerasing")
		args.If(d.SkipBroken, "--skip-broken")
		args.If(d.Bugfix && verb == "upgrade", "--bugfix")
		args.If(d.Security && verb == "upgrade", "--security")
		args.If(d.DownloadOnly, "--downloadonly")
		args.If(d.DownloadOnly && d.DownloadDir != "", "--setopt=destdir="+d.DownloadDir)
	}
	return d.attempt(append(args, names...))
}

// attempt asks for the plan, and then carries it out unless it is empty or an unwanted downgrade.
func (d *dnfRun) attempt(args host.Args) error {
	out, err := d.ask(slices.Concat(args, host.Args{"--assumeno", "--setopt=exit_on_lock=1"}))
	if err != nil {
		return err
	}
	steps := transaction(out.Stdout)
	if len(steps) == 0 && out.Status != 0 {
		d.Set("rc", out.Status)
		return fmt.Errorf("%s failed: %s", args[0], strings.TrimSpace(out.Stderr))
	}
	if !d.Downgrade && args[1] == "install" && slices.ContainsFunc(steps, func(s step) bool { return s.heading == "Downgrading:" }) {
		if !slices.ContainsFunc(steps, func(s step) bool { return s.heading == "Installing:" }) {
			return nil // as in Ansible, a newer version will do
		}
		return errors.New("this would downgrade a package: set allow_downgrade, or list the others in a task of their own")
	}
	for _, s := range steps {
		word := map[bool]string{true: "Removed: ", false: "Installed: "}[strings.HasPrefix(s.heading, "Removing")]
		d.results = append(d.results, word+s.name)
	}
	if len(steps) == 0 {
		return nil
	}
	return d.ChangeWith(host.Command{Args: append(args, "--assumeyes"), Live: true})
}

// ask waits for lock_timeout while another program holds the package manager's lock.
func (d *dnfRun) ask(args host.Args) (host.Output, error) {
	for waited := 0; ; waited++ {
		out, err := d.Run(host.Command{Args: args, Env: []string{"COLUMNS=500"}})
		if locked := out.Status != 0 && strings.Contains(out.Stderr, " lock"); err != nil || !locked || waited >= d.LockTimeout {
			return out, err
		}
		if err := d.Sleep(time.Second); err != nil {
			return out, err
		}
	}
}

// step is a row of the table that dnf prints before it asks.
type step struct{ heading, name string }

func transaction(out string) (steps []step) {
	table, _, planned := strings.Cut(out, "\nTransaction Summary")
	if !planned {
		return nil
	}
	heading, carried := "", ""
	for _, line := range host.Lines(table) {
		words := strings.Fields(carried + line)
		switch carried = ""; {
		case len(words) == 0:
		case line[0] != ' ':
			heading = line
		case !strings.HasSuffix(heading, ":") || strings.HasPrefix(heading, "Skipping") || words[0] == "replacing":
		case strings.Contains(strings.ToLower(heading), "groups") || strings.Contains(heading, "module"):
			steps = append(steps, step{heading, "@" + strings.Join(words, " ")})
		case len(words) < 3: // a long name has a line of its own
			carried = strings.Join(words, " ")
		default:
			steps = append(steps, step{heading, words[0] + "-" + words[2] + "." + words[1]})
		}
	}
	return steps
}

func (d *dnfRun) list() error {
	if d.List == "repos" || d.List == "repositories" {
		listing, err := d.Tool(d.command("repolist", "--quiet")...)
		repos := []host.Fields{}
		for _, line := range host.Lines(listing) {
			if id, _, _ := strings.Cut(line, " "); !strings.HasPrefix(line, "repo id") && id != "" {
				repos = append(repos, host.Fields{"repoid": id, "state": "enabled"})
			}
		}
		d.Set("results", repos)
		return err
	}
	queries := map[string][][]string{
		"installed": {{"--installed"}}, "available": {{"--available"}}, "updates": {{"--upgrades"}}, "upgrades": {{"--upgrades"}},
	}[d.List]
	if queries == nil {
		queries = [][]string{{"--installed", d.List}, {"--available", d.List}}
	}
	found := []host.Fields{}
	for _, query := range queries {
		listing, err := d.Tool(append(d.command("repoquery", "--quiet", `--queryformat=%{name} %{epoch} %{version} %{release} %{arch} %{repoid}\n`), query...)...)
		if err != nil {
			return err
		}
		for _, line := range host.Lines(listing) {
			if w := strings.Fields(line); len(w) == 6 {
				nevra := fmt.Sprintf("%s-%s-%s.%s", w[0], strings.TrimPrefix(w[1]+":"+w[2], "0:"), w[3], w[4])
				found = append(found, host.Fields{
					"name": w[0], "epoch": w[1], "version": w[2], "release": w[3], "arch": w[4], "repo": w[5], "nevra": nevra, "envra": nevra,
					"yumstate": map[bool]string{true: "installed", false: "available"}[query[0] == "--installed"],
				})
			}
		}
	}
	d.Set("results", found)
	return nil
}
