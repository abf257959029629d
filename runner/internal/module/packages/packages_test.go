package packages

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"playhead/runner/internal/module/host"
	"slices"
	"strings"
	"sync"
	"testing"

	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

// withApt has an apt-get that knows any package but "unknown", at version 1.0. It fails if another is running.
func withApt(t *testing.T) *moduletest.Machine {
	m := moduletest.New(t)
	m.Write("/etc/os-release", "ID=ubuntu\nVERSION_CODENAME=noble\n")
	m.Write("/var/lib/dpkg/status", "Package: dpkg\nStatus: install ok installed\nArchitecture: amd64\nVersion: 1.21\nDescription: x\n Package: y\n\n")
	m.StandIn("apt-get", `for name; do :; done; cd "$ROOT/var/lib/dpkg"
[ "$name" = unknown ] && { echo "E: Unable to locate package $name" >&2; exit 100; }
[ "$name" = update ] && exit ${BROKEN:-0}
case "$*" in *--simulate*) echo "0 upgraded, 1 newly installed, 0 to remove"; exit;; esac
mkdir busy || exit 100
case "$*" in
*" install "*) printf 'Package: %s\nStatus: install ok installed\nArchitecture: all\nVersion: 1.0\n\n' "${name%=*}" >> status;;
*" remove "*) sed -i "/^Package: $name\$/,/^\$/d" status;;
esac
cat "$ROOT/usr/sbin/policy-rc.d" 2>/dev/null; rmdir busy; echo "0 upgraded, 1 newly installed, 0 to remove"`)
	return m
}

func wantCall(t *testing.T, m *moduletest.Machine, ending string) {
	t.Helper()
	if calls := m.Calls(); !slices.ContainsFunc(calls, func(call string) bool { return strings.HasSuffix(call, ending) }) {
		t.Errorf("none of %q ends in %q", calls, ending)
	}
}

func TestApt(t *testing.T) {
	m := withApt(t)
	m.StandIn("apt-cache", `printf 'tool:\n  Candidate: 2.0\n  Version table:\n     2.0 500\n        500 file:/ ./ Packages\n *** 1.0 500\n'`)
	m.Converges(apt, args{"name": "tool=1.*", "allow_downgrade": true})
	wantCall(t, m, "--allow-downgrades install tool=1.0")
	m.Run(apt, args{"name": "tool=", "state": "absent"}).OK()
	m.Run(apt, args{"name": "*", "state": "absent"}).OK()
	m.Run(apt, args{"name": "tool,dpkg"}).OK().Want("cache_updated", false)
	m.Run(apt, args{"name": "tool=2", "state": "absent"}).OK()
	m.WantCalls()
	m.StandIn("dpkg", "") // any version is late enough
	m.Run(apt, args{"name": "tool>=1", "state": "absent"}).Failed("cannot remove tool>=1")
	m.Check(packageFacts, nil).OK().Want("ansible_facts.packages.tool.0.version", "1.0")
	m.Converges(anyPackage, args{"name": "tool", "state": "absent", "purge": true})
	wantCall(t, m, "--purge remove tool")
	m.Run(apt, args{"name": "unknown"}).Failed("No package matching 'unknown' is available")
}

func TestAptNamesEachVersionOfAPackageThatIsListedTwice(t *testing.T) {
	m := withApt(t)
	m.StandIn("apt-cache", `printf 'tool:\n  Candidate: 2.0\n  Version table:\n     2.0 500\n        500 file:/ ./ Packages\n     1.0 500\n'`)
	m.Run(apt, args{"name": "tool=1.0,tool"}).Changed()
	wantCall(t, m, "install tool=1.0 tool=2.0")
}

func TestLatestOfAVirtualPackageIsThatOfItsInstalledProvider(t *testing.T) {
	m := withApt(t)
	m.Write("/var/lib/dpkg/status", "Package: mailer\nStatus: install ok installed\nArchitecture: all\nVersion: 1.0\nProvides: mail-agent\n\n")
	m.StandIn("apt-cache", `for name; do :; done
[ "$name" = mailer ] || { printf 'mail-agent:\n  Candidate: (none)\n  Version table:\n'; exit; }
printf 'mailer:\n  Candidate: %s\n  Version table:\n *** 1.0 500\n' "$NEWEST"`)
	task := args{"name": "mail-agent", "state": "latest", "autoremove": true}
	m.Env["NEWEST"] = "1.0"
	m.Run(apt, task).OK()
	m.Env["NEWEST"] = "2.0"
	m.Run(apt, task).Changed()
	wantCall(t, m, "install mailer=2.0")
}

func TestPackageOrigins(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/var/lib/dpkg/status", "Package: tool\nStatus: install ok installed\nArchitecture: all\nVersion: 1\n")
	m.StandIn("apt-cache", `if [ $# = 1 ]; then printf ' 500 file:/new ./ Packages\n     release o=New\n 100 file:/old ./ Packages\n     release v=1,o=Old,a=b\n'
else printf 'tool:\n  Version table:\n     2 500\n        500 file:/new ./ Packages\n *** 1 100\n        100 file:/old ./ Packages\n'; fi`)
	m.Run(packageFacts, args{"manager": "apt"}).OK().Want("ansible_facts.packages.tool.0.origin", "Old")
}

func TestAptCache(t *testing.T) {
	m := withApt(t)
	m.Write("/var/lib/apt/lists/", "")
	m.Run(apt, args{"cache_valid_time": 3600}).OK()
	m.Check(apt, args{"update_cache": true}).Changed()
	m.WantCalls()
	m.Env["BROKEN"] = "100"
	m.Run(apt, args{"update_cache": true, "update_cache_retries": 2, "update_cache_retry_max_delay": 0}).Failed("Failed to update apt cache")
	if calls := m.Calls(); len(calls) != 2 {
		t.Errorf("ran %q", calls)
	}
}

func TestPolicyIsPutBack(t *testing.T) {
	m := withApt(t)
	m.Write("/usr/sbin/policy-rc.d", "the host's own")
	m.Run(apt, args{"name": "tool", "policy_rc_d": 101}).Changed().Want("stdout_lines.1", "exit 101")
	m.WantFile("/usr/sbin/policy-rc.d", "the host's own")
}

func TestPackageManagersTakeTurns(t *testing.T) {
	m := withApt(t)
	var hosts sync.WaitGroup
	for i := range 8 {
		hosts.Go(func() { m.Run(apt, args{"name": fmt.Sprint("tool", i)}).Want("changed", true) })
	}
	hosts.Wait()
}

func TestNoValueBecomesAnOption(t *testing.T) {
	m := withApt(t)
	for _, module := range []*host.Module{apt, dnf, pip, debconf, anyPackage} {
		m.Run(module, args{"name": "-oDebug=1"}).Failed("starts with a dash")
	}
	m.Run(anyPackage, args{"name": "-x", "use": "apk"}).Failed("starts with a dash")
	m.Run(apt, args{"name": "dpkg-"}).Failed("not of the form") // apt-get would remove it
	m.Run(anyPackage, args{"name": "x", "use": "shell"}).Failed("does not know")
	m.WantCalls()
}

func TestSelectionsAndAnswers(t *testing.T) {
	m := withApt(t)
	m.StandIn("dpkg", `read -r name want; sed -i "s/^Status: [a-z]*/Status: $want/" "$ROOT/var/lib/dpkg/status"`)
	m.Converges(dpkgSelections, args{"name": "dpkg", "selection": "hold"}).Want("before", "install")

	m.Write("/answers", "")
	m.StandIn("debconf-show", `sed 's/: .*/: (password omitted)/' "$ROOT/answers"`)
	m.StandIn("debconf-communicate", `sed 's/.*: /0 /' "$ROOT/answers"`)
	m.StandIn("debconf-set-selections", `read -r name question type value; echo "* $question: $value" > "$ROOT/answers"`)
	result := m.Converges(debconf, args{"name": "db", "question": "db/root", "vtype": "password", "value": "sesame"})
	m.WantFile("/answers", "* db/root: sesame\n")
	if strings.Contains(result.JSON+strings.Join(m.Calls(), " "), "sesame") {
		t.Errorf("the password shows in a command line or in %s", result.JSON)
	}
}

const fingerprint = "0123456789ABCDEF0123456789ABCDEF01234567"

func TestKeys(t *testing.T) {
	m := withApt(t)
	ring := m.Write("/ring", "")
	m.StandIn("gpg", "echo fpr:::::::::"+fingerprint+":")
	m.StandIn("apt-key", `case $1 in adv) cat "$ROOT/ring";; add) echo pub:-:255:22:89ABCDEF01234567: > "$ROOT/ring";; del) : > "$ROOT/ring";; esac`)
	m.Converges(aptKey, args{"data": "key"}).Want("short_id", "01234567")
	m.Converges(aptKey, args{"id": "0x" + fingerprint, "state": "absent"})

	m.StandIn("rpm", `case $1 in -q) cat "$ROOT/ring";; --import) echo 01234567 > "$ROOT/ring";; --erase) : > "$ROOT/ring";; esac`)
	m.Run(rpmKey, args{"key": ring, "fingerprint": "FFFF"}).Failed("does not match the key")
	m.Converges(rpmKey, args{"key": ring, "fingerprint": fingerprint})
	m.Converges(rpmKey, args{"key": "01234567", "state": "absent"})
}

func TestAptRepository(t *testing.T) {
	m := withApt(t)
	const line = "deb [arch=amd64] http://deb.example.com/debian stable main"
	m.Converges(aptRepository, args{"repo": line})
	m.WantFile(sourcesDirectory+"deb_example_com_debian.list", line+"\n")
	m.Converges(aptRepository, args{"repo": line, "state": "absent"})
	m.Write("/etc/apt/sources.list", "# "+line+"\r\n")
	m.Converges(aptRepository, args{"repo": line})
	m.WantFile("/etc/apt/sources.list", line+"\n")

	m.Env["BROKEN"] = "100"
	before := m.Listing()
	m.Run(aptRepository, args{"repo": "deb file:/none ./", "update_cache_retries": 1}).Failed("Failed to update")
	if m.Listing() != before {
		t.Errorf("a source that cannot be read was kept:\n%s", m.Listing())
	}
}

func TestSourcesWithKeys(t *testing.T) {
	const key = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nkey\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{"/" + fingerprint: key}[r.URL.Path])
	}))
	defer server.Close()
	m := withApt(t)
	source := args{"name": "My Shop", "uris": "http://a", "components": "main,extra", "by_hash": false, "signed_by": server.URL + "/" + fingerprint}
	m.Converges(deb822Repository, source)
	const start, end = "By-Hash: no\nComponents: main extra\nX-Repolib-Name: My Shop\nSigned-By:", "\nTypes: deb\nURIs: http://a\n"
	m.WantFile(sourcesDirectory+"my-shop.sources", start+" "+m.Path("/etc/apt/keyrings/my-shop.asc")+end)
	m.Converges(deb822Repository, source.With(args{"signed_by": key}))
	m.WantFile(sourcesDirectory+"my-shop.sources", start+"\n    -----BEGIN PGP PUBLIC KEY BLOCK-----\n    .\n    key"+end)
	m.Converges(deb822Repository, source.With(args{"state": "absent"}))
}

func TestYumRepository(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/a.repo", "# kept\n[other]\nname=Other\n")
	task := args{"name": "a", "description": "A", "baseurl": "http://a,http://b", "gpgcheck": false, "reposdir": m.Root}
	m.Converges(yumRepository, task)
	m.WantFile("/a.repo", "# kept\n[other]\nname=Other\n[a]\nbaseurl = http://a\n\thttp://b\ngpgcheck = 0\nname = A\n\n")
	m.Converges(yumRepository, task.With(args{"state": "absent"}))
	m.WantFile("/a.repo", "# kept\n[other]\nname=Other\n")
}

func TestWhatIsNotDrivenHereIsHandedOver(t *testing.T) {
	m := moduletest.New(t)
	m.StandIn("apk", "")
	for want, result := range map[string]moduletest.Result{
		"zypper":         m.Run(anyPackage, args{"name": "tool", "use": "community.general.zypper"}),
		"dnf":            m.Run(dnf, args{"name": "@group"}),
		"dnf5":           m.Run(dnf, args{"name": "tool", "security": true, "use_backend": "dnf5"}),
		"apt_repository": m.Run(aptRepository, args{"repo": "ppa:team"}),
		"package_facts":  m.Run(packageFacts, nil),
	} {
		result.Want(host.HandOverKey, want)
	}
	m.WantCalls()
	m.Run(anyPackage, args{"name": "tool", "use": "shell"}).Failed("does not know the package manager")
}

func TestPip(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/list", "")
	m.StandIn("python3", `cd "$ROOT"; case $3 in
list) cat list;;
install) test -s list || { echo Demo_Tool==1.4 > list; echo Successfully installed; };;
uninstall) test ! -s list || { : > list; echo Successfully uninstalled; };;
esac`)
	m.Converges(pip, args{"name": "demo-tool[a,b]>=1,<2"}).Want("cmd.4", "demo-tool[a,b]>=1,<2")
	m.Converges(pip, args{"name": "demo.tool", "state": "absent"})
	m.Check(pip, args{"name": "x", "virtualenv": m.Path("/env")}).Changed()
	if _, err := os.Stat(m.Path("/env")); err == nil {
		t.Error("check mode made the environment")
	}
	for conditions, want := range map[string]bool{"": true, "==1.4.0": true, "==1.*": true, "!=1.*": false, "~=1.2": true, "~=1.2.0": false, ">1,<1.4": false, "<1.10": true} {
		if satisfies("1.4", conditions) != want {
			t.Errorf("1.4%s is not %v", conditions, want)
		}
	}
}
