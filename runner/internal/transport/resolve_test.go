package transport

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"playhead/runner/lib/shlex"
)

func needSSH(t *testing.T) {
	if exec.Command("ssh", "-G", "-F", "none", anyHost).Run() != nil {
		t.Skip("there is no working ssh")
	}
}

func TestResolved(t *testing.T) {
	needSSH(t)
	const config = "Host web? !web9\n\tHostName real.invalid\n\n\tPort=2200\n  ProxyJump gate\nHost *\n  User everyone\n"
	for _, newline := range []string{"\n", "\r\n"} {
		file := write(t, t.TempDir()+"/config", strings.ReplaceAll(config, "\n", newline), 0o600)
		pool := newPool(t, Options{})
		for e, want := range map[Endpoint]string{
			{Address: "web1"}: "everyone@real.invalid:2200 gate",
			{Address: "web9"}: "everyone@web9:22 ",
			{Address: "db1"}:  "everyone@db1:22 ",
			{Address: "db2", SSHArgs: "-o User=extra -J other"}:     "extra@db2:22 other",
			{Address: "web2", Port: 7, User: "me", SSHArgs: "-p 8"}: "me@real.invalid:7 gate",
		} {
			e.SSHArgs += " -F " + shlex.Quote(file)
			r, err := pool.configs.resolve(t.Context(), e)
			check(t, err)
			equal(t, e.Address, fmt.Sprintf("%s@%s %s", r.get("user"), r.address(), r.get("proxyjump")), want)
		}
	}
}

func TestWithoutSSHAFileIsNotGuessedAt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	file := write(t, t.TempDir()+"/config", "Host web1\n  HostName other.invalid\n", 0o600)
	pool := newPool(t, Options{})
	_, err := pool.configs.resolve(t.Context(), Endpoint{Address: "web1", SSHArgs: "-F " + shlex.Quote(file)})
	wantFailure(t, err, file+" may say how to reach this host")
	r := must(pool.configs.resolve(t.Context(), Endpoint{Address: "web1", SSHArgs: "-F none -o Port=7"}))
	equal(t, "the port without a file", r.number("port"), 7)
}

func TestAConfigurationIsReadAgainAfterAChange(t *testing.T) {
	needSSH(t)
	file := write(t, t.TempDir()+"/config", "Host app\n  HostName old.invalid\n", 0o600)
	l := newPool(t, Options{}).Link(Endpoint{Address: "app", SSHArgs: "-F " + shlex.Quote(file)})
	equal(t, "at first", must(l.pool.configs.resolve(t.Context(), l.endpoint)).get("hostname"), "old.invalid")
	run(t, l.pool.Link(Endpoint{Local: true}), "printf 'Host app\\n HostName new.invalid\\n' > "+shlex.Quote(file))
	equal(t, "after a task has rewritten it", must(l.pool.configs.resolve(t.Context(), l.endpoint)).get("hostname"), "new.invalid")
}

func TestEveryKeywordOfSSHHasAClass(t *testing.T) {
	needSSH(t)
	var names []string
	for line := range strings.Lines(string(must(exec.Command("ssh", "-G", "-F", "none", anyHost).Output()))) {
		name, _ := splitOption(line)
		names = append(names, name)
	}
	// `ssh -G` leaves out the keywords that are unset, which the manual has.
	if page, err := exec.Command("gzip", "-dc", "/usr/share/man/man5/ssh_config.5.gz").Output(); err == nil {
		list, _, _ := strings.Cut(string(page), ".Sh PATTERNS")
		for _, item := range regexp.MustCompile(`(?m)^\.It Cm ([A-Z]\w*[a-z]\w*)$`).FindAllStringSubmatch(list, -1) {
			names = append(names, strings.ToLower(item[1]))
		}
	}
	for _, name := range names {
		if keywords[name] == unclassed {
			t.Errorf("%s has no class", name)
		}
	}
}

func TestKeywordsTakeEffectByTheirClass(t *testing.T) {
	needSSH(t)
	pool := newPool(t, Options{})
	resolve := func(options string) (*sshConfig, error) {
		return pool.configs.resolve(t.Context(), Endpoint{Address: "web1.invalid", SSHArgs: "-F none " + options})
	}
	for options, want := range map[string]bool{
		"": false, "-o LocalCommand=true": false, "-o Compression=yes": false,
		"-o LocalCommand=true -o PermitLocalCommand=yes": true, "-o Tunnel=yes": true, "-o RevokedHostKeys=/dev/null": true,
	} {
		equal(t, "the ssh program is used for "+options, must(resolve(options)).needsOpenSSH(), want)
	}
	_, err := resolve("-o RemoteCommand=tmux")
	wantFailure(t, err, "remotecommand tmux")
	equal(t, "a newer ssh's keywords", fmt.Sprint(unclassedIn(settings{"newer": {"no"}, "newest": {"yes"}, "port": {"7"}}, settings{"newer": {"no"}, "newest": {"no"}})), "[newest]")
}

func TestEverySpellingOfAJumpIsRecognised(t *testing.T) {
	t.Setenv("KEYS", "/keys")
	for line, want := range map[string]string{
		"ssh -W %h:%p me@gate":                        "me@gate:0 ",
		"/usr/bin/ssh -q gate -l me -W '[%h]:%p'":     "@gate:0 -l me",
		"exec ssh -W %h:22 ssh://me@gate:2200":        "me@gate:2200 ",
		"env ssh -i $KEYS/a -W%h:%p gate 2>/dev/null": "@gate:0 -i /keys/a",
		`sh -c "ssh -W [%h]:[%p] gate"`:               "@gate:0 ",
		"ssh -W elsewhere:%p gate":                    "",
		"ssh gate nc %h %p":                           "",
		"knock gate; ssh -W %h:%p gate":               "",
		"ssh -W %h:%p $UNSET_GATE":                    "",
	} {
		c := &sshConfig{settings: settings{"proxycommand": {line}, "hostname": {"web1"}, "port": {"22"}}}
		got := ""
		if jump := c.jumpInProxyCommand(); jump != nil {
			got = fmt.Sprintf("%s@%s:%d %s", jump.User, jump.Address, jump.Port, jump.SSHArgs)
		}
		equal(t, line, got, want)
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
			r := must(pool.configs.resolve(t.Context(), Endpoint{Address: host, SSHArgs: "-F " + shlex.Quote(file)}))
			equal(t, "the address", strings.TrimSuffix(r.get("hostname"), ".test"), host)
		}
		equal(t, "runs of ssh for "+config, len(pool.configs.files[file].answers), want)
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
		wantUnreachable(t, reach(t, pool.Link(Endpoint{Address: "b.invalid", SSHArgs: "-F " + shlex.Quote(file)})), false, want)
	}
}

func TestAlgorithmLists(t *testing.T) {
	for list, want := range map[string]string{"": "a1 a2 b", "b,weak,a1": "a1 b weak", "+weak": "a1 a2 b weak", "-a*": "b", "other": ""} {
		c := &sshConfig{settings: settings{"ciphers": {list}}}
		equal(t, list, strings.Join(c.algorithms("ciphers", []string{"a1", "a2", "b"}, []string{"weak"}), " "), want)
	}
}
