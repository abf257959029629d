package accounts

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

// withAccounts has the account app, which is whoever runs the test, and stand-ins that edit the files.
func withAccounts(t *testing.T) *moduletest.Machine {
	m := moduletest.New(t)
	m.Write("/etc/passwd", fmt.Sprintf("app:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), m.Write("/home/app/", "")))
	m.Write("/etc/shadow", "app:$6$old:1:0:99999:7:::\n")
	m.Write("/etc/group", "red:x:4001:app\nblue:x:4002:\n")
	const last = `for name; do :; done; cd "$ROOT/etc"; `
	m.StandIn("useradd", last+`echo "$name:x:4100:4100::/:/bin/sh" >> passwd; echo "$name:!:1::::::" >> shadow`)
	m.StandIn("userdel", last+`sed -i "/^$name:/d" passwd`)
	m.StandIn("usermod", "")
	m.StandIn("chpasswd", last+`IFS=: read -r name hash; sed -i "s|^$name:[^:]*|$name:$hash|" shadow`)
	m.StandIn("groupadd", last+`echo "$name:x:4200:" >> group`)
	m.StandIn("groupmod", last+`sed -i "s/^$name:x:[0-9]*/$name:x:$2/" group`)
	m.StandIn("groupdel", last+`sed -i "/^$name:/d" group`)
	return m
}

func TestGroup(t *testing.T) {
	m := withAccounts(t)
	m.Converges(group, args{"name": "crew", "system": true, "gid_min": 4200}).Want("gid", 4200)
	m.Converges(group, args{"name": "crew", "gid": 4001, "non_unique": true})
	m.Converges(group, args{"name": "crew", "state": "absent"})
	m.WantCalls("groupadd -r -K GID_MIN=4200 crew", "groupmod -g 4001 -o crew", "groupdel crew")
}

func TestUserIsMadeAndRemoved(t *testing.T) {
	m := withAccounts(t)
	m.Converges(user, args{"name": "red", "system": true}).Want("uid", 4100)
	m.Converges(user, args{"name": "red", "state": "absent", "remove": true})
	m.WantCalls("useradd -N -r -m red", "userdel -r red")
}

func TestUserChangesOnlyWhatDiffers(t *testing.T) {
	for _, c := range []struct {
		args args
		want []string
	}{
		{args{"groups": "red", "shell": "/bin/sh", "expires": -1, "password_lock": false, "password_expire_warn": 7}, nil},
		{args{"groups": "4002", "append": true}, []string{"usermod -a -G blue app"}},
		{args{"groups": ""}, []string{"usermod -G  app"}},
		{args{"comment": "-x", "shell": "/bin/sh"}, []string{"usermod -c -x app"}},
		{args{"expires": 1893456000}, []string{"usermod -e 2030-01-01 app"}},
		{args{"password_lock": true}, []string{"usermod -L app"}},
		{args{"password": "$6$new", "update_password": "on_create"}, nil},
		{args{"password_expire_max": 90, "password_expire_min": 0}, []string{"chage -M 90 app"}},
	} {
		m := withAccounts(t)
		m.StandIn("chage", "")
		m.Check(user, c.args.With(args{"name": "app"})).Want("changed", c.want != nil)
		m.WantCalls()
		m.Run(user, c.args.With(args{"name": "app"})).Want("changed", c.want != nil)
		m.WantCalls(c.want...)
	}
}

func TestPasswordIsOnNoCommandLine(t *testing.T) {
	m := withAccounts(t)
	m.Converges(user, args{"name": "app", "password": "$6$new", "password_lock": true}).Want("password", "NOT_LOGGING_PASSWORD")
	m.WantCalls("chpasswd -e")
	m.WantFile("/etc/shadow", "app:!$6$new:1:0:99999:7:::\n")
	m.Run(user, args{"name": "app", "password": "x\nroot:y"}).Failed("not a hash")
}

func TestUserGetsAKeyAndItsHomeBack(t *testing.T) {
	m := withAccounts(t)
	m.Allow("ssh-keygen", "cp")
	m.Write("/etc/skel/.profile", "hello")
	m.Write("/etc/login.defs", "UMASK 027\n")
	if err := os.Remove(m.Path("/home/app")); err != nil {
		t.Fatal(err)
	}
	m.Converges(user, args{"name": "app"})
	m.WantFile("/home/app/.profile", "hello")
	m.WantMode("/home/app", "0750")
	made := m.Converges(user, args{"name": "app", "generate_ssh_key": true, "ssh_key_type": "ed25519"})
	made.Want("ssh_public_key", strings.TrimSpace(m.Read("/home/app/.ssh/id_ed25519.pub")))
	m.WantMode("/home/app/.ssh/id_ed25519", "0600")
}

func TestBusybox(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/etc/group", "red:x:4001:\n")
	add := `for name; do :; done; echo "$name:x:4100:4100::/:/bin/sh" >> "$ROOT/etc/passwd"`
	for tool, script := range map[string]string{"adduser": add, "addgroup": ""} {
		m.StandIn(tool, script)
	}
	m.Run(user, args{"name": "one", "uid": 4100, "groups": "red"}).Changed()
	m.Run(user, args{"name": "two", "groups": "red", "local": true}).Want(host.HandOverKey, "user")
	m.WantCalls("adduser -D -u 4100 one", "addgroup one red")
	m.Run(user, args{"name": "one", "shell": "/bin/ash"}).Failed("install the shadow package")
}

func TestNoNameBecomesAnOption(t *testing.T) {
	m := withAccounts(t)
	m.Run(user, args{"name": "--root=/"}).Failed("starts with a dash")
	m.Run(group, args{"name": "-f"}).Failed("starts with a dash")
	m.Run(getent, args{"database": "passwd", "key": "-s"}).Failed("starts with a dash")
	m.WantCalls()
}

func TestGetent(t *testing.T) {
	m := moduletest.New(t)
	m.StandIn("getent", `[ "$2" = none ] && exit 2; printf 'ssh 22/tcp\ndns 53/tcp\ndns 53/udp\n'`)
	m.Check(getent, args{"database": "services"}).OK().
		Want("ansible_facts.getent_services", "{'ssh': ['22/tcp'], 'dns': [['53/tcp'], ['53/udp']]}")
	m.Run(getent, args{"database": "services", "key": "none"}).Failed("could not be found")
	m.Run(getent, args{"database": "services", "key": "none", "fail_key": false}).OK().Want("ansible_facts.getent_services", "{'none': None}")
}

func TestAuthorizedKey(t *testing.T) {
	m := withAccounts(t)
	const file = "/home/app/.ssh/authorized_keys"
	m.Converges(authorizedKey, args{"user": "app", "key": "ssh-rsa AAAA one\r\n# note\r\nssh-rsa BBBB two"})
	m.WantMode(file, "0600")
	m.WantMode("/home/app/.ssh", "0700")
	m.Converges(authorizedKey, args{"user": "app", "key": "ssh-rsa AAAA one", "key_options": `no-pty,command="ssh-add a b"`})
	m.Run(authorizedKey, args{"user": "app", "key": `command="ssh-add a b",no-pty ssh-rsa AAAA one`}).OK()
	m.Run(authorizedKey, args{"user": "app", "key": "", "path": m.Path("/")}).OK()
	m.WantFile(file, "ssh-rsa BBBB two\nno-pty,command=\"ssh-add a b\" ssh-rsa AAAA one\n")
	m.Converges(authorizedKey, args{"user": "app", "key": "ssh-rsa BBBB two", "exclusive": true})
	m.Converges(authorizedKey, args{"user": "app", "key": "ssh-rsa BBBB", "state": "absent"})
	m.WantFile(file, "")
	m.Run(authorizedKey, args{"user": "app", "key": "ssh-rsa AAAA", "comment": "x\nssh-rsa CCCC"}).Failed("line break")
}

func TestLastLineOfAuthorizedKeysIsEndedOnlyIfAKeyFollows(t *testing.T) {
	m := withAccounts(t)
	const file = "/home/app/.ssh/authorized_keys"
	m.Write(file, "ssh-rsa AAAA one\n# note")
	m.Converges(authorizedKey, args{"user": "app", "key": "ssh-rsa AAAA", "state": "absent"})
	m.WantFile(file, "# note")
	m.Converges(authorizedKey, args{"user": "app", "key": "ssh-rsa BBBB two"})
	m.WantFile(file, "# note\nssh-rsa BBBB two\n")
}

func TestCron(t *testing.T) {
	m := moduletest.New(t)
	m.Write("/table", "0 0 * * * by hand\n")
	m.StandIn("crontab", `for last; do :; done; if [ "$last" = -l ]; then cat "$ROOT/table"; else cat > "$ROOT/table"; fi`)
	m.Converges(cron, args{"name": "old", "minute": 0, "hour": 0, "job": "by hand"})
	m.Converges(cron, args{"name": "new", "special_time": "daily", "job": "true", "disabled": true}).Want("jobs", "['old', 'new']")
	m.Converges(cron, args{"name": "MAILTO", "env": true, "job": "ops"}).Want("envs", "['MAILTO']")
	m.Converges(cron, args{"name": "old", "state": "absent"})
	m.WantFile("/table", "MAILTO=\"ops\"\n#Ansible: new\n#@daily true\n")
	m.Run(cron, args{"name": "x", "job": "a\n* * * * * b"}).Failed("line break")

	m.Write("/etc/cron.d/", "")
	inFile := args{"name": "rotate", "cron_file": "demo", "user": "app", "job": "true"}
	m.Converges(cron, inFile)
	m.WantFile("/etc/cron.d/demo", "#Ansible: rotate\n* * * * * app true\n")
	m.Converges(cron, inFile.With(args{"state": "absent"}))
	if _, err := os.Stat(m.Path("/etc/cron.d/demo")); err == nil {
		t.Error("an empty table was left behind")
	}
}

func TestACronVariableCannotAddALine(t *testing.T) {
	m := moduletest.New(t)
	m.Run(cron, args{"cron_file": m.Path("/table"), "user": "root", "env": true, "name": "MAILTO", "job": "\n* * * * * root true #"}).Failed("line break")
}
