package packages

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/fnmatch"
)

type aptOptions struct {
	Names           []string `opt:"name|package|pkg" excludes:"deb" help:"The packages: NAME, NAME=VERSION or NAME>=VERSION. Names and versions may hold wildcards."`
	State           string   `opt:"state" default:"present" choices:"absent build-dep fixed latest present" help:"What to do with them."`
	Deb             string   `opt:"deb,path" help:"A .deb file on the host, or its URL."`
	Upgrade         string   `opt:"upgrade" default:"no" choices:"dist full no safe yes" help:"Upgrade every package. dist and full may remove some."`
	UpdateCache     bool     `opt:"update_cache|update-cache,nullable" help:"Run apt-get update first."`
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
}, func(c *host.Call, o *aptOptions) (err error) {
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
	// A lone star means something only with state: latest. It must not stand for every package.
	o.Names = slices.DeleteFunc(o.Names, func(name string) bool { return name == "*" })
	if o.Clean {
		c.SetAll(host.Fields{"msg": "", "stdout": "", "stderr": ""})
		if err := c.Change("apt-get", "clean"); err != nil || !hasWork {
			return err
		}
		c.Changed = false
	}
	updated, err := a.updateCache()
	if err != nil {
		return err
	}
	if !hasWork && (o.UpdateCache || o.ValidTime != 0) {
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
		if slices.ContainsFunc(o.Names, func(name string) bool { return name != "*" }) {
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

// updateCache updates the cache if that is asked for and due.
func (a *aptRun) updateCache() (updated bool, err error) {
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
		return a.get("dist-upgrade")
	case a.Upgrade != "no":
		return a.get("upgrade", "--with-new-pkgs")
	case a.Deb != "":
		return a.installFiles()
	case len(a.Names) == 0 && a.Autoclean:
		return a.get("autoclean")
	case len(a.Names) == 0 && a.Autoremove:
		return a.get("autoremove")
	case len(a.Names) == 0:
		return nil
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

// expand resolves the wildcards in names.
func (a *aptRun) expand() (names []string, err error) {
	for _, wanted := range a.Names {
		pattern := parseRequest(wanted).name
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
				names = append(names, name) // Ansible drops the version of a pattern
			}
		}
		if len(names) == count {
			return nil, unavailable(pattern)
		}
	}
	return names, nil
}

// flags gives each of apt-get's commands only the options that Ansible gives it.
func (a *aptRun) flags(verb string) host.Args {
	// Pattern-Only keeps an unknown name from being tried as a regular expression.
	args := host.Args{"apt-get", "-y", "-o", "APT::Cmd::Pattern-Only=true", "-o", "DPkg::Lock::Timeout=" + strconv.Itoa(a.LockTimeout)}
	for option := range strings.SplitSeq(a.DpkgOptions, ",") {
		args.If(option != "", "-o", "Dpkg::Options::=--"+option)
	}
	installing := verb == "install" || verb == "build-dep"
	upgrading := verb == "upgrade" || verb == "dist-upgrade"
	if installing && a.Recommends != nil {
		args = append(args, "-o", "APT::Install-Recommends="+strconv.FormatBool(*a.Recommends))
	}
	if installing || upgrading {
		args.Value("--target-release=", a.Release)
		args.If(a.Unauthenticated, "--allow-unauthenticated")
		args.If(a.Downgrade, "--allow-downgrades")
		args.If(a.NoRemove, "--no-remove")
	}
	args.If(a.Force, "--force-yes")
	args.If(a.ChangeHeld && (installing || verb == "remove"), "--allow-change-held-packages")
	args.If(a.Purge && (verb == "remove" || verb == "autoremove" || verb == "autoclean"), "--purge")
	args.If(a.Autoremove && (upgrading || verb == "install" || verb == "remove"), "--auto-remove")
	return args
}

// run runs apt-get or dpkg under the task's policy_rc_d. In check mode they only simulate.
func (a *aptRun) run(program host.Args, words ...string) (out string, err error) {
	a.Touched = true // and what it prints is not the same in check mode
	program.If(a.Check, "--simulate")
	if a.PolicyStatus != nil && !a.Check {
		restore, failed := a.setPolicy()
		if failed != nil {
			return "", failed
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	return drive(a.Call, host.Command{Args: append(program, words...), Env: aptEnvironment})
}

// get runs apt-get, and takes its word for whether anything changed.
func (a *aptRun) get(words ...string) error {
	verb := words[0]
	out, err := a.run(a.flags(verb), words...)
	if err != nil {
		if _, rest, unknown := strings.Cut(err.Error(), "Unable to locate package "); unknown {
			return unavailable(host.Lines(rest)[0])
		}
		return err
	}
	if verb == "dist-upgrade" || verb == "upgrade" {
		a.Set("msg", out)
	}
	changed := !strings.Contains("\n"+out, "\n0 upgraded, 0 newly installed, 0 to remove")
	if verb == "autoclean" {
		changed = strings.Contains(out, "\nDel ")
	}
	if changed {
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
