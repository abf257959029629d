//go:build fleet

package transport

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestFleetATaskSeesNewSudoersAndProfiles(t *testing.T) {
	change(t, "web1", "cp /home/deploy/.bashrc /root/bashrc; sed -i '1i export OLD=set; umask 027' /home/deploy/.bashrc",
		"rm -f /etc/sudoers.d/test; cat /root/bashrc > /home/deploy/.bashrc")
	pool := newPool(t, Options{})
	login := pool.Link(Endpoint{Address: "web1", User: "deploy"})
	root := pool.Link(Endpoint{Address: "web1", User: "deploy", Become: Become{Method: "sudo"}})
	equal(t, "the login at first", run(t, login, "echo $OLD $(umask)"), "set 0027")
	run(t, root, "echo Defaults umask=0077 > /etc/sudoers.d/test; echo export TOOL=new > /home/deploy/.bashrc")
	equal(t, "under sudo", run(t, root, "umask"), "0077")
	equal(t, "the login", run(t, login, "echo $OLD $TOOL $(umask)"), "new 0022")
	run(t, root, "echo 'deploy ALL=(ALL) !ALL' > /etc/sudoers.d/test")
	wantFailure(t, tryPing(t, root), "Missing sudo password")
}

func TestFleetNothingIsLeftRunningAsABecomeAccount(t *testing.T) {
	change(t, "web1", "useradd guest; mkdir /home/guest; mount -t tmpfs -o uid=$(id -u guest),mode=755 tmpfs /home/guest", "rm -rf /home/guest")
	pool := newPool(t, Options{})
	check(t, tryPing(t, pool.Link(Endpoint{Address: "web1", User: "deploy", Become: Become{User: "guest"}})))
	run(t, pool.Link(Endpoint{Address: "web1", User: "root"}), "umount /home/guest && userdel guest")
}

func TestFleetBecomeWhereTheLoginCanRunNothing(t *testing.T) {
	const directories = "for d in /home/deploy /tmp /var/tmp /dev/shm; do "
	change(t, "web2", directories+"mount -t tmpfs -o noexec tmpfs $d; done", directories+"umount -l $d; done")
	l := fleetLink(t, Endpoint{Address: "web2", User: "deploy", Become: Become{Method: "sudo"}})
	equal(t, "two tasks", run(t, l, "id -un")+" "+run(t, l, "id -un"), "root root")
}

func TestFleetTerminal(t *testing.T) {
	l := fleetLink(t, Endpoint{Address: "web1", User: "ops", SSHArgs: "-J bastion", Become: Become{User: "app", Password: "opspass"}})
	screen := askOperator(t, l, "/srv")
	if !strings.Contains(screen, "[app test /srv") || strings.Contains(screen, "opspass") {
		t.Errorf("the terminal showed:\n%s", screen)
	}
	askOperator(t, fleetLink(t, Endpoint{Local: true, Become: Become{User: "nobody"}}), "/usr")
}

func TestFleetCancelledWorkMayCleanUp(t *testing.T) {
	const line = "trap 'touch /tmp/cleaned; exit' TERM HUP; echo started; sleep 600 & wait"
	for _, e := range []Endpoint{{User: "root"}, {User: "app"}, {User: "deploy", Become: Become{Method: "sudo"}}} {
		e.Address = "web1"
		l := fleetLink(t, e)
		for name, start := range map[string]func(context.Context, Streams){
			"shell":  func(ctx context.Context, s Streams) { _, _ = l.Call(ctx, shellRequest(line), s) },
			"raw":    func(ctx context.Context, s Streams) { _, _ = l.Raw(ctx, line, nil, s) },
			"script": func(ctx context.Context, s Streams) { _, _ = l.Raw(ctx, line, strings.NewReader(""), s) },
		} {
			ctx, cancel := context.WithCancel(t.Context())
			start(ctx, Streams{Output: func(string, []byte) { cancel() }})
			cancel()
			eventually(t, name+" has cleaned up as "+e.User, func() bool { return len(list(onHost("web1", "tmp/cleaned"))) == 1 })
			admin(t, "web1", "rm /tmp/cleaned")
		}
	}
}

func TestFleetRestrictionsAreObeyed(t *testing.T) {
	dir := t.TempDir()
	controller(t, "cd "+dir+`; ssh-keygen -q -t rsa -b 1024 -N '' -f rsa; ssh-keygen -q -t ecdsa -N '' -f ca; ssh-keygen -q -s ca -h -I test -n web2 rsa.pub
		cp -p rsa rsa-cert.pub $FLEET_DIR/web2/root/etc/ssh/
		echo "[web2]:2222 $(cat rsa.pub)" > weak; echo "@cert-authority [web2]:2222 $(cat ca.pub)" > signed
		{ cat weak; echo "[198.18.0.3]:2222 $(cat ca.pub)"; } > address`)
	secondSSHD(t, "web2", "-h /etc/ssh/rsa -o HostCertificate=/etc/ssh/rsa-cert.pub")
	for _, c := range []struct{ known, option, refusal string }{
		{"weak", "RequiredRSASize=3072", "RequiredRSASize asks for 3072"},
		{"signed", "CASignatureAlgorithms=ssh-ed25519", "is not known"},
		{"address", "CheckHostIP=yes", "CheckHostIP is on"},
		{"weak", "PubkeyAcceptedAlgorithms=rsa-sha2-512", "does not allow a key of type ssh-ed25519"},
	} {
		e := Endpoint{Address: "web2", Port: 2222, SSHArgs: "-o HostKeyAlgorithms=rsa-sha2-512-cert-v01@openssh.com,rsa-sha2-512 -o UserKnownHostsFile=" + dir + "/" + c.known}
		check(t, reach(t, fleetLink(t, e)))
		e.SSHArgs += " -o " + c.option
		wantUnreachable(t, reach(t, fleetLink(t, e)), false, c.refusal)
	}
}

func TestFleetLoginsThroughOneBastionStayBelowMaxStartups(t *testing.T) {
	secondSSHD(t, "bastion", "-o MaxStartups=10")
	change(t, "web1", "for i in $(seq 30); do ip address add 198.18.9.$i/16 dev eth0; done", "for i in $(seq 30); do ip address del 198.18.9.$i/16 dev eth0; done")
	pool := newPool(t, Options{})
	const unshared = `-o HostKeyAlias=web1 -o "ProxyCommand=sh -c 'true; ssh -p 2222 -o HostKeyAlias=bastion -o KexAlgorithms=curve25519-sha256 -W %h:%p bastion'"`
	var all sync.WaitGroup
	for i := range 30 {
		e := Endpoint{Address: fmt.Sprint("198.18.9.", i+1), SSHArgs: unshared}
		all.Go(func() { equal(t, e.Address, reach(t, pool.Link(e)), nil) })
	}
	all.Wait()
}

func TestFleetAHostWhoseXzFailsGetsGzip(t *testing.T) {
	change(t, "web2", `rm -rf /home/app/.playhead; printf '#!/bin/sh\nexit 1\n' > /usr/local/bin/xz; chmod 755 /usr/local/bin/xz`, "rm /usr/local/bin/xz")
	equal(t, "agents in the home", run(t, fleetLink(t, Endpoint{Address: "web2", User: "app"}), "ls .playhead | grep -c ^agent-"), "1")
}
