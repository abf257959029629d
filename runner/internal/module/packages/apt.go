package packages

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/module/web"
	"playhead/runner/lib/fnmatch"
)

type aptOptions struct {
	Names           []string `opt:"name|package|pkg" excludes:"deb" help:"The packages: NAME, NAME=VERSION or NAME>=VERSION. Names and versions may hold wildcards."`
	State           string   `opt:"state" default:"present" choices:"absent build-dep fixed latest present" help:"What to do with them."`
	Deb             string   `opt:"deb,path" help:"A .deb file on the host, or its URL."`
	Upgrade         string   `opt:"upgrade" default:"no" choices:"dist full no safe yes" help:"Upgrade every package. dist and full may remove some."`
	UpdateCache     bool     `opt:"update_cache|update-cache" help:"Run apt-get update first."`
	ValidTime       int      `opt:"cache_valid_time" default:"0" help:"Update the cache only if it is older than these seconds."`
	Purge           bool     `opt:"purge" help:"Remove configuration files too."`
	Release         string   `opt:"default_release|default-release" help:"The release to prefer."`
	Recommends      *bool    `opt:"install_recommends|install-recommends" help:"Install recommended packages. The default is the host's."`
	OnlyUpgrade     bool     `opt:"only_upgrade" help:"Install nothing that is not installed."`
	Force           bool     `opt:"force" help:"Pass --force-yes, which skips the checks of signatures."`
	Unauthenticated bool     `opt:"allow_unauthenticated|allow-unauthenticated" help:"Accept packages without a good signature."`
	Downgrade       bool     `opt:"allow_downgrade|allow-downgrade|allow_downgrades|allow-downgrades" help:"Accept an older version."`
	ChangeHeld      bool     `opt:"allow_change_held_packages" help:"Change packages that are on hold."`
	NoRemove        bool     `opt:"fail_on_autoremove" help:"Fail rather than remove a package to install or upgrade another."`
	Autoremove      bool     `opt:"autoremove" help:"Remove dependencies that nothing needs."`
	Autoclean       bool     `opt:"autoclean" help:"Delete downloads that can no longer be had."`
	Clean           bool     `opt:"clean" help:"Delete all downloads."`
	DpkgOptions     string   `opt:"dpkg_options" default:"force-confdef,force-confold" help:"Options for dpkg, without their dashes."`
	PolicyStatus    *int     `opt:"policy_rc_d" help:"The status of a temporary policy-rc.d. 101 keeps services from starting."`
	LockTimeout     int      `opt:"lock_timeout" default:"60" help:"The seconds to wait for another program's lock."`
	ForceAptGet     bool     `opt:"force_apt_get" help:"Always so: playhead does not use aptitude."`
	ModuleDeps      bool     `opt:"auto_install_module_deps" default:"true" help:"Has no effect, since playhead needs no python3-apt."`
	cacheOptions
}

type cacheOptions struct {
	Retries  int `opt:"update_cache_retries" default:"5" help:"How often to try updating the cache."`
	MaxDelay int `opt:"update_cache_retry_max_delay" default:"12" help:"The most seconds between those tries."`
}

var aptEnvironment = []string{"DEBIAN_FRONTEND=noninteractive", "DEBIAN_PRIORITY=critical"}

// aptRun is one run of the apt module.
type aptRun struct {
	*host.Call
	*aptOptions
	status dpkgStatus
}

var apt = host.Define(spec.Spec{
	Name: "apt", Summary: "Install, upgrade or remove Debian packages.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.MayDownload | spec.Settles,
},
	func(c *host.Call, o *aptOptions) (err error) {
		if err := o.check(); err != nil {
			return err
		}
		if _, err := c.Lock(c.System(dpkgDatabase)); err != nil {
			return err
		}
		a := &aptRun{Call: c, aptOptions: o}
		if a.status, err = readStatus(c); err != nil {
			return err
		}
		hasWork := len(o.Names) > 0 || o.Deb != "" || o.Upgrade != "no"
		if o.Clean {
			c.SetAll(host.Fields{"msg": "", "stdout": "", "stderr": ""})
			if err := c.Change("apt-get", "clean"); err != nil || !hasWork {
				return err
			}
			c.Changed = false
		}
		updated, err := a.freshen()
		if err != nil {
			return err
		}
		if !hasWork && (o.UpdateCache || o.ValidTime > 0) && !o.Autoremove && !o.Autoclean {
			c.Changed = updated
			return nil
		}
		err = a.converge()
		// Ansible tells of the cache only when it has set about installing by name.
		if o.State == "absent" || o.Upgrade != "no" || o.Deb != "" || len(o.Names) == 0 && (o.Autoremove || o.Autoclean) || errors.Is(err, errUnavailable) {
			c.Unset("cache_updated", "cache_update_time")
		}
		if errors.Is(err, errUnavailable) {
			c.Unset("rc", "stdout", "stderr")
		}
		return err
	})

var errUnavailable = errors.New("is available")

func unavailable(name string) error {
	return fmt.Errorf("no package matching '%s' %w", name, errUnavailable)
}

func (o *aptOptions) check() error {
	for i, name := range o.Names {
		o.Names[i] = strings.TrimSpace(name)
		if strings.HasSuffix(o.Names[i], "-") || strings.Count(name, "=") > 1 {
			return fmt.Errorf("%q is not of the form NAME, NAME=VERSION or NAME>=VERSION", name)
		}
	}
	if slices.Contains(o.Names, "") && o.State != "absent" {
		return unavailable("")
	}
	if o.State == "latest" && slices.Contains(o.Names, "*") {
		if len(o.Names) > 1 {
			return errors.New("name '*' upgrades everything, and cannot be given with other names")
		}
		o.Names, o.Upgrade = nil, "yes"
	}
	switch {
	case o.Upgrade != "no" && (len(o.Names) > 0 || o.Deb != ""):
		return errors.New("parameters are mutually exclusive: deb|name|upgrade")
	case o.Deb != "" && o.State != "present":
		return errors.New("deb works only with state=present")
	}
	return host.Operands("the package", o.Names...)
}

// freshen updates the cache if that is asked for and due.
func (a *aptRun) freshen() (updated bool, err error) {
	before := a.cacheTime()
	if (a.UpdateCache || a.ValidTime > 0) && time.Since(time.Unix(before, 0)) > time.Duration(a.ValidTime)*time.Second {
		a.Touched = true
		if !a.Check {
			err = a.update(a.Call, a.LockTimeout)
		}
		updated = a.Check || a.cacheTime() != before
	}
	a.SetAll(host.Fields{"cache_updated": updated, "cache_update_time": a.cacheTime()})
	return updated, err
}

func (a *aptRun) cacheTime() int64 {
	for _, stamp := range []string{"/var/lib/apt/periodic/update-success-stamp", "/var/lib/apt/lists"} {
		if info, err := os.Stat(a.System(stamp)); err == nil {
			return info.ModTime().Unix()
		}
	}
	return 0
}

func (o cacheOptions) update(c *host.Call, lockTimeout int) error {
	deadline := time.Now().Add(time.Duration(lockTimeout) * time.Second)
	for try := 1; ; try++ {
		// Without Error-Mode, a source that cannot be reached is only a warning.
		out, err := c.Run(host.Command{Args: []string{"apt-get", "-q", "-o", "APT::Update::Error-Mode=any", "update"}, Env: aptEnvironment, Live: true})
		if err != nil || out.Status == 0 {
			return err
		}
		// apt-get's own wait is only for dpkg's lock, and not for that of the lists.
		if strings.Contains(out.Stderr, "Could not get lock") && time.Now().Before(deadline) {
			try = 0
		} else if try >= o.Retries {
			return fmt.Errorf("failed to update apt cache: %s", strings.TrimSpace(out.Stderr))
		}
		if err := c.Sleep(time.Duration(min(1<<min(max(try-1, 0), 20), o.MaxDelay)) * time.Second); err != nil {
			return err
		}
	}
}

func (a *aptRun) converge() error {
	switch {
	case a.Upgrade == "dist" || a.Upgrade == "full":
		return a.upgrade("dist-upgrade")
	case a.Upgrade != "no":
		return a.upgrade("upgrade", "--with-new-pkgs")
	case a.Deb != "":
		return a.installFiles()
	case len(a.Names) == 0 && a.Autoclean:
		return a.get("autoclean")
	case len(a.Names) == 0 && a.Autoremove:
		return a.get("autoremove")
	}
	names, err := a.expand()
	if err != nil {
		return err
	}
	switch a.State {
	case "absent":
		return a.remove(names)
	case "build-dep":
		return a.get(append([]string{"build-dep"}, names...)...)
	}
	return a.install(names)
}

func (a *aptRun) upgrade(verb ...string) error {
	err := a.get(verb...)
	if err == nil && a.Autoclean {
		err = a.get("autoclean")
	}
	return err
}

// expand resolves the wildcards in names.
func (a *aptRun) expand() (names []string, err error) {
	for _, wanted := range a.Names {
		pattern, _, _ := splitVersion(wanted)
		if !strings.ContainsAny(pattern, "*?[]!") {
			names = append(names, wanted)
			continue
		}
		known, err := a.Tool("apt-cache", "pkgnames")
		if err != nil {
			return nil, err
		}
		count := len(names)
		for _, name := range strings.Fields(known) {
			if fnmatch.Match(pattern, name) {
				names = append(names, name+wanted[len(pattern):])
			}
		}
		if len(names) == count {
			return nil, unavailable(pattern)
		}
	}
	return names, nil
}

func splitVersion(wanted string) (name, version string, atLeast bool) {
	name, version, _ = strings.Cut(wanted, "=")
	name, atLeast = strings.CutSuffix(name, ">")
	return name, version, atLeast
}

func (a *aptRun) fits(present, version string, atLeast bool) bool {
	if atLeast {
		return a.Succeeds("dpkg", "--compare-versions", "--", present, "ge", version)
	}
	return version == "" || fnmatch.Match(version, present)
}

func (a *aptRun) install(names []string) error {
	var missing []string
	for _, wanted := range names {
		name, version, atLeast := splitVersion(wanted)
		p := a.status.find(name)
		switch {
		case p.installed() && a.State != "latest" && a.fits(p["Version"], version, atLeast):
		case !p.installed() && a.State != "latest" && version == "" && a.provided(name):
		case atLeast:
			candidate, err := a.Tool("apt-cache", "show", "--no-all-versions", name)
			if found := paragraphs(candidate); err != nil || len(found) == 0 || !a.fits(found[0]["Version"], version, true) {
				return fmt.Errorf("no available installation candidate for %s", wanted)
			}
			missing = append(missing, name)
		default:
			missing = append(missing, wanted)
		}
	}
	if len(missing) > 0 {
		args := host.Args{"install"}
		args.If(a.OnlyUpgrade, "--only-upgrade")
		args.If(a.State == "fixed", "--fix-broken")
		if err := a.get(append(args, missing...)...); err != nil {
			return err
		}
		if !a.Changed && (a.State == "latest" || a.OnlyUpgrade) { // Ansible knows this without running apt-get
			a.Unset("stdout", "stderr")
		}
	}
	return a.markManual(names)
}

// provided reports whether name is only a virtual package, which an installed one stands for.
func (a *aptRun) provided(name string) bool {
	if !slices.ContainsFunc(a.status, func(p paragraph) bool { return p.installed() && p.provides(name) }) {
		return false
	}
	out, err := a.Run(host.Command{Args: []string{"apt-cache", "show", name}})
	return err == nil && len(paragraphs(out.Stdout)) == 0
}

// markManual keeps autoremove from taking a package that was asked for, but had come as a dependency.
func (a *aptRun) markManual(names []string) error {
	marks, _ := host.ReadText(a.System("/var/lib/apt/extended_states"))
	args := host.Args{"apt-mark", "manual"}
	for _, mark := range paragraphs(marks) {
		args.If(mark["Auto-Installed"] == "1" && slices.ContainsFunc(names, func(wanted string) bool {
			name, _, _ := splitVersion(wanted)
			return name == mark["Package"]
		}), mark["Package"])
	}
	a.Touched = a.Touched || len(args) > 2
	if len(args) == 2 || a.Check {
		return nil
	}
	_, err := a.Tool(args...)
	return err
}

func (a *aptRun) remove(names []string) error {
	args := host.Args{"remove"}
	for _, wanted := range names {
		name, version, atLeast := splitVersion(wanted)
		p := a.status.find(name)
		args.If(p.installed() && a.fits(p["Version"], version, atLeast) || a.Purge && p.hasFiles(), name)
	}
	if len(args) == 1 {
		return nil
	}
	return a.get(args...)
}

func (a *aptRun) installFiles() error {
	a.SetAll(host.Fields{"stdout": "", "stderr": ""})
	args := host.Args{"install"}
	for path := range strings.SplitSeq(a.Deb, ",") {
		path, err := a.debFile(path)
		if err != nil {
			return err
		}
		control, err := a.Tool("dpkg-deb", "--field", path, "Package", "Version", "Architecture")
		if err != nil || len(paragraphs(control)) == 0 {
			return fmt.Errorf("%s is not a Debian package: %w", a.Deb, err)
		}
		offered := paragraphs(control)[0]
		present := a.status.find(offered["Package"] + ":" + offered["Architecture"])
		args.If(!present.installed() || present["Version"] != offered["Version"], path)
	}
	if len(args) == 1 {
		return nil
	}
	// Ansible installs a file with dpkg, which minds neither recommendations nor holds.
	a.ChangeHeld = true
	if a.Recommends == nil {
		a.Recommends = new(false)
	}
	return a.get(args...)
}

// debFile returns a path that apt-get takes for a file: absolute, and ending in .deb.
func (a *aptRun) debFile(path string) (_ string, err error) {
	if strings.Contains(path, "://") {
		if path, err = web.Download(a.Call, path, true); err != nil {
			return "", err
		}
	}
	if path, err = filepath.Abs(path); err != nil || strings.HasSuffix(path, ".deb") {
		return path, err
	}
	dir, err := a.TempDir()
	if err != nil {
		return "", err
	}
	return dir + "/package.deb", os.Symlink(path, dir+"/package.deb")
}

func (a *aptRun) flags() host.Args {
	// Pattern-Only keeps an unknown name from being tried as a regular expression.
	args := host.Args{"apt-get", "-y", "-o", "APT::Cmd::Pattern-Only=true", "-o", "DPkg::Lock::Timeout=" + strconv.Itoa(a.LockTimeout)}
	for option := range strings.SplitSeq(a.DpkgOptions, ",") {
		args.If(option != "", "-o", "Dpkg::Options::=--"+option)
	}
	if a.Recommends != nil {
		args = append(args, "-o", "APT::Install-Recommends="+strconv.FormatBool(*a.Recommends))
	}
	args.Value("--target-release=", a.Release)
	args.If(a.Check, "--simulate")
	args.If(a.Force, "--force-yes")
	args.If(a.Unauthenticated, "--allow-unauthenticated")
	args.If(a.Downgrade, "--allow-downgrades")
	args.If(a.ChangeHeld, "--allow-change-held-packages")
	return args
}

// get runs apt-get, which in check mode only simulates, and takes its word for whether anything changed.
func (a *aptRun) get(words ...string) (err error) {
	a.Touched = true // and what it prints is not the same in check mode
	args, cleaning := a.flags(), words[0] == "autoclean"
	removing := words[0] == "remove" || words[0] == "autoremove"
	args.If(a.Purge && removing, "--purge")
	args.If(a.NoRemove && !removing, "--no-remove")
	args.If(a.Autoremove && !cleaning, "--auto-remove")
	if a.PolicyStatus != nil && !a.Check {
		restore, failed := a.setPolicy()
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	out, err := drive(a.Call, host.Command{Args: append(args, words...), Env: aptEnvironment})
	if err != nil {
		if _, rest, unknown := strings.Cut(err.Error(), "Unable to locate package "); unknown {
			return unavailable(host.Lines(rest)[0])
		}
		return err
	}
	if strings.HasPrefix(words[0], "dist-") || words[0] == "upgrade" {
		a.Set("msg", out)
	}
	if cleaning && strings.Contains(out, "\nDel ") || !cleaning && !strings.Contains("\n"+out, "\n0 upgraded, 0 newly installed, 0 to remove") {
		a.Changed = true
		a.AddDiff(host.Diff{Prepared: plan(out)})
	}
	return nil
}

// plan is the part of apt-get's output that says what it is about to do.
func plan(out string) string {
	lines := host.Lines(out)
	start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Reading state information") })
	end := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, " upgraded, ") })
	if end <= start {
		end = len(lines) - 1
	}
	return strings.Join(lines[start+1:end+1], "\n")
}

func (a *aptRun) setPolicy() (restore func() error, err error) {
	path := a.System("/usr/sbin/policy-rc.d")
	saved := path + ".playhead"
	restore = func() error { return os.Remove(path) }
	if host.Kind(saved) != "absent" || os.Rename(path, saved) == nil { // an interrupted run leaves the real one saved
		restore = func() error { return os.Rename(saved, path) }
	}
	_ = os.Remove(path)
	if err := os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\nexit %d\n", *a.PolicyStatus), 0o755); err != nil {
		return nil, errors.Join(err, restore())
	}
	return restore, nil
}
