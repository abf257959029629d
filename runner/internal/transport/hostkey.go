package transport

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"playhead/runner/lib/shlex"
)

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

// hostRecord is what known_hosts says about the host of one login.
type hostRecord struct {
	host     string // the name that a certificate must have
	name     string // the same with its port, as known_hosts spells it
	all      knownKeys
	own      knownKeys
	portless knownKeys // of the same host at port 22, which count only if it has none of its own
}

// hostKeyCheck returns the check, and the key types to ask for: those on record come first.
func (l *login) hostKeyCheck() (ssh.HostKeyCallback, []string, error) {
	c := l.config
	all, err := l.pool.knownHosts.load(append(c.files("userknownhostsfile"), c.files("globalknownhostsfile")...))
	if err != nil {
		return nil, nil, err
	}
	host, port := c.get("hostname"), c.get("port")
	if alias := c.get("hostkeyalias"); alias != "" {
		host, port = alias, "22"
	}
	r := hostRecord{host: strings.ToLower(host), name: knownName(host, port), all: all}
	r.own = all.of(r.name)
	if r.name != r.host && r.own.firstPlain() == nil {
		r.portless = all.of(r.host)
	}

	supported := ssh.SupportedAlgorithms().HostKeys
	plain := slices.DeleteFunc(slices.Clone(supported), func(a string) bool { return strings.Contains(a, "-cert-") })
	var recorded []string
	for _, k := range slices.Concat(r.own, r.portless) {
		switch k.marker {
		case plainMarker:
			recorded = append(recorded, signaturesOf(k.keyType)...)
		case authorityMarker: // which may sign keys of any type
			recorded = append(recorded, slices.DeleteFunc(slices.Clone(supported), func(a string) bool { return slices.Contains(plain, a) })...)
		}
	}
	recorded = slices.DeleteFunc(recorded, func(a string) bool { return !slices.Contains(supported, a) })
	algorithms := c.algorithms("hostkeyalgorithms", slices.Concat(recorded, []string{ssh.KeyAlgoED25519}, plain, supported), ssh.InsecureAlgorithms().HostKeys)

	return func(_ string, _ net.Addr, key ssh.PublicKey) error {
		err := l.verify(r, key)
		if err != nil {
			l.keyErr.Store(&err)
		}
		return err
	}, algorithms, nil
}

func (l *login) verify(r hostRecord, key ssh.PublicKey) error {
	if err := l.config.tooShort(key); err != nil {
		return fmt.Errorf("the host key of %s is refused: %w", r.name, err)
	}
	lines := slices.Concat(r.own, r.portless)
	offered := []ssh.PublicKey{key}
	cert, isCertificate := key.(*ssh.Certificate)
	if isCertificate {
		key = cert.Key // ssh too falls back to the bare key
		offered = append(offered, cert.Key, cert.SignatureKey)
	}
	for _, part := range offered {
		if revoked := lines.find(revokedMarker, part); revoked != nil {
			return fmt.Errorf("the host key of %s is revoked at %s:%d", r.name, revoked.file, revoked.line)
		}
	}
	switch {
	case isCertificate && lines.find(authorityMarker, cert.SignatureKey) != nil && l.config.acceptsAuthority(cert) && certifies(cert, r.host):
		return nil
	case lines.find(plainMarker, key) != nil:
		return l.checkAddress(r.all, key)
	case l.config.flag("nohostauthenticationforlocalhost") && isLoopback(l.config.get("hostname")):
		return nil
	case r.own.firstPlain() != nil:
		return l.changedKey(r.name, key, r.own.firstPlain())
	}
	return l.unknownKey(r.name, key)
}

// certifies reports whether a certificate is signed, in date and made out to a host. Its names may have wildcards.
func certifies(cert *ssh.Certificate, host string) bool {
	principal := host
	if i := slices.IndexFunc(cert.ValidPrincipals, func(pattern string) bool { return matches(pattern, host) }); i >= 0 {
		principal = cert.ValidPrincipals[i]
	}
	return cert.CertType == ssh.HostCert && len(cert.CriticalOptions) == 0 && new(ssh.CertChecker).CheckCert(principal, cert) == nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (l *login) changedKey(host string, key ssh.PublicKey, recorded *knownKey) error {
	problem := fmt.Sprintf("the host key of %s has changed: it offers %s %s, which is not the key at %s:%d",
		host, key.Type(), ssh.FingerprintSHA256(key), recorded.file, recorded.line)
	if l.config.flag("stricthostkeychecking") {
		return fmt.Errorf("%s. Someone may be intercepting the connection; if the change is expected, run: ssh-keygen -f %s -R %s",
			problem, shlex.Quote(recorded.file), shlex.Quote(host))
	}
	l.pool.warn(problem + "; going on because host key checking is off, but without a login password or agent forwarding")
	l.keyChanged.Store(true)
	return nil
}

func (c *sshConfig) acceptsNewKeys() bool {
	return strings.EqualFold(c.get("stricthostkeychecking"), "accept-new") || !c.flag("stricthostkeychecking")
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

	switch {
	case isAccepted():
		return nil
	case l.config.acceptsNewKeys():
		accept()
		return nil
	case !strings.EqualFold(l.config.get("stricthostkeychecking"), "ask"):
		return unknown
	}
	err := l.askOperator(func(ask askFunc) error {
		if isAccepted() {
			return nil
		}
		answer, err := ask(fmt.Sprintf("The host key of %s is not known: %s. Trust it? (yes/no)", host, fingerprint), false)
		answer = strings.TrimSpace(answer)
		if err != nil || !strings.EqualFold(answer, "yes") && answer != ssh.FingerprintSHA256(key) {
			return cmp.Or(err, errNobodyToAsk)
		}
		accept()
		l.keyAsked.Store(true)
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
		host = knownhosts.HashHostname(host)
	}
	line := host + " " + strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	if err := l.pool.knownHosts.save(files[0], line); err != nil {
		l.pool.warn(fmt.Sprintf("a new host key is trusted for this run only: %v", err))
	}
}
