//go:build fleet

// These tests run the whole program on the fleet, for what depends on more than the transport.

package transport

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var built = sync.OnceValues(func() (string, error) {
	path := filepath.Join(os.Getenv("FLEET_DIR"), "playhead")
	cmd := exec.Command("go", "build", "-tags", "agents", "-trimpath", "-buildvcs=false", "-o", path, "playhead/cmd/playhead")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// playing is one run of the program.
type playing struct {
	*exec.Cmd
	t   *testing.T
	log string
}

// prepare readies a play of these tasks for the hosts of an INI inventory.
func prepare(t *testing.T, hosts, tasks string, flags ...string) *playing {
	t.Helper()
	if os.Getenv("FLEET_DIR") == "" {
		t.Fatal("these tests run only inside lab/fleet")
	}
	path, err := built()
	check(t, err)
	dir := t.TempDir()
	write(t, dir+"/hosts", hosts+"\n", 0o600)
	write(t, dir+"/play.yml", "- hosts: all\n  gather_facts: false\n  tasks:"+tasks+"\n", 0o600)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	p := &playing{exec.CommandContext(ctx, path, append([]string{"run", "-i", "hosts", "play.yml"}, flags...)...), t, dir + "/log"}
	log := must(os.Create(p.log))
	t.Cleanup(func() { log.Close() })
	p.Dir, p.Stdout, p.Stderr = dir, log, log
	p.Env = append(os.Environ(), "XDG_STATE_HOME="+dir, "XDG_CACHE_HOME="+dir, "XDG_DATA_HOME="+dir)
	return p
}

func playbook(t *testing.T, hosts, tasks string, flags ...string) *playing {
	t.Helper()
	p := prepare(t, hosts, tasks, flags...)
	check(t, p.Start())
	return p
}

func (p *playing) await(text string) {
	p.t.Helper()
	eventually(p.t, "the run prints "+text, func() bool { return strings.Contains(read(p.log), text) })
}

// ends waits for the exit status, and expects each pattern in the output.
func (p *playing) ends(status int, patterns ...string) string {
	p.t.Helper()
	_ = p.Wait()
	printed := read(p.log)
	if got := p.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("exit status %d, want %d:\n%.4000s", got, status, printed)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(printed) {
			p.t.Errorf("nothing matches %s in:\n%.4000s", pattern, printed)
		}
	}
	return printed
}

func onHost(host, path string) string {
	return filepath.Join(os.Getenv("FLEET_DIR"), host, "root", path)
}

func TestFleetProgramSignals(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 99, syscall.SIGTERM: 99, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			const later = "until [ -e /srv/later ]; do sleep 0.05; done; touch /srv/lives-"
			change(t, "web1", "true", "rm -f /srv/later /srv/lives-*")
			p := prepare(t, "agent ansible_host=web1\nhomeless ansible_host=web1 ansible_become_user=nobody\nraw ansible_host=web2\n"+
				"script ansible_host=web2\nmodule ansible_host=web2", `
    - shell: nohup sh -c '`+later+`daemon' >/dev/null 2>&1 &
      when: inventory_hostname == 'agent'
    - shell: `+later+`job
      async: 100
      poll: 0
      when: inventory_hostname == 'agent'
    - action: "{{ {'raw': 'raw', 'script': 'script', 'module': 'slow'}.get(inventory_hostname, 'shell') }}"
      args: "{{ {} if inventory_hostname == 'module' else {'_raw_params': './library/slow' if inventory_hostname == 'script' else 'sleep 4321 | cat'} }}"`,
				"-u", "deploy", "--become")
			write(t, p.Dir+"/library/slow", "#!/bin/sh\nsleep 4321 | cat\n", 0o700)
			check(t, p.Start())
			sleepers := func(host string) int {
				return strings.Count(admin(t, host, "grep -hsx cat /proc/[0-9]*/comm || true"), "cat")
			}
			eventually(t, "the tasks run", func() bool { return sleepers("web1") >= 2 && sleepers("web2") >= 3 })
			check(t, p.Process.Signal(signal))
			p.ends(status)
			for _, host := range []string{"web1", "web2"} {
				eventually(t, "all has ended on "+host, func() bool { return processes(t, host, "sleep 432[1]|--playhead-agen[t]") == "" })
				equal(t, "files left on "+host, admin(t, host, "find /tmp -mindepth 1; find /root /home -name '.playhead-*'"), "")
			}
			admin(t, "web1", "touch /srv/later")
			eventually(t, "the daemon and the job finish", func() bool { return len(list(onHost("web1", "srv/lives-*"))) == 2 })
		})
	}
}

func TestFleetProgramBastion(t *testing.T) {
	const tasks = `
    - shell: echo "from ${SSH_CLIENT%% *}"
    - shell: echo "logins $(cat /proc/[0-9]*/cmdline | grep -a -o 'sshd[a-z-]*. ap[p] .priv.' | wc -l)"
      delegate_to: bastion
      run_once: true
      vars: {ansible_ssh_common_args: ""}`
	for name, way := range map[string]struct{ hosts, flag string }{
		"a variable": {"web[1:2] ansible_ssh_common_args='-o ProxyCommand=\"ssh -W %h:%p -q app@bastion\"'", "-v"},
		"a flag":     {"web[1:2]", "--ssh-common-args=-J app@bastion"},
	} {
		t.Run(name, func(t *testing.T) {
			eventually(t, "earlier logins have ended", func() bool { return processes(t, "bastion", "sshd[a-z-]*: ap[p]") == "" })
			playbook(t, way.hosts, tasks, "-v", way.flag).ends(0, `web1.*from 198\.18\.0\.4`, `web2.*from 198\.18\.0\.4`, `"logins 1"`)
		})
	}
}

func TestFleetProgramPasswordsAndBecome(t *testing.T) {
	need(t, "doas")
	change(t, "web1", "echo permit ops > /etc/doas.conf", "rm /etc/doas.conf")
	printed := playbook(t, `
login  ansible_user=ops ansible_password=opspass ansible_ssh_extra_args='-o PubkeyAuthentication=no' ansible_become=false
guess  ansible_user=ops ansible_password=a-guess ansible_ssh_extra_args='-o PubkeyAuthentication=no'
sudo   ansible_user=ops ansible_become_password=opspass ansible_become_user=app
su     ansible_user=app ansible_become_password=opspass ansible_become_user=ops ansible_become_method=su
doas   ansible_user=ops ansible_become_password=opspass ansible_become_method=doas
wrong  ansible_user=ops ansible_become_password=a-guess
[all:vars]
ansible_host=web1`, "\n    - command: id -un", "--become", "-vvv").ends(4,
		`changed: \[login\]`, `fatal: \[guess\]: UNREACHABLE`, "password was not accepted",
		`changed: \[sudo\]`, `"stdout": "app"`, `changed: \[su\]`, `changed: \[doas\]`, `"stdout": "root"`, `fatal: \[wrong\]: FAILED`, "Incorrect sudo password")
	equal(t, "a password is printed", strings.Contains(printed, "opspass") || strings.Contains(printed, "a-guess"), false)

	file := write(t, t.TempDir()+"/password", "opspass\n", 0o600)
	playbook(t, "web1", "\n    - command: id -un", "-v", "-u", "ops", "--ssh-extra-args=-o PubkeyAuthentication=no",
		"--connection-password-file", file, "-b", "--become-password-file", file).ends(0, `"stdout": "root"`)
}

// silence drops all that web2 sends, until the function that it returns is called.
func silence(t *testing.T) func() {
	need(t, "nft")
	controller(t, "nft 'add table ip test; add chain ip test in { type filter hook input priority 0; }; add rule ip test in ip saddr 198.18.0.3 drop'")
	undo := sync.OnceFunc(func() { controller(t, "nft delete table ip test") })
	t.Cleanup(undo)
	return undo
}

func TestFleetProgramSilentHost(t *testing.T) {
	const tasks = `
    - shell: echo once >> /srv/started; until [ -e /srv/proceed ]; do sleep 0.05; done
    - command: touch /srv/second`
	for _, strategy := range []string{"linear", "free"} {
		t.Run(strategy, func(t *testing.T) {
			for _, host := range []string{"web1", "web2"} {
				change(t, host, "true", "rm -f /srv/started /srv/proceed /srv/second")
			}
			// Under free, the other host must finish while this one is still being waited for.
			p := prepare(t, "web1\nweb2 ansible_ssh_timeout="+map[string]string{"linear": "4", "free": "100"}[strategy], tasks)
			p.Env = append(p.Env, "ANSIBLE_STRATEGY="+strategy)
			check(t, p.Start())
			eventually(t, "the task runs", func() bool { return len(list(onHost("web[12]", "srv/started"))) == 2 })
			undo := silence(t)
			defer undo()
			for _, host := range []string{"web1", "web2"} {
				write(t, onHost(host, "srv/proceed"), "", 0o600)
			}
			eventually(t, "the other host goes on", func() bool { return len(list(onHost("web1", "srv/second"))) == 1 })
			if strategy == "free" {
				undo()
				p.ends(0)
			} else {
				p.ends(4, `fatal: \[web2\]: UNREACHABLE.*silent for 4s`, `web1 +: ok=2`)
			}
			equal(t, "what ran on the silent host", read(onHost("web2", "srv/started")), "once\n")
		})
	}
}

func TestFleetProgramOutput(t *testing.T) {
	p := playbook(t, "web1", `
    - shell: yes 'a line of text' | head -c 1G
      register: lines
      ignore_errors: true
    - raw: head -c 1G /dev/zero
      register: zeros
      ignore_errors: true
    - shell: printf 'a\000\033[2Jb'
      register: bytes
    - shell: sleep 6543 & echo $!
      register: held
    - shell: kill {{ held.stdout }}
    - debug: {msg: "{{ lines.msg }}; {{ zeros is failed }}; {{ bytes.stdout }}"}`)
	printed := p.ends(0, `more than the 32 MiB.*; True; a.*b"`)
	peak := p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	t.Logf("the program's peak is %d kB, and it printed %d bytes", peak, len(printed))
	equal(t, "the peak is under 300 MB", peak < 300<<10, true)
	equal(t, "it printed under 1 MB", len(printed) < 1<<20, true)
	equal(t, "a control character is printed", strings.ContainsAny(printed, "\x00\x1b"), false)
}

func TestFleetProgramResetConnection(t *testing.T) {
	change(t, "web1", "groupadd crew", "groupdel crew")
	playbook(t, "web1 ansible_user=deploy", `
    - user: {name: deploy, groups: crew, append: true}
      become: true
    - command: id -Gn
      register: before
    - meta: reset_connection
    - command: id -Gn
      register: after
    - debug: {msg: "{{ before.stdout }} / {{ after.stdout }}"}`).ends(0, `"deploy / deploy crew"`)
}

func TestFleetProgramBreakpointOutlastsAConnection(t *testing.T) {
	p := prepare(t, "web1 ansible_user=app", "\n    - ping:\n    - name: later\n      command: id -un", "-v", "--break", "later", "--commands", "-")
	commands := must(p.StdinPipe())
	must(fmt.Fprintln(commands, "print 6 * 7000"))
	check(t, p.Start())
	p.await("42000")
	admin(t, "web1", `for p in /proc/[0-9]*; do if grep -qa '^sshd[a-z-]*: app' $p/cmdline; then kill ${p#/proc/}; fi; done 2>/dev/null || true`)
	eventually(t, "the agent has ended", func() bool { return processes(t, "web1", "--playhead-agen[t]") == "" })
	must(fmt.Fprintln(commands, "continue"))
	p.ends(0, `"stdout": "app"`)
}

func TestFleetProgramNeedsNoSFTPOrQuietLogin(t *testing.T) {
	change(t, "web2", "grep -v Subsystem /etc/ssh/sshd_config > /etc/ssh/bare; printf 'Keep out\\n{' > /etc/ssh/banner", "rm /etc/ssh/bare /etc/ssh/banner")
	secondSSHD(t, "web2", "-f /etc/ssh/bare -o Banner=/etc/ssh/banner")
	playbook(t, "web2 ansible_port=2222 ansible_user=app", `
    - copy: {dest: ~/large, content: "{{ 'x' * 100000 }}"}
    - fetch: {src: ~/large, dest: back, flat: true}
    - file: {path: ~/large, state: absent}
    - assert: {that: "lookup('file', 'back') | length == 100000"}`).ends(0)
}
