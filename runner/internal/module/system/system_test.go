package system

import (
	"slices"
	"strings"
	"testing"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

// wantChanges ignores the calls that only ask.
func wantChanges(t *testing.T, m *moduletest.Machine, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(m.Calls(), func(call string) bool {
		return slices.ContainsFunc([]string{" show ", " is-enabled ", " status", " -n ", " -f"}, func(word string) bool { return strings.Contains(call, word) })
	})
	if !slices.Equal(got, want) {
		t.Errorf("ran\n%q, want\n%q", got, want)
	}
}

func withSystemd(t *testing.T) *moduletest.Machine {
	m := moduletest.New(t)
	m.Write("/proc/1/comm", "systemd\n")
	m.Write("/run/systemd/system/", "")
	m.Write("/active", "inactive")
	m.Write("/enabled", "disabled")
	m.StandIn("systemctl", `cd "$ROOT"; case $1:$2 in
show:web) printf 'ExecStart={ path=/bin/sh ; argv[]=a\nb=c }\nLoadState=loaded\nActiveState=%s\n' $(cat active);;
show:*) printf 'LoadState=not-found\nActiveState=inactive\n';;
is-enabled:web) cat enabled; grep -q enabled enabled;;
start:web) echo active > active;;
stop:web) echo inactive > active;;
enable:web | disable:web) echo ${1}d > enabled;;
mask:web) echo masked > enabled;;
unmask:web) echo disabled > enabled;;
list-units:*) echo 'web.service loaded active running The web'; echo 'gone.service not-found inactive dead gone.service';;
list-unit-files:*) echo 'web.service enabled enabled'; echo 'getty@.service static -';;
esac`)
	return m
}

func TestSystemd(t *testing.T) {
	m := withSystemd(t)
	m.Converges(systemd, args{"name": "web", "masked": true})
	m.Converges(systemd, args{"name": "web", "masked": false, "enabled": true})
	m.Run(systemd, args{"name": "web", "state": "reloaded", "daemon_reload": true}).Changed()
	m.Run(service, args{"name": "web", "state": "restarted"}).Changed().Want("state", "started").Want("status.ExecStart", "{ path=/bin/sh ; argv[]=a\nb=c }")
	m.Converges(service, args{"name": "web", "state": "stopped", "enabled": false})
	m.Run(systemd, args{"daemon_reload": true}).OK()
	wantChanges(t, m, "systemctl mask web", "systemctl unmask web", "systemctl enable web", "systemctl daemon-reload", "systemctl start web",
		"systemctl restart web", "systemctl disable web", "systemctl stop web", "systemctl daemon-reload")
	m.Run(service, args{"name": "none", "state": "stopped"}).Failed("Could not find the requested service none")
	m.Run(service, args{"name": "--root=/", "state": "stopped"}).Failed("starts with a dash")
	m.Run(service, args{"name": "web", "state": "stopped", "colour": "red"}).Failed("has no option colour")
}

func TestServiceFacts(t *testing.T) {
	m := withSystemd(t)
	m.StandIn("service", `echo ' [ + ]  old'`)
	m.Check(serviceFacts, nil).OK().Want("ansible_facts.services", "{"+
		"'getty@.service': {'name': 'getty@.service', 'source': 'systemd', 'state': 'unknown', 'status': 'static'}, "+
		"'gone.service': {'name': 'gone.service', 'source': 'systemd', 'state': 'stopped', 'status': 'not-found'}, "+
		"'old': {'name': 'old', 'source': 'sysv', 'state': 'running'}, "+
		"'web.service': {'name': 'web.service', 'source': 'systemd', 'state': 'running', 'status': 'enabled'}}")
}

const runScript = `cd "$ROOT"; case $2 in start) : > running;; stop) rm -f running;; status) test -e running || exit 3;; esac`

func TestInitScripts(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/etc/init.d/web", "")
	m.Write("/etc/rc3.d/", "")
	m.StandIn("service", runScript)
	m.StandIn("update-rc.d", `cd "$ROOT/etc/rc3.d"; rm -f ./*; case "$*" in *" defaults") : > S20web;; *) : > K20web;; esac`)
	m.Converges(service, args{"name": "web", "state": "started", "enabled": true}).Want("status.started.changed", true)
	m.Run(sysvinit, args{"name": "web", "state": "restarted", "sleep": 0, "args": "now"}).Changed()
	m.Converges(sysvinit, args{"name": "web", "enabled": false, "runlevels": "3"})
	wantChanges(t, m, "update-rc.d web defaults", "service web start", "service web stop now", "service web start now", "update-rc.d web disable 3")
	m.Run(sysvinit, args{"name": "web", "state": "stopped", "pattern": "webd"}).OK()
	m.Write("/proc/7/cmdline", "webd\x00-f")
	m.Run(sysvinit, args{"name": "web", "state": "stopped", "pattern": "webd -f"}).Changed()
}

func TestOpenRCIsHandedOver(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/sbin/openrc", "")
	m.StandIn("rc-status", "")
	m.Run(service, args{"name": "web", "state": "started"}).Want(host.HandOverKey, "service")
	m.Run(serviceFacts, nil).Want(host.HandOverKey, "service_facts")
}

func TestHostname(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/proc/sys/kernel/hostname", "old\n")
	m.Write("/etc/hostname", "old\n")
	m.StandIn("hostname", `[ "$1" = -f ] || echo "$1" > "$ROOT/proc/sys/kernel/hostname"`)
	m.Converges(hostname, args{"name": "web.example.com"}).Want("ansible_facts.ansible_hostname", "web")
	m.WantFile("/etc/hostname", "web.example.com\n")
	m.Write("/run/systemd/system/", "")
	m.StandIn("hostnamectl", `cd "$ROOT"; case $1 in --static) cat etc/hostname;; --pretty) echo $4 > etc/hostname;; *) echo $3 > proc/sys/kernel/hostname;; esac`)
	m.Converges(hostname, args{"name": "db"})
	wantChanges(t, m, "hostname web.example.com", "hostnamectl --pretty --static set-hostname db", "hostnamectl --transient set-hostname db")
	m.Run(hostname, args{"name": "-F"}).Failed("cannot be a machine's name")
}

func TestSysctl(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/live", "0\n")
	m.StandIn("sysctl", `cd "$ROOT"; case $1 in -e) cat live;; -w) echo "${2#*=}" > live;; -p) sed -n 's/^a.b=//p' "$2" > live;; esac`)
	task := args{"name": "a.b", "value": true, "sysctl_file": m.Write("/conf", "# kept\na.b = 0\nc = 1\n")}
	m.Converges(sysctl, task)
	m.WantFile("/conf", "# kept\na.b=1\nc=1\n")
	m.Write("/live", "0\n")
	m.Run(sysctl, task.With(args{"reload": false})).OK()
	m.Converges(sysctl, task.With(args{"reload": false, "sysctl_set": true}))
	m.Converges(sysctl, task.With(args{"state": "absent"}))
	wantChanges(t, m, "sysctl -p /conf", "sysctl -w a.b=1", "sysctl -p /conf")
	m.Run(sysctl, task.With(args{"value": "1\nd=2"})).Failed("line break")
}

func TestModprobe(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/proc/modules", "")
	m.StandIn("modprobe", `[ "$1" != --dry-run ] || exit 0; if [ "$1" = -r ]; then :; else echo "br_filter 1 0"; fi > "$ROOT/proc/modules"`)
	m.Converges(modprobe, args{"name": "br-filter", "params": "a=1", "persistent": "present"})
	m.WantFile("/etc/modules-load.d/br-filter.conf", "br-filter\n")
	m.Converges(modprobe, args{"name": "br-filter", "state": "absent", "persistent": "absent"})
	m.WantFile("/etc/modprobe.d/br-filter.conf", "#options br-filter a=1\n")
	m.WantCalls("modprobe --dry-run br-filter a=1", "modprobe br-filter a=1", "modprobe -r br-filter")
}

func TestMount(t *testing.T) {
	m := moduletest.New(t)
	const others = "# kept\n/dev/a  /  ext4  defaults 0 0\n"
	m.Write("/etc/fstab", others)
	m.Write("/proc/self/mounts", "")
	m.StandIn("mount", `for path; do :; done; [ -z "$BROKEN" ] && echo "$path" | sed 's/ /\\040/; s|.*|/dev/b & xfs rw|' > "$ROOT/proc/self/mounts"`)
	m.StandIn("umount", `: > "$ROOT/proc/self/mounts"`)
	task := args{"path": m.Path("/my data"), "src": "/dev/b", "fstype": "xfs", "state": "mounted"}
	m.Converges(mount, task)
	m.Converges(mount, task.With(args{"opts": "ro", "boot": false}))
	m.WantFile("/etc/fstab", others+"/dev/b "+m.Root+`/my\040data xfs ro,noauto 0 0`+"\n")
	m.Converges(mount, task.With(args{"state": "absent"}))
	m.WantCalls("mount /my data", "mount -o remount /my data", "umount /my data")
	m.Run(mount, args{"path": "/", "src": "/dev/a", "fstype": "ext4", "state": "present"}).OK()
	m.Run(mount, task.With(args{"state": "ephemeral"})).Changed()
	m.Converges(mount, task.With(args{"state": "unmounted"}))
	m.Env["BROKEN"] = "1"
	m.Run(mount, task).Failed("mount ended with status 1")
	m.WantFile("/etc/fstab", others)
}
