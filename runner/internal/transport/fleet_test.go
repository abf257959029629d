//go:build fleet

// These tests run on the controller of lab/fleet, against real OpenSSH, sudo and su: make fleet-test.

package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"playhead/runner/lib/shlex"
)

// admin runs a command as root on a host of the fleet, through OpenSSH's own client.
func admin(t *testing.T, host, script string) string {
	t.Helper()
	if os.Getenv("FLEET_DIR") == "" {
		t.Fatal("these tests change the hosts that they reach, and run only inside lab/fleet")
	}
	return controller(t, "ssh -o KexAlgorithms=curve25519-sha256 root@"+host+" "+shlex.Quote("set -e; "+script))
}

func controller(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.Command("/bin/sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// change alters a host for the length of a test.
func change(t *testing.T, host, do, undo string) {
	t.Helper()
	admin(t, host, do)
	t.Cleanup(func() { admin(t, host, undo) })
}

// secondSSHD starts a server on port 2222 with these options before the fleet's own.
func secondSSHD(t *testing.T, host, options string) {
	change(t, host, "/usr/sbin/sshd -p 2222 -o PidFile=/run/second.pid "+options+"; until [ -s /run/second.pid ]; do sleep 0.02; done",
		"kill $(cat /run/second.pid); while [ -e /run/second.pid ]; do sleep 0.02; done")
}

func fleetLink(t *testing.T, e Endpoint) Link {
	if os.Getenv("FLEET_DIR") == "" {
		t.Fatal("these tests run only inside lab/fleet")
	}
	return newPool(t, Options{}).Link(e)
}

func need(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skip(program, "is not installed")
	}
	return path
}

func processes(t *testing.T, host, pattern string) string {
	return admin(t, host, "cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' ' | grep -o -E -e "+shlex.Quote(pattern)+" || true")
}

func TestFleetBecome(t *testing.T) {
	sudoers := func(rule string) string { return "echo " + shlex.Quote(rule) + " > /etc/sudoers.d/test" }
	doas := func(rule string) string { return "echo " + shlex.Quote(rule) + " > /etc/doas.conf" }
	for _, c := range []struct {
		name, login, prepare string
		become               Become
		who, failure         string
	}{
		{name: "sudo", login: "deploy", become: Become{Method: "sudo"}, who: "root"},
		{name: "sudo to an unprivileged account", login: "deploy", become: Become{User: "app"}, who: "app"},
		{name: "sudo to an account without a home", login: "deploy", become: Become{User: "nobody"}, who: "nobody"},
		{name: "sudo with a login shell", login: "deploy", become: Become{User: "app", Flags: "-i"}, who: "app"},
		{name: "sudo with a password", login: "ops", become: Become{Password: "opspass"}, who: "root"},
		{name: "sudo with a password that it does not need", login: "deploy", become: Become{Password: "unused"}, who: "root"},
		{name: "sudo with a wrong password", login: "ops", become: Become{Password: "guess"}, failure: "Incorrect sudo password"},
		{name: "sudo with no password", login: "ops", become: Become{Method: "sudo"}, failure: "Missing sudo password"},
		{name: "sudo to an unknown account", login: "deploy", become: Become{User: "ghost"}, failure: "unknown user"},
		{name: "requiretty", login: "deploy", prepare: sudoers("Defaults requiretty") + "; rm -rf /root/.playhead", become: Become{Method: "sudo"}, who: "root"},
		{name: "requiretty with a password", login: "ops", prepare: sudoers("Defaults requiretty"), become: Become{User: "app", Password: "opspass"}, who: "app"},
		{name: "only certain commands", login: "app", prepare: sudoers("app ALL=(ALL) NOPASSWD: /usr/bin/id"), become: Become{Method: "sudo"}, failure: "only certain commands"},
		{name: "su from root", login: "root", become: Become{Method: "su", User: "app"}, who: "app"},
		{name: "su with a password", login: "app", become: Become{Method: "su", User: "ops", Password: "opspass"}, who: "ops"},
		{name: "su with a wrong password", login: "app", become: Become{Method: "su", User: "ops", Password: "guess"}, failure: "Incorrect su password"},
		{name: "su with no password", login: "app", become: Become{Method: "su", User: "ops"}, failure: "Missing su password"},
		{name: "doas", login: "app", prepare: doas("permit nopass app"), become: Become{Method: "doas"}, who: "root"},
		{name: "doas with a password", login: "ops", prepare: doas("permit ops"), become: Become{Method: "doas", Password: "opspass"}, who: "root"},
		{name: "doas with a wrong password", login: "ops", prepare: doas("permit ops"), become: Become{Method: "doas", Password: "guess"}, failure: "Incorrect doas password"},
		{name: "doas with no password", login: "ops", prepare: doas("permit ops"), become: Become{Method: "doas"}, failure: "Missing doas password"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.become.Method == "doas" {
				need(t, "doas")
			}
			if c.prepare != "" {
				change(t, "web1", c.prepare, "rm -f /etc/sudoers.d/test /etc/doas.conf")
			}
			l := fleetLink(t, Endpoint{Address: "web1", User: c.login, Become: c.become})
			if c.failure != "" {
				wantFailure(t, tryPing(t, l), c.failure)
				wantFailure(t, reach(t, l), c.failure)
				return
			}
			equal(t, "the agent's account", run(t, l, "id -un"), c.who)
			equal(t, "files in /tmp", admin(t, "web1", "ls -A /tmp"), "")
			if c.become.Password != "" {
				equal(t, "the password on a command line", processes(t, "web1", "[ou](pspass|nused)"), "")
			}
			for _, stdin := range []io.Reader{nil, strings.NewReader("in\x03put\r\n")} {
				line, want := `x=$(id -un); echo "$x"; exit 3`, c.who+"\r\n"
				if stdin != nil {
					line, want = "cat; "+line, "in\x03put\r\n"+c.who+"\n"
				}
				result, err := l.Raw(t.Context(), line, stdin, Streams{})
				check(t, err)
				equal(t, "raw's output", string(result.Stdout), want)
				equal(t, "raw's status", result.Status, 3)
			}
		})
	}
}

func TestFleetLoginShells(t *testing.T) {
	for _, shell := range []string{"fish", "csh", "tcsh", "dash", "bash"} {
		t.Run(shell, func(t *testing.T) {
			change(t, "web1", "useradd -m -p '*' -s "+need(t, shell)+` odd; cd /home/odd; mkdir -p .config/fish
				echo 'echo Welcome; printf "no newline"' | tee .bashrc .cshrc > .config/fish/config.fish; chown -R odd .
				echo 'odd ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/odd`, "userdel -rf odd 2>/dev/null; rm /etc/sudoers.d/odd")
			equal(t, "as odd", run(t, fleetLink(t, Endpoint{Address: "web1", User: "odd"}), "id -un; pwd"), "odd\n/home/odd")
			equal(t, "by sudo", run(t, fleetLink(t, Endpoint{Address: "web1", User: "odd", Become: Become{Method: "sudo"}}), "id -un"), "root")
			equal(t, "by su", run(t, fleetLink(t, Endpoint{Address: "web1", User: "root", Become: Become{Method: "su", User: "odd"}}), "id -un"), "odd")
		})
	}
}

func TestFleetUnusableHomes(t *testing.T) {
	for _, options := range []string{"noexec", "ro", "size=64k"} {
		t.Run(options, func(t *testing.T) {
			change(t, "web1", "mount -t tmpfs -o "+options+",mode=755,uid=$(id -u app) tmpfs /home/app", "umount -l /home/app")
			equal(t, "the account", run(t, fleetLink(t, Endpoint{Address: "web1", User: "app"}), "id -un"), "app")
			equal(t, "files left", admin(t, "web1", "find /tmp /home/app -mindepth 1 ! -name .playhead"), "")
		})
	}
	t.Run("another account's folder", func(t *testing.T) {
		change(t, "web1", "rm -rf /home/app/.playhead; install -d -m 777 -o ops /home/app/.playhead", "rm -rf /home/app/.playhead")
		check(t, tryPing(t, fleetLink(t, Endpoint{Address: "web1", User: "app"})))
		equal(t, "files in it", admin(t, "web1", "ls -A /home/app/.playhead"), "")
	})
}

func TestFleetNewGroupsArePickedUp(t *testing.T) {
	pool := newPool(t, Options{})
	login := pool.Link(Endpoint{Address: "web1", User: "app"})
	become := pool.Link(Endpoint{Address: "web1", User: "deploy", Become: Become{User: "app"}})
	equal(t, "before", run(t, login, "id -Gn")+" "+run(t, become, "id -Gn"), "app app")
	change(t, "web1", "groupadd -U app crew", "groupdel crew")
	equal(t, "under become, at once", run(t, become, "id -Gn"), "app crew")
	equal(t, "the login, before a reset", run(t, login, "id -Gn"), "app")
	login.Reset()
	equal(t, "the login, after it", run(t, login, "id -Gn"), "app crew")
}

func TestFleetSSHConfig(t *testing.T) {
	dir := expandHome("~/.ssh")
	write(t, dir+"/more.conf", "Host inner-*\n  ProxyJump deploy@bastion\nHost inner-a\n  HostName web1\nHost inner-b\n  HostName web2\n", 0o600)
	write(t, dir+"/config", "Include more.conf\nHost far\n  HostName web2\n  ProxyJump bastion,web1\n"+
		"Match originalhost inner-b\n  User app\nHost *\n  User deploy\n", 0o600)
	defer os.Remove(dir + "/config")

	pool := newPool(t, Options{})
	const where = "echo $(id -un)@$(hostname) ${SSH_CLIENT%% *}"
	equal(t, "inner-a", run(t, pool.Link(Endpoint{Address: "inner-a"}), where), "deploy@web1 198.18.0.4")
	equal(t, "inner-b", run(t, pool.Link(Endpoint{Address: "inner-b"}), where), "app@web2 198.18.0.4")
	equal(t, "logins at the bastion", processes(t, "bastion", "sshd[a-z-]*: deplo[y] .priv."), "sshd: deploy [priv]")
	equal(t, "two jumps", run(t, pool.Link(Endpoint{Address: "far"}), where), "deploy@web2 198.18.0.2")
	for _, args := range []string{"-J bastion", `-o ProxyCommand="ssh -W %h:%p -q app@bastion"`, `-o 'ProxyCommand=env ssh -W %h:%p bastion'`} {
		equal(t, args, run(t, pool.Link(Endpoint{Address: "web1", SSHArgs: args}), where), "deploy@web1 198.18.0.4")
	}
}

func TestFleetCertificates(t *testing.T) {
	dir := t.TempDir()
	controller(t, "cd "+dir+`; for key in ca user host; do ssh-keygen -q -t ecdsa -N '' -f $key; done
		ssh-keygen -q -s ca -I test -n app user.pub; ssh-keygen -q -s ca -I test -h -n web2 host.pub
		echo "@cert-authority *:2222,[web2]:2222 $(cat ca.pub)" > known; cp -p ca.pub host host-cert.pub $FLEET_DIR/web2/root/etc/ssh/`)
	secondSSHD(t, "web2", "-h /etc/ssh/host -o HostCertificate=/etc/ssh/host-cert.pub -o TrustedUserCAKeys=/etc/ssh/ca.pub")
	e := Endpoint{Address: "web2", Port: 2222, User: "app", KeyFile: dir + "/user", SSHArgs: "-o IdentitiesOnly=yes -o UserKnownHostsFile=" + dir + "/known"}
	check(t, reach(t, fleetLink(t, e)))
	e.User = "deploy"
	wantUnreachable(t, reach(t, fleetLink(t, e)), false, "Permission denied")
}

func TestFleetPassword(t *testing.T) {
	e := Endpoint{Address: "web1", User: "ops", Password: "opspass", SSHArgs: "-o PubkeyAuthentication=no"}
	check(t, reach(t, fleetLink(t, e)))
	e.Password = "guess"
	wantUnreachable(t, reach(t, fleetLink(t, e)), false, "the password was not accepted")
}

func TestFleetAgentForwarding(t *testing.T) {
	key := newKey()
	t.Setenv("SSH_AUTH_SOCK", serveAgent(t, key))
	e := Endpoint{Address: "web1", User: "app"}
	equal(t, "unless asked for", run(t, fleetLink(t, e), "echo $SSH_AUTH_SOCK"), "")
	e.SSHArgs = "-o ForwardAgent=yes"
	equal(t, "keys on the host", run(t, fleetLink(t, e), "ssh-add -L | grep -c ed25519"), "1")
}

func TestFleetMaxSessions(t *testing.T) {
	secondSSHD(t, "web2", "-o MaxSessions=2")
	pool := newPool(t, Options{})
	var all sync.WaitGroup
	for i := range 16 {
		l := pool.Link(Endpoint{Address: "web2", Port: 2222, User: "deploy", Become: Become{User: []string{"root", "app", "ops", "deploy"}[i%4]}})
		all.Go(func() { equal(t, "raw", reach(t, l), nil) })
		all.Go(func() { equal(t, "ping", tryPing(t, l), nil) })
	}
	all.Wait()
}

func TestFleetThroughTheSSHProgram(t *testing.T) {
	wrapper := write(t, t.TempDir()+"/company-ssh", "#!/bin/sh\nexec ssh -o SetEnv=LC_VIA=wrapper \"$@\"\n", 0o755)
	secondSSHD(t, "web2", "-o AcceptEnv=LC_VIA")
	e := Endpoint{Address: "web2", Port: 2222, User: "ops", SSHExecutable: wrapper}
	equal(t, "the way in", run(t, fleetLink(t, e), "echo $LC_VIA"), "wrapper")
	change(t, "web2", "echo Defaults requiretty > /etc/sudoers.d/test", "rm /etc/sudoers.d/test")
	e.Become.Password = "opspass"
	equal(t, "become", run(t, fleetLink(t, e), "id -un"), "root")
	e.Port = 2223
	wantUnreachable(t, reach(t, fleetLink(t, e)), false, "refused")
}

func TestFleetSSHProgramGetsAPassphrase(t *testing.T) {
	dir := t.TempDir()
	wrapper := write(t, dir+"/company-ssh", "#!/bin/sh\nexec ssh \"$@\"\n", 0o755)
	controller(t, "ssh-keygen -q -t ed25519 -a 1 -N 'open sesame' -f "+dir+"/key")
	keys := "/etc/ssh/fleet_authorized"
	change(t, "web1", "echo '"+strings.TrimSpace(read(dir+"/key.pub"))+"' >> "+keys, "sed -i '$d' "+keys)
	e := Endpoint{Address: "web1", User: "app", SSHExecutable: wrapper, KeyFile: dir + "/key"}
	e.SSHArgs = "-F none -o IdentitiesOnly=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
	wantUnreachable(t, reach(t, fleetLink(t, e)), false, "Permission denied")

	o := &operator{answers: []string{"slip", "open sesame"}}
	pool := newPool(t, Options{Ask: o.ask})
	equal(t, "the account", run(t, pool.Link(e), "id -un"), "app")
	pool.Link(e).Reset()
	equal(t, "the account again", run(t, pool.Link(e), "id -un"), "app")
	equal(t, "questions", len(o.questions), 2)

	wrong := &operator{answers: []string{"a", "b", "c"}}
	wantUnreachable(t, reach(t, newPool(t, Options{Ask: wrong.ask}).Link(e)), false, "Permission denied")
}

func TestFleetBorrowsAMasterConnection(t *testing.T) {
	control := "-o ControlPath=" + t.TempDir() + "/socket"
	e := Endpoint{Address: "web1", User: "app", SSHArgs: control + " -o PubkeyAuthentication=no"}
	wantUnreachable(t, reach(t, fleetLink(t, e)), false, "Permission denied")
	controller(t, "ssh -MNf "+control+" app@web1 >/dev/null 2>&1")
	defer controller(t, "ssh -O exit "+control+" app@web1")
	equal(t, "the account", run(t, fleetLink(t, e), "id -un"), "app")
}

func TestFleetRemoteForwarding(t *testing.T) {
	port := listen(t, func(conn net.Conn) { fmt.Fprint(conn, "from the controller") })
	l := fleetLink(t, Endpoint{Address: "web1", User: "app", SSHArgs: fmt.Sprint("-R 3128:127.0.0.1:", port)})
	equal(t, "the port", run(t, l, "bash -c 'cat </dev/tcp/127.0.0.1/3128'"), "from the controller")
}

func TestFleetSilentHost(t *testing.T) {
	need(t, "nft")
	pool := newPool(t, Options{})
	silent, other := pool.Link(Endpoint{Address: "web2", Timeout: 2 * time.Second}), pool.Link(Endpoint{Address: "web1"})
	marker := os.Getenv("FLEET_DIR") + "/web2/root/srv/silent"
	wait := inBackground(t.Context(), silent, shellRequest("touch /srv/silent; sleep 20"))
	eventually(t, "the task runs", func() bool { return len(list(marker)) == 1 })
	controller(t, "nft 'add table ip test; add chain ip test in { type filter hook input priority 0; }; add rule ip test in ip saddr 198.18.0.3 drop'")
	defer controller(t, "nft delete table ip test")
	check(t, tryPing(t, other))
	wantUnreachable(t, wait(), true, "silent for 2s")
	wantUnreachable(t, tryPing(t, silent), false, "timed out after 2s")
}

func TestFleetNothingOutlivesTheController(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			e := Endpoint{Address: "bastion", User: "deploy", Become: Become{User: "nobody"}}
			cmd := startController(t, controllerOrder{Endpoint: e, Command: "sleep 4321 | sleep 4321"})
			eventually(t, "the task runs", func() bool { return strings.Count(processes(t, "bastion", "sleep 432[1]"), "sleep") >= 4 })
			check(t, cmd.Process.Signal(signal))
			eventually(t, "all has ended", func() bool { return processes(t, "bastion", "sleep 432[1]|--playhead-agen[t]") == "" })
			equal(t, "files in /tmp", admin(t, "bastion", "ls -A /tmp"), "")
		})
	}
}

func TestFleetDaemonsAndJobsLiveOn(t *testing.T) {
	pool := NewPool(Options{})
	l := pool.Link(Endpoint{Address: "bastion", User: "deploy", Become: Become{User: "root"}})
	const later = "until [ -e /srv/go ]; do sleep 0.05; done; touch /srv/alive-"
	run(t, l, "nohup sh -c '"+later+"daemon' >/dev/null 2>&1 &")
	job := shellRequest(later + "job")
	job.Async = 60
	must(l.Call(t.Context(), job, Streams{}))
	pool.Close()
	eventually(t, "the agent has ended", func() bool { return processes(t, "bastion", "--playhead-agen[t]") == "" })
	admin(t, "bastion", "touch /srv/go")
	eventually(t, "both finish", func() bool { return len(list(os.Getenv("FLEET_DIR")+"/bastion/root/srv/alive-*")) == 2 })
}

func TestFleetRaw(t *testing.T) {
	l := fleetLink(t, Endpoint{Address: "web1", User: "app"})
	for _, l := range []Link{l, fleetLink(t, Endpoint{Address: "web1", User: "deploy", Become: Become{User: "root"}})} {
		for _, stdin := range []io.Reader{nil, strings.NewReader("unread")} {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := l.Raw(ctx, "echo started; sleep 5432; true", stdin, Streams{Output: func(string, []byte) { cancel() }})
			cancel()
			equal(t, "the error", err, context.Canceled)
			eventually(t, "the command is killed", func() bool { return processes(t, "web1", "sleep 543[2]") == "" })
		}
	}
	result, err := l.Raw(t.Context(), "(sleep 2; touch survived) & echo done", strings.NewReader(""), Streams{})
	check(t, err)
	equal(t, "with a child that holds the output open", string(result.Stdout), "done\n")
	eventually(t, "that child finishes", func() bool { return run(t, l, "ls") == "survived" })
}

func TestFleetFullDiskKeepsTheOldFile(t *testing.T) {
	change(t, "web1", "mkdir /small; mount -t tmpfs -o size=256k tmpfs /small; echo old > /small/file", "umount /small")
	content := bytes.Repeat([]byte(rand.Text()), 200_000)
	l := fleetLink(t, Endpoint{Address: "web1"})
	reply, err := l.Call(t.Context(), copyRequest("/small/file", content), sending(bytes.NewReader(content)))
	check(t, err)
	if !strings.Contains(strings.ToLower(string(reply)), "no space left") {
		t.Errorf("got %s", reply)
	}
	equal(t, "the folder", run(t, l, "ls -A /small; cat /small/file"), "file\nold")
}

func TestFleetGigabytesFitInLittleMemory(t *testing.T) {
	l := fleetLink(t, Endpoint{Address: "web1"})
	agentPeak := func() (kB int) {
		must(fmt.Sscan(run(t, l, "awk '/VmHWM/ {print $2}' /proc/$(awk '/PPid/ {print $2}' /proc/$PPID/status)/status"), &kB))
		return kB
	}
	path := filepath.Join(os.Getenv("FLEET_DIR"), "web1/root/srv/big")
	defer os.Remove(path)
	zeros := func() io.Reader {
		return io.LimitReader(readerFunc(func(p []byte) (int, error) { clear(p); return len(p), nil }), 1<<30)
	}
	sum := sha1.New()
	req := copyRequest("/srv/big", nil)
	req.Files[0].Size = must(io.Copy(sum, zeros()))
	req.Files[0].SHA1 = fmt.Sprintf("%x", sum.Sum(nil))
	must(l.Call(t.Context(), req, sending(zeros())))
	var fetched counter
	must(l.Call(t.Context(), fetchRequest("/srv/big"), Streams{Fetched: &fetched}))
	equal(t, "bytes fetched", fetched, 1<<30)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	t.Logf("1 GB each way: the door's peak is %d kB, the controller's heap %d kB", agentPeak(), memory.HeapSys>>10)
	if agentPeak() > 100<<10 || memory.HeapSys > 100<<20 {
		t.Error("that is over 100 MB")
	}
	must(l.Call(t.Context(), shellRequest("head -c 1G /dev/zero; awk '/VmHWM/ {print $2}' /proc/$PPID/status >/srv/peak"), Streams{}))
	peak := run(t, l, "cat /srv/peak")
	if must(strconv.Atoi(peak)) > 512<<10 {
		t.Errorf("1 GB of output took the worker to %s kB", peak)
	}
}

func TestFleetLocalBecome(t *testing.T) {
	for _, method := range []string{"sudo", "su"} {
		b := Become{Method: method, User: "nobody"}
		if method == "su" {
			b.Flags = "-s /bin/sh"
		}
		equal(t, method, run(t, fleetLink(t, Endpoint{Local: true, Dir: "/usr", Become: b}), "id -un; pwd"), "nobody\n/usr")
	}
}
