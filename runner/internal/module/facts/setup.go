// Package facts is the setup module. It reads /proc, /sys, /etc and netlink, with every subset
// at once, and starts a process only for what no file tells: see tools.go.
package facts

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/fnmatch"
)

// Modules lists the family.
var Modules = []*host.Module{setup}

// Options are those of setup, which gather_facts shares.
type Options struct {
	Subsets  []string `opt:"gather_subset" default:"all" help:"Which facts: all, min, hardware, network, virtual or a single one's name. A leading ! leaves a subset out."`
	Timeout  int      `opt:"gather_timeout" default:"10" help:"The seconds to wait for a mount or a name server."`
	Filter   []string `opt:"filter" help:"Shell patterns for the facts to return."`
	FactPath string   `opt:"fact_path,path" default:"/etc/ansible/facts.d" help:"The directory of *.fact files, in JSON or INI or as programs that print those, which make ansible_local."`
	Python   string   `opt:"_python"`
}

// machine is what collectors read. They run at once, so only local may touch the call's result.
type machine struct {
	*host.Call
	*Options
}

// read returns one of the system's small files without the space around it, or "".
func (m machine) read(path string) string {
	data, _ := os.ReadFile(m.System(path))
	return strings.TrimSpace(string(data))
}

func (m machine) has(path string) bool { return host.Exists(m.System(path)) }

func (m machine) list(directory string) []string {
	entries, _ := os.ReadDir(m.System(directory))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

func (m machine) timeout() time.Duration { return time.Duration(max(m.Timeout, 1)) * time.Second }

type collector struct {
	name    string
	minimal bool
	aliases string // single facts that may be asked for in its place
	needs   string // subsets that Ansible gathers along with it
	gather  func(machine) host.Fields
}

// prefix starts the name of each of the collector's facts.
func (c collector) prefix() string {
	if c.name == "facter" || c.name == "ohai" {
		return c.name + "_"
	}
	return "ansible_"
}

var collectors = []collector{
	{"platform", true, "system kernel kernel_version machine python_version architecture machine_id", "", platform},
	{"distribution", true, "distribution_version distribution_release distribution_major_version os_family", "", distributionFacts},
	{"lsb", true, "", "", lsb},
	{"selinux", true, "", "", selinux},
	{"apparmor", true, "", "", apparmor},
	{"fips", true, "", "", fips},
	{"caps", true, "system_capabilities system_capabilities_enforced", "", capabilities},
	{"pkg_mgr", true, "", "distribution", func(m machine) host.Fields { return host.Fields{"pkg_mgr": PackageManager(m.Call)} }},
	{"service_mgr", true, "", "platform distribution", func(m machine) host.Fields { return host.Fields{"service_mgr": ServiceManager(m.Call)} }},
	{"cmdline", true, "", "", cmdline},
	{"date_time", true, "", "", func(machine) host.Fields { return dateTime(time.Now()) }},
	{"env", true, "", "", environment},
	{"ssh_pub_keys", true, "ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public ssh_host_key_ecdsa_public ssh_host_key_ed25519_public", "", hostKeys},
	{"user", true, "user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids", "", account},
	{"dns", true, "", "", dns},
	{"python", true, "", "", python},
	{"local", true, "", "", local},
	{"hardware", false, "processor processor_cores processor_count mounts devices", "platform", hardware},
	{"network", false, "interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses", "platform distribution", network},
	{"virtual", false, "virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host", "", virtual},
	{"chroot", false, "is_chroot", "", func(m machine) host.Fields { return host.Fields{"is_chroot": IsChroot(m.Call)} }},
	{"loadavg", false, "", "", loadAverage},
	{"iscsi", false, "", "", iscsi},
	{"nvme", false, "", "", func(m machine) host.Fields { return host.Fields{"hostnqn": m.read("/etc/nvme/hostnqn")} }},
	{"fibre_channel_wwn", false, "", "", fibreChannel},
	{"systemd", false, "", "", systemd},
	{"facter", false, "", "", facter},
	{"ohai", false, "", "", ohai},
}

var setup = host.Define(spec.Spec{
	Name: "setup", Summary: "Gather facts about the host.", CheckMode: true,
	Note:   "Distributions other than Debian were tested only against copies of their release files.",
	Traits: spec.GivesFacts | spec.GathersFacts | spec.TakesPython | spec.OnlyReads,
}, func(c *host.Call, o *Options) error {
	chosen, err := choose(o.Subsets)
	if err != nil {
		return err
	}
	parts, problems := make([]host.Fields, len(chosen)), make([]any, len(chosen))
	var gathering sync.WaitGroup
	for i, one := range chosen {
		gathering.Go(func() {
			defer func() { problems[i] = recover() }()
			parts[i] = one.gather(machine{c, o})
		})
	}
	gathering.Wait()
	all := host.Fields{"gather_subset": o.Subsets, "module_setup": true}
	for i, one := range chosen {
		for name, value := range parts[i] {
			all[one.prefix()+strings.ReplaceAll(name, "-", "_")] = value
		}
		if problems[i] != nil {
			c.Warn("some facts could not be gathered: %v", problems[i])
		}
	}
	if described, ok := all["ansible_python"].(host.Fields); ok && o.Python == "" {
		all["discovered_interpreter_python"] = described["executable"]
	}
	maps.DeleteFunc(all, func(name string, _ any) bool { return !o.wants(name) })
	c.Set("ansible_facts", all)
	return nil
})

func (o *Options) wants(fact string) bool {
	return len(o.Filter) == 0 || slices.ContainsFunc(o.Filter, func(pattern string) bool {
		return pattern == "" || fnmatch.Match(pattern, fact) || fnmatch.Match("ansible_"+pattern, fact)
	})
}

// choose follows Ansible: the minimal subsets are implied, and one named outright beats any exclusion.
func choose(subsets []string) ([]collector, error) {
	added, named, excluded := map[string]bool{}, map[string]bool{}, map[string]bool{}
	if len(subsets) == 0 {
		subsets = []string{"all"}
	}
	for _, subset := range append([]string{"min"}, subsets...) {
		name, exclude := strings.CutPrefix(strings.TrimSpace(subset), "!")
		known := false
		for _, one := range collectors {
			itself := name == one.name || !exclude && slices.Contains(strings.Fields(one.aliases), name)
			if !itself && (name != "min" || !one.minimal) && (name != "all" || one.minimal) {
				continue
			}
			known = true
			if exclude {
				excluded[one.name] = true
			} else {
				added[one.name], named[one.name] = true, named[one.name] || itself
			}
		}
		if !known && !exclude {
			return nil, fmt.Errorf("gather_subset: %q is neither all, min, a subset such as hardware, network or virtual, nor a fact that names one", name)
		}
	}
	wanted := map[string]bool{}
	for _, one := range collectors {
		if named[one.name] || added[one.name] && !excluded[one.name] {
			for _, name := range append(strings.Fields(one.needs), one.name) {
				wanted[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(collectors), func(one collector) bool { return !wanted[one.name] }), nil
}
