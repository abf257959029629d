package facts

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
	"playhead/runner/lib/shlex"
)

func platform(m machine) host.Fields {
	var u unix.Utsname
	_ = unix.Uname(&u) // it cannot fail
	text := unix.ByteSliceToString
	node, hardware := text(u.Nodename[:]), text(u.Machine[:])
	short, _, _ := strings.Cut(node, ".")
	full := m.fullName(node)
	_, domain, _ := strings.Cut(full, ".")
	facts := host.Fields{
		"system": text(u.Sysname[:]), "kernel": text(u.Release[:]), "kernel_version": text(u.Version[:]),
		"machine": hardware, "architecture": hardware, "userspace_bits": strconv.Itoa(strconv.IntSize),
		"nodename": node, "hostname": short, "fqdn": full, "domain": domain,
	}
	if hardware == "x86_64" {
		facts["userspace_architecture"] = hardware
	} else if strings.HasSuffix(hardware, "86") {
		facts["architecture"], facts["userspace_architecture"] = "i386", "i386"
	}
	if id := cmp.Or(m.read("/var/lib/dbus/machine-id"), m.read("/etc/machine-id")); id != "" {
		facts["machine_id"] = id
	}
	return facts
}

// fullName is Python's getfqdn: of the names of the host's address, the first with a dot.
func (m machine) fullName(node string) string {
	for line := range strings.Lines(m.read("/etc/hosts")) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 && slices.Contains(words[1:], node) {
			return dotted(words[1:])
		}
	}
	if m.System("/") != "/" {
		return node // these are not the files of the machine that a name server knows
	}
	ctx, cancel := context.WithTimeout(m.Context, m.timeout())
	defer cancel()
	if addresses, _ := net.DefaultResolver.LookupHost(ctx, node); len(addresses) > 0 {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, addresses[0]); len(names) > 0 {
			return dotted(names)
		}
	}
	return node
}

func dotted(names []string) string {
	i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(strings.TrimSuffix(name, "."), ".") })
	return strings.TrimSuffix(names[max(i, 0)], ".")
}

// python describes the interpreter that Ansible would use, for roles that choose packages by it.
func python(m machine) host.Fields {
	executable := FindPython(m.Call, m.Python)
	if executable == "" || !m.has("/proc") { // on macOS it may be only an installer's stub
		return nil
	}
	var major, minor, micro int
	if _, err := fmt.Sscanf(m.Ask(executable, "-V"), "Python %d.%d.%d", &major, &minor, &micro); err != nil {
		return nil
	}
	return host.Fields{
		"python_version": fmt.Sprintf("%d.%d.%d", major, minor, micro),
		"python": host.Fields{
			"executable": executable, "type": "cpython", "has_sslcontext": true, "version_info": []any{major, minor, micro, "final", 0},
			"version": host.Fields{"major": major, "minor": minor, "micro": micro, "releaselevel": "final", "serial": 0},
		},
	}
}

// FindPython gives the interpreter that the operator has named, or else the first that Ansible 2.20 would look for.
func FindPython(c *host.Call, named string) string {
	names := strings.Fields("python3.14 python3.13 python3.12 python3.11 python3.10 python3.9")
	names = append(names, c.System("/usr/bin/python3"), "python3")
	if words := strings.Fields(named); len(words) > 0 {
		names = words[len(words)-1:] // as in "/usr/bin/env python3"
	}
	for _, name := range names {
		if path := c.Find(name); path != "" {
			return path
		}
	}
	return ""
}

func selinux(m machine) host.Fields {
	facts := host.Fields{"status": "disabled"}
	if enforce := m.read("/sys/fs/selinux/enforce"); enforce != "" {
		config := assignments(m.read("/etc/selinux/config"))
		facts = host.Fields{
			"status": "enabled", "mode": map[string]string{"0": "permissive", "1": "enforcing"}[enforce],
			"config_mode": cmp.Or(config["SELINUX"], "unknown"), "type": cmp.Or(config["SELINUXTYPE"], "unknown"),
			"policyvers": number(m.read("/sys/fs/selinux/policyvers")),
		}
	}
	return host.Fields{"selinux": facts, "selinux_python_present": true}
}

func apparmor(m machine) host.Fields {
	status := host.Either(m.has("/sys/kernel/security/apparmor"), "enabled", "disabled")
	return host.Fields{"apparmor": host.Fields{"status": status}}
}

func fips(m machine) host.Fields {
	return host.Fields{"fips": m.read("/proc/sys/crypto/fips_enabled") == "1"}
}

const capabilityNames = `chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap linux_immutable
	net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio sys_chroot sys_ptrace sys_pacct
	sys_admin sys_boot sys_nice sys_resource sys_time sys_tty_config mknod lease audit_write audit_control setfcap
	mac_override mac_admin syslog wake_alarm block_suspend audit_read perfmon bpf checkpoint_restore`

func capabilities(m machine) host.Fields {
	bits, err := strconv.ParseUint(submatch(`CapEff:\s*(\w+)`, m.read("/proc/self/status")), 16, 64)
	if err != nil {
		return host.Fields{"system_capabilities_enforced": "N/A", "system_capabilities": "N/A"}
	}
	held := []string{}
	if bits == 1<<(number(m.read("/proc/sys/kernel/cap_last_cap"))+1)-1 {
		return host.Fields{"system_capabilities_enforced": "False", "system_capabilities": held}
	}
	for i, name := range strings.Fields(capabilityNames) {
		if bits&(1<<i) != 0 {
			held = append(held, "cap_"+name)
		}
	}
	return host.Fields{"system_capabilities_enforced": "True", "system_capabilities": held}
}

func cmdline(m machine) host.Fields {
	words, _ := shlex.Split(m.read("/proc/cmdline"))
	if len(words) == 0 {
		return nil
	}
	last, every := host.Fields{}, host.Fields{}
	for _, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		if !hasValue {
			last[name], every[name] = true, true
			continue
		}
		last[name] = value
		switch earlier := every[name].(type) {
		case string:
			every[name] = []string{earlier, value}
		case []string:
			every[name] = append(earlier, value)
		default:
			every[name] = value
		}
	}
	return host.Fields{"cmdline": last, "proc_cmdline": every}
}

func dateTime(now time.Time) host.Fields {
	epoch := strconv.FormatInt(now.Unix(), 10)
	summer := now
	for _, month := range []time.Month{time.January, time.July} {
		if t := time.Date(now.Year(), month, 1, 0, 0, 0, 0, now.Location()); t.IsDST() {
			summer = t
		}
	}
	facts := host.Fields{
		"epoch": epoch, "epoch_int": epoch, "tz_dst": summer.Format("MST"),
		"iso8601": now.UTC().Format("2006-01-02T15:04:05Z"), "iso8601_micro": now.UTC().Format("2006-01-02T15:04:05.000000Z"),
		"iso8601_basic":  strings.Replace(now.Format("20060102T150405.000000"), ".", "", 1),
		"weekday_number": strconv.Itoa(int(now.Weekday())),
		"weeknumber":     fmt.Sprintf("%02d", (now.YearDay()+6-(int(now.Weekday())+6)%7)/7),
	}
	for name, layout := range map[string]string{
		"year": "2006", "month": "01", "day": "02", "hour": "15", "minute": "04", "second": "05", "weekday": "Monday",
		"date": time.DateOnly, "time": time.TimeOnly, "tz": "MST", "tz_offset": "-0700", "iso8601_basic_short": "20060102T150405",
	} {
		facts[name] = now.Format(layout)
	}
	return host.Fields{"date_time": facts}
}

func environment(m machine) host.Fields {
	env := host.Fields{}
	for _, entry := range m.ModuleEnviron() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return host.Fields{"env": env}
}

func hostKeys(m machine) host.Fields {
	facts := host.Fields{}
	for _, kind := range []string{"dsa", "rsa", "ecdsa", "ed25519"} {
		if words := strings.Fields(m.read("/etc/ssh/ssh_host_" + kind + "_key.pub")); len(words) > 1 {
			facts["ssh_host_key_"+kind+"_public"], facts["ssh_host_key_"+kind+"_public_keytype"] = words[1], words[0]
		}
	}
	return facts
}

func account(m machine) host.Fields {
	user, known := m.User(cmp.Or(m.Getenv("LOGNAME"), m.Getenv("USER")))
	if !known {
		if user, known = m.UserByID(os.Getuid()); !known {
			user = host.User{Name: strconv.Itoa(os.Getuid()), UID: os.Getuid(), GID: os.Getgid(), Home: m.Getenv("HOME")}
		}
	}
	return host.Fields{
		"user_id": user.Name, "user_uid": user.UID, "user_gid": user.GID, "user_gecos": user.Comment, "user_dir": user.Home, "user_shell": user.Shell,
		"real_user_id": os.Getuid(), "effective_user_id": os.Geteuid(), "real_group_id": os.Getgid(), "effective_group_id": os.Getegid(),
	}
}

func dns(m machine) host.Fields {
	facts, options := host.Fields{}, host.Fields{}
	var servers []string
	for _, words := range host.Rows(m.read("/etc/resolv.conf"), 2) {
		switch words[0] {
		case "nameserver":
			servers = append(servers, words[1:]...)
			facts["nameservers"] = servers
		case "domain":
			facts["domain"] = words[1]
		case "search", "sortlist":
			facts[words[0]] = words[1:]
		case "options":
			for _, option := range words[1:] {
				if name, value, hasValue := strings.Cut(option, ":"); hasValue {
					options[name] = value
				} else {
					options[name] = true
				}
			}
			facts["options"] = options
		}
	}
	return host.Fields{"dns": facts}
}

// IsChroot reports whether the agent has another root directory than the first process.
func IsChroot(c *host.Call) bool {
	ours, oursErr := os.Stat(c.System("/"))
	first, firstErr := os.Stat(c.System("/proc/1/root/") + "/.")
	return c.Getenv("debian_chroot") != "" || oursErr == nil && firstErr == nil && !os.SameFile(ours, first)
}

func loadAverage(m machine) host.Fields {
	var one, five, fifteen host.Float
	if _, err := fmt.Sscan(m.read("/proc/loadavg"), &one, &five, &fifteen); err != nil {
		return nil
	}
	return host.Fields{"loadavg": host.Fields{"1m": one, "5m": five, "15m": fifteen}}
}

func iscsi(m machine) host.Fields {
	return host.Fields{"iscsi_iqn": assignments(m.read("/etc/iscsi/initiatorname.iscsi"))["InitiatorName"]}
}

func fibreChannel(m machine) host.Fields {
	names := []string{}
	for _, adapter := range m.list("/sys/class/fc_host") {
		names = append(names, strings.TrimPrefix(m.read("/sys/class/fc_host/"+adapter+"/port_name"), "0x"))
	}
	return host.Fields{"fibre_channel_wwn": names}
}

func number(text string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(text))
	return n
}
