// Package packages holds the modules that install software and say where it comes from.
package packages

import (
	"fmt"
	"slices"
	"strings"

	"playhead/runner/internal/module/facts"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// Modules lists the family.
var Modules = []*host.Module{
	anyPackage, packageFacts, pip,
	apt, aptKey, aptRepository, deb822Repository, debconf, dpkgSelections,
	dnf, rpmKey, yumRepository,
}

type packageOptions struct {
	Names  []string  `opt:"name" help:"The packages."`
	State  string    `opt:"state" help:"present, absent, or another state that the package manager's module takes."`
	Use    string    `opt:"use" default:"auto" help:"The package manager: apt, dnf, dnf5, yum, apk, pacman or zypper. The variable ansible_package_use also sets it."`
	Others spec.Dict `opt:"_others"`
}

var anyPackage = host.Define(spec.Spec{
	Name: "package", Summary: "Install or remove packages with the host's own package manager.", CheckMode: true, DiffMode: true,
	Note:   "Other options go to apt or dnf. apk, pacman and zypper take only update_cache, and were tested only against stand-ins.",
	Traits: spec.CanPredict | spec.MayDownload,
}, func(c *host.Call, o *packageOptions) error {
	manager := o.Use[strings.LastIndexByte(o.Use, '.')+1:]
	if manager == "auto" {
		manager = facts.PackageManager(c)
	}
	args := o.Others
	if o.Names != nil {
		args = append(args, spec.Entry{Key: "name", Value: o.Names})
	}
	if o.State != "" {
		args = append(args, spec.Entry{Key: "state", Value: o.State})
	}
	switch manager {
	case "apt":
		return c.Delegate(apt, args)
	case "dnf", "dnf5", "yum":
		return c.Delegate(dnf, args)
	}
	m, known := plainManagers[manager]
	if !known {
		return fmt.Errorf("the package manager %q is not supported; apt, dnf, yum, apk, pacman and zypper are", manager)
	}
	var plain plainOptions
	if err := new(spec.Decoder).Decode("package with "+manager, args, &plain); err != nil {
		return err
	}
	return m.converge(c, &plain)
})

type plainOptions struct {
	Names       []string `opt:"name,required"`
	State       string   `opt:"state" default:"present" choices:"absent installed latest present removed"`
	UpdateCache bool     `opt:"update_cache"`
}

// plainManager is a package manager that has no module of its own. Each field is a command.
type plainManager struct {
	database                                 string
	query, refresh, install, upgrade, remove string
	outdated                                 string // prints the name of each package that has an update
}

var plainManagers = map[string]plainManager{
	"apk": {"/lib/apk", "apk info -e", "apk update", "apk add", "apk add --upgrade", "apk del", "apk version -q -l <"},
	"pacman": {
		"/var/lib/pacman", "pacman -T", "pacman -Sy", "pacman -S --noconfirm --needed", "pacman -S --noconfirm --needed",
		"pacman -R --noconfirm", "pacman -Quq",
	},
	"zypper": {
		rpmDatabase, "rpm -q --whatprovides", "zypper -n refresh", "zypper -n install -l --no-recommends", "zypper -n install -l --no-recommends",
		"zypper -n remove", "zypper -n -q list-updates",
	},
}

func (m plainManager) converge(c *host.Call, o *plainOptions) error {
	if err := host.Operands("the package", o.Names...); err != nil {
		return err
	}
	if _, err := c.Lock(c.System(m.database)); err != nil {
		return err
	}
	if o.UpdateCache && !c.Check {
		if _, err := c.Tool(strings.Fields(m.refresh)...); err != nil {
			return err
		}
	}
	command, wanted := m.install, o.State != "absent" && o.State != "removed"
	var outdated []string
	if !wanted {
		command = m.remove
	} else if o.State == "latest" {
		out, err := c.Run(host.Command{Args: strings.Fields(m.outdated)})
		if err != nil {
			return err
		}
		command, outdated = m.upgrade, strings.Fields(out.Stdout)
	}
	names := slices.DeleteFunc(o.Names, func(name string) bool {
		return c.Succeeds(append(strings.Fields(m.query), name)...) == wanted && !slices.Contains(outdated, name)
	})
	if len(names) == 0 {
		return nil
	}
	return c.ChangeWith(host.Command{Args: append(strings.Fields(command), names...), Live: true})
}

// drive runs a package manager where the operator can watch, and returns what it printed in the result too.
func drive(c *host.Call, command host.Command) (string, error) {
	command.Live = true
	out, err := c.Must(command)
	c.SetAll(host.Fields{"stdout": out.Stdout, "stderr": out.Stderr})
	return out.Stdout, err
}
