package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"

	"playhead/runner/lib/shlex"
)

// knownHosts parses known_hosts files once for all hosts, and again when a file changes.
type knownHosts struct {
	mu       sync.Mutex
	parsed   map[string]parsedHosts
	accepted sync.Map // keys that were accepted in this run, in case they could not be saved
}

type parsedHosts struct {
	stamp string
	db    *knownhosts.HostKeyDB
}

func (k *knownHosts) load(files []string) (*knownhosts.HostKeyDB, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var present []string
	var stamp string
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			present = append(present, file)
			stamp += fmt.Sprintln(file, info.Size(), info.ModTime().UnixNano())
		}
	}
	key := strings.Join(files, "\x00")
	if old, ok := k.parsed[key]; ok && old.stamp == stamp {
		return old.db, nil
	}
	db, err := knownhosts.NewDB(present...)
	if err != nil {
		return nil, err
	}
	if k.parsed == nil {
		k.parsed = map[string]parsedHosts{}
	}
	k.parsed[key] = parsedHosts{stamp, db}
	return db, nil
}

func (k *knownHosts) save(file, line string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if old, _ := os.ReadFile(file); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + "\n")
	return errors.Join(err, f.Close())
}

// files splits an option that lists files. `ssh -G` drops their quotes, so a name with a space is known by its existing.
func (c *sshConfig) files(option string) []string {
	list := c.get(option)
	names, err := shlex.Split(list)
	if _, statErr := os.Stat(list); err != nil || statErr == nil {
		names = []string{list}
	}
	for i, name := range names {
		names[i] = c.expandPath(name)
	}
	return names
}

// hostKeyCheck returns the check, and the key types to ask for: those on record come first.
func (l *login) hostKeyCheck() (ssh.HostKeyCallback, []string, error) {
	c := l.config
	db, err := l.pool.knownHosts.load(append(c.files("userknownhostsfile"), c.files("globalknownhostsfile")...))
	if err != nil {
		return nil, nil, err
	}
	name := strings.ToLower(c.address())
	if alias := c.get("hostkeyalias"); alias != "" {
		name = net.JoinHostPort(alias, "22")
	}
	host, _, _ := net.SplitHostPort(name)
	portless := net.JoinHostPort(host, "22")

	supported := ssh.SupportedAlgorithms().HostKeys
	plain := slices.DeleteFunc(slices.Clone(supported), func(a string) bool { return strings.Contains(a, "-cert-") })
	recorded := db.HostKeyAlgorithms(name)
	if len(recorded) == 0 {
		recorded = db.HostKeyAlgorithms(portless)
	}
	if slices.ContainsFunc(recorded, func(a string) bool { return strings.Contains(a, "-cert-") }) {
		recorded = slices.Concat(recorded, supported) // an authority may sign keys of any type
	}
	recorded = slices.DeleteFunc(recorded, func(a string) bool { return !slices.Contains(supported, a) })
	algorithms := c.algorithms("hostkeyalgorithms", slices.Concat(recorded, []string{ssh.KeyAlgoED25519}, plain, supported), ssh.InsecureAlgorithms().HostKeys)

	return func(_ string, _ net.Addr, key ssh.PublicKey) error {
		err := l.verify(db, name, portless, key)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.keyErr = err
		return err
	}, algorithms, nil
}

func (l *login) verify(db *knownhosts.HostKeyDB, name, portless string, key ssh.PublicKey) error {
	check := func(name string, key ssh.PublicKey) error { return db.HostKeyCallback()(name, &net.TCPAddr{}, key) }
	if err := l.config.tooShort(key); err != nil {
		return fmt.Errorf("the host key of %s is refused: %w", knownhosts.Normalize(name), err)
	}
	if cert, ok := key.(*ssh.Certificate); ok {
		vouched := check(name, cert) == nil || !hasPlainKey(db, name) && check(portless, cert) == nil
		if vouched && l.config.acceptsAuthority(cert) {
			return nil
		}
		key = cert.Key // ssh too falls back to the bare key
	}
	err := check(name, key)
	var revoked *xknownhosts.RevokedError
	var mismatch *xknownhosts.KeyError
	shown := knownhosts.Normalize(name)
	switch {
	case err == nil:
		return l.checkAddress(db, key)
	case errors.As(err, &revoked):
		return fmt.Errorf("the host key of %s is revoked at %s:%d", shown, revoked.Revoked.Filename, revoked.Revoked.Line)
	case !errors.As(err, &mismatch):
		return err
	case l.config.flag("nohostauthenticationforlocalhost") && isLoopback(l.config.get("hostname")):
		return nil
	case hasPlainKey(db, name):
		return l.changedKey(shown, key, mismatch.Want[0])
	case check(portless, key) == nil:
		return l.checkAddress(db, key)
	}
	return l.unknownKey(shown, key)
}

func hasPlainKey(db *knownhosts.HostKeyDB, name string) bool {
	return slices.ContainsFunc(db.HostKeys(name), func(k knownhosts.PublicKey) bool { return !k.Cert })
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (l *login) changedKey(host string, key ssh.PublicKey, recorded xknownhosts.KnownKey) error {
	problem := fmt.Sprintf("the host key of %s has changed: it offers %s %s, which is not the key at %s:%d",
		host, key.Type(), ssh.FingerprintSHA256(key), recorded.Filename, recorded.Line)
	if l.config.flag("stricthostkeychecking") {
		return fmt.Errorf("%s. Someone may be intercepting the connection; if the change is expected, run: ssh-keygen -f %s -R %s",
			problem, shlex.Quote(recorded.Filename), shlex.Quote(host))
	}
	l.pool.warn(problem + "; going on because host key checking is off, but without a login password or agent forwarding")
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keyChanged = true
	return nil
}

func (l *login) unknownKey(host string, key ssh.PublicKey) error {
	known := &l.pool.knownHosts
	fingerprint := key.Type() + " " + ssh.FingerprintSHA256(key)
	isAccepted := func() bool {
		earlier, _ := known.accepted.Load(host)
		return earlier == fingerprint
	}
	accept := func() {
		if earlier, _ := known.accepted.Swap(host, fingerprint); earlier != fingerprint {
			l.record(host, key)
		}
	}
	unknown := fmt.Errorf("the host key of %s (%s) is not known; check it by connecting once with ssh, "+
		"or pass --ssh-common-args='-o StrictHostKeyChecking=accept-new'", host, fingerprint)

	switch policy := strings.ToLower(l.config.get("stricthostkeychecking")); {
	case isAccepted():
		return nil
	case policy == "accept-new" || !l.config.flag("stricthostkeychecking"):
		accept()
		return nil
	case policy != "ask":
		return unknown
	}
	err := l.converse(func(ask askFunc) error {
		if isAccepted() {
			return nil
		}
		answer, err := ask(fmt.Sprintf("The host key of %s is not known: %s. Trust it? (yes/no)", host, fingerprint), false)
		answer = strings.TrimSpace(answer)
		if err != nil || !strings.EqualFold(answer, "yes") && answer != ssh.FingerprintSHA256(key) {
			return cmp.Or(err, errNobodyToAsk)
		}
		accept()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.keyAsked = true
		return nil
	})
	if err != nil {
		return unknown
	}
	return nil
}

func (l *login) record(host string, key ssh.PublicKey) {
	files := l.config.files("userknownhostsfile")
	if len(files) == 0 {
		return
	}
	if l.config.flag("hashknownhosts") {
		host = xknownhosts.HashHostname(host)
	}
	line := host + " " + strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	if err := l.pool.knownHosts.save(files[0], line); err != nil {
		l.pool.warn(fmt.Sprintf("a new host key is trusted for this run only: %v", err))
	}
}

// suspect reports that the host's key is not the one on record, so it must be given no secret.
func (l *login) suspect() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.keyChanged
}
