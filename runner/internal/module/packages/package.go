// Package packages holds the modules that install software and say where it comes from.
package packages

import (
	"fmt"
	"slices"

	"playhead/runner/internal/module/facts"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/fqcn"
)

// Modules lists the family.
var Modules = []*host.Module{
	anyPackage, packageFacts, pip,
	apt, aptKey, aptRepository, deb822Repository, debconf, dpkgSelections,
	dnf, rpmKey, yumRepository,
}

type packageOptions struct {
	Names  []string  `opt:"name" help:"The packages."`
	State  string    `opt:"state,nonempty" help:"present, absent, or another state that the package manager's module takes."`
	Use    string    `opt:"use" default:"auto" help:"The package manager: apt, dnf, dnf5, yum, apk, pacman, zypper, portage, xbps, opkg or homebrew. The default is the variable ansible_package_use, or else the fact pkg_mgr."`
	Others spec.Dict `opt:"_others"`

	Defaults spec.Dict `opt:"_defaults"` // by back end
}

// BackEnds lists the package managers that package knows.
var BackEnds = []string{"apt", "dnf", "dnf5", "yum", "apk", "pacman", "zypper", "portage", "xbps", "opkg", "homebrew"}

var anyPackage = host.Define(spec.Spec{
	Name: "package", Summary: "Install or remove packages with the host's own package manager.", CheckMode: true, DiffMode: true,
	Note:   "Other options go to apt or dnf. For any other package manager the task is handed to Ansible's module of that name.",
	Traits: spec.CanPredict | spec.MayDownload | spec.Settles,
}, func(c *host.Call, o *packageOptions) error {
	manager := fqcn.Base(o.Use)
	if manager == "auto" {
		manager = facts.PackageManager(c)
	}
	if err := host.Operands("the package", o.Names...); err != nil {
		return err
	}
	args := o.Others
	if o.Names != nil {
		args = append(args, spec.Entry{Key: "name", Value: o.Names})
	}
	if o.State != "" {
		args = append(args, spec.Entry{Key: "state", Value: o.State})
	}
	defaults := o.Defaults.Get(manager)
	switch manager {
	case "apt":
		return c.Delegate(apt, args, defaults)
	case "dnf", "yum":
		return c.Delegate(dnf, args, defaults)
	case "dnf5":
		return c.Delegate(dnf, append(args, spec.Entry{Key: "use_backend", Value: manager}), defaults)
	}
	if slices.Contains(BackEnds, manager) {
		return host.HandOver(manager)
	}
	return fmt.Errorf("package does not know the package manager %q: use its own module", manager)
})

// drive runs a package manager where the operator can watch, and returns what it printed in the result too.
func drive(c *host.Call, command host.Command) (string, error) {
	command.Live = true
	out, err := c.Must(command)
	c.SetAll(host.Fields{"stdout": out.Stdout, "stderr": out.Stderr})
	return out.Stdout, err
}
