package transport

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func needSSH(t *testing.T) {
	if exec.Command("ssh", "-G", "-F", "none", anyHost).Run() != nil {
		t.Skip("there is no working ssh")
	}
}

func TestResolved(t *testing.T) {
	const config = "Host web? !web9\n\tHostName real.invalid\n\n\tPort=2200\n  ProxyJump gate\nHost *\n  User everyone\n"
	for _, withSSH := range []bool{true, false} {
		for _, newline := range []string{"\n", "\r\n"} {
			t.Run(fmt.Sprintf("ssh=%v/%q", withSSH, newline), func(t *testing.T) {
				if !withSSH {
					t.Setenv("PATH", t.TempDir())
				} else {
					needSSH(t)
				}
				file := write(t, t.TempDir()+"/config", strings.ReplaceAll(config, "\n", newline), 0o600)
				pool := newPool(t, Options{})
				for e, want := range map[Endpoint]string{
					{Address: "web1"}: "everyone@real.invalid:2200 gate",
					{Address: "web9"}: "everyone@web9:22 ",
					{Address: "db1"}:  "everyone@db1:22 ",
					{Address: "db2", SSHArgs: "-o User=extra -J other"}:     "extra@db2:22 other",
					{Address: "web2", Port: 7, User: "me", SSHArgs: "-p 8"}: "me@real.invalid:7 gate",
				} {
					e.SSHArgs += " -F " + quote(file)
					r, err := pool.Link(e).Resolved(t.Context())
					check(t, err)
					equal(t, e.Address, fmt.Sprintf("%s@%s:%d %s", r.User, r.Address, r.Port, r.Jump), want)
				}
			})
		}
	}
}

func TestSSHIsAskedOnceForHostsThatNothingTellsApart(t *testing.T) {
	needSSH(t)
	if path, _ := exec.LookPath("ssh"); !isSystemSSH(path) {
		t.Skip("the system's ssh is not installed")
	}
	included := write(t, t.TempDir()+"/more", "Host db1\n  Port 2\n", 0o600)
	for config, want := range map[string]int{
		"Host *\n  Port 1\n":          1,
		"Include " + included + "\n":  2,
		"Match host db1\n  Port 2\n":  4,
		"Host *\n HostName %h.test\n": 4,
	} {
		pool, file := newPool(t, Options{}), write(t, t.TempDir()+"/config", config, 0o600)
		for _, host := range []string{"web1", "web2", "web3", "db1"} {
			r := must(pool.Link(Endpoint{Address: host, SSHArgs: "-F " + quote(file)}).Resolved(t.Context()))
			equal(t, "the address", strings.TrimSuffix(r.Address, ".test"), host)
		}
		equal(t, "runs of ssh for "+config, len(pool.configs.answers), want)
	}
}

func TestBadSSHConfiguration(t *testing.T) {
	needSSH(t)
	pool := newPool(t, Options{})
	for config, want := range map[string]string{
		"\nPrt 22\n":          "config: line 2",
		"\ufeffHost *\n":      "config: line 1",
		"ProxyJump a.invalid": "loop",
	} {
		file := write(t, t.TempDir()+"/config", config, 0o600)
		wantUnreachable(t, reach(t, pool.Link(Endpoint{Address: "b.invalid", SSHArgs: "-F " + quote(file)})), false, want)
	}
}

func TestAlgorithmLists(t *testing.T) {
	for list, want := range map[string]string{"": "a1 a2 b", "b,weak,a1": "a1 b weak", "+weak": "a1 a2 b weak", "-a*": "b", "other": ""} {
		c := &sshConfig{settings: settings{"ciphers": {list}}}
		equal(t, list, strings.Join(c.algorithms("ciphers", []string{"a1", "a2", "b"}, []string{"weak"}), " "), want)
	}
}
