package facts

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
)

// Distribution is the system's, under Ansible's names. What is not known is "NA".
type Distribution struct {
	Name, Family, Version, Major, Release string

	minor, file, variety string
}

// distributions maps the ID of os-release to a name and a family.
var distributions = map[string][2]string{
	"debian": {"Debian", "Debian"}, "raspbian": {"Debian", "Debian"}, "ubuntu": {"Ubuntu", "Debian"}, "linuxmint": {"Linux Mint", "Debian"},
	"kali": {"Kali", "Debian"}, "devuan": {"Devuan", "Debian"}, "pop": {"Pop!_OS", "Debian"},
	"rhel": {"RedHat", "RedHat"}, "centos": {"CentOS", "RedHat"}, "fedora": {"Fedora", "RedHat"}, "rocky": {"Rocky", "RedHat"},
	"almalinux": {"AlmaLinux", "RedHat"}, "ol": {"OracleLinux", "RedHat"}, "amzn": {"Amazon", "RedHat"}, "cloudlinux": {"CloudLinux", "RedHat"},
	"sles": {"SLES", "Suse"}, "sles_sap": {"SLES_SAP", "Suse"}, "sled": {"SLED", "Suse"}, "suse": {"SUSE", "Suse"},
	"opensuse-leap": {"openSUSE Leap", "Suse"}, "opensuse-tumbleweed": {"openSUSE Tumbleweed", "Suse"},
	"alpine": {"Alpine", "Alpine"}, "arch": {"Archlinux", "Archlinux"}, "archarm": {"Archlinux", "Archlinux"},
	"manjaro": {"Archlinux", "Archlinux"}, "gentoo": {"Gentoo", "Gentoo"},
	"openEuler": {"openEuler", "RedHat"}, "euleros": {"EulerOS", "RedHat"}, "alinux": {"Alibaba", "RedHat"}, "flatcar": {"Flatcar", "Flatcar"},
	"eurolinux": {"EuroLinux", "RedHat"}, "tencentos": {"TencentOS", "RedHat"}, "virtuozzo": {"Virtuozzo", "RedHat"}, "miraclelinux": {"MIRACLE", "RedHat"},
	"opensuse-microos": {"openSUSE MicroOS", "Suse"}, "sle-micro": {"SLE-Micro", "Suse"}, "sl-micro": {"SL-Micro", "Suse"},
}

// assignments reads a file of NAME=value lines.
func assignments(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return values
}

func (m machine) osRelease() map[string]string {
	return assignments(cmp.Or(m.read("/etc/os-release"), m.read("/usr/lib/os-release")))
}

func submatch(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// Identify reads the release files.
func Identify(c *host.Call) Distribution {
	m := machine{Call: c}
	release := m.osRelease()
	d := Distribution{Name: cmp.Or(release["NAME"], "OtherLinux"), Version: release["VERSION_ID"], Release: release["VERSION_CODENAME"], file: "/etc/os-release"}
	for i, id := range append([]string{release["ID"]}, strings.Fields(release["ID_LIKE"])...) {
		if known, ok := distributions[id]; ok && d.Family == "" {
			d.Family = known[1]
			if i == 0 {
				d.Name = known[0]
			}
		}
	}
	if len(release) == 0 && runtime.GOOS == "darwin" {
		d = Distribution{Name: "MacOSX", Family: "Darwin"}
		d.Version = submatch(`<key>ProductVersion</key>\s*<string>(.*?)<`, m.read("/System/Library/CoreServices/SystemVersion.plist"))
	}
	d.Family = cmp.Or(d.Family, d.Name)
	d.refine(m, release)
	d.Version = cmp.Or(d.Version, "NA")
	d.Major, _, _ = strings.Cut(d.Version, ".")
	if d.Name != "Fedora" {
		d.Release = cmp.Or(d.Release, "NA")
	}
	return d
}

// refine adds what each family keeps outside os-release.
func (d *Distribution) refine(m machine, release map[string]string) {
	d.variety = d.Family
	switch {
	case d.Name == "Debian":
		if version := m.read("/etc/debian_version"); d.Version != "" && strings.HasPrefix(version, d.Version+".") {
			d.Version, d.minor = version, version[len(d.Version)+1:]
		}
		d.Release = cmp.Or(d.Release, submatch(`\((.+)\)`, release["VERSION"]))
	case d.Name == "Amazon":
		d.variety = "Amazon"
		d.minor = cmp.Or(submatch(`\.(\d+)`, d.Version), "NA")
	case d.Family == "RedHat":
		d.file = "/etc/redhat-release"
		line := m.read(d.file)
		if d.Name == "CentOS" {
			d.Version = cmp.Or(submatch(`release (\d+\.\d+)`, line), d.Version)
		}
		if strings.Contains(release["NAME"], "Stream") {
			d.Release = "Stream"
		} else if d.Name != "Fedora" && d.Name != "OracleLinux" {
			d.Release = cmp.Or(d.Release, submatch(`\((.+)\)`, release["VERSION"]), submatch(`\((.+)\)`, line))
		}
	case d.Family == "Suse":
		d.variety = "SUSE"
		d.Release = submatch(`^\d+\.(\d+)`, d.Version)
		if strings.HasPrefix(d.Name, "SLE") {
			d.Release = cmp.Or(d.Release, "0")
		}
	case d.Family == "Alpine":
		d.file = "/etc/alpine-release"
		d.Version = cmp.Or(m.read(d.file), d.Version)
	case d.Family == "Archlinux":
		d.file = "/etc/arch-release"
	}
}

func distributionFacts(m machine) host.Fields {
	d := Identify(m.Call)
	facts := host.Fields{
		"distribution": d.Name, "os_family": d.Family, "distribution_version": d.Version,
		"distribution_major_version": d.Major, "distribution_release": d.Release,
		"distribution_file_path": d.file, "distribution_file_variety": d.variety, "distribution_file_parsed": true,
	}
	if d.minor != "" {
		facts["distribution_minor_version"] = d.minor
	}
	return facts
}

// lsb gives what lsb_release would print, which is taken from the same files.
func lsb(m machine) host.Fields {
	facts := host.Fields{}
	file := assignments(m.read("/etc/lsb-release"))
	if len(file) > 0 || m.Find("lsb_release") != "" {
		release := m.osRelease()
		version := cmp.Or(file["DISTRIB_RELEASE"], release["VERSION_ID"], "n/a")
		major, _, _ := strings.Cut(version, ".")
		facts = host.Fields{
			"id": cmp.Or(file["DISTRIB_ID"], Identify(m.Call).Name), "release": version, "major_release": major,
			"codename":    cmp.Or(file["DISTRIB_CODENAME"], release["VERSION_CODENAME"], "n/a"),
			"description": cmp.Or(file["DISTRIB_DESCRIPTION"], release["PRETTY_NAME"]),
		}
	}
	return host.Fields{"lsb": facts}
}

// PackageManager names the system's package tool, or "unknown".
func PackageManager(c *host.Call) string {
	m := machine{Call: c}
	switch Identify(c).Family {
	case "Debian":
		return "apt"
	case "RedHat":
		if filepath.Base(host.RealPath(m.System("/usr/bin/dnf"))) == "dnf5" {
			return "dnf5"
		}
	}
	for _, tool := range [][2]string{
		{"/usr/bin/zypper", "zypper"}, {"/sbin/apk", "apk"}, {"/usr/bin/pacman", "pacman"}, {"/usr/bin/dnf", "dnf"}, {"/usr/bin/microdnf", "dnf"},
		{"/usr/bin/yum", "yum"}, {"/usr/bin/apt-get", "apt"}, {"/usr/bin/emerge", "portage"}, {"/usr/bin/xbps-install", "xbps"},
		{"/opt/homebrew/bin/brew", "homebrew"}, {"/usr/local/bin/brew", "homebrew"},
	} {
		if m.has(tool[0]) {
			return tool[1]
		}
	}
	return "unknown"
}

// ServiceManager names the init system: the first process, or what is installed if that is only a shell.
func ServiceManager(c *host.Call) string {
	m := machine{Call: c}
	first := filepath.Base(m.read("/proc/1/comm"))
	if first != "." && first != "init" && !strings.HasSuffix(first, "sh") {
		return cmp.Or(map[string]string{"procd": "openwrt_init", "runit-init": "runit", "svscan": "svc", "openrc-init": "openrc"}[first], first)
	}
	initTarget, _ := os.Readlink(m.System("/sbin/init"))
	systemctl := m.Find("systemctl") != ""
	switch {
	case m.has("/sbin/launchd"):
		return "launchd"
	case systemctl && slices.ContainsFunc([]string{"/run/systemd/system", "/dev/.run/systemd", "/dev/.systemd"}, m.has):
		return "systemd"
	case m.Find("initctl") != "" && m.has("/etc/init"):
		return "upstart"
	case m.has("/sbin/openrc"):
		return "openrc"
	case systemctl && filepath.Base(initTarget) == "systemd":
		return "systemd"
	case m.has("/etc/init.d"):
		return "sysvinit"
	}
	return "service"
}
