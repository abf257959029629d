package transport

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// keyring parses each key file once, and asks for each passphrase once.
type keyring struct {
	unlocked    sync.Map                   // the file's content → ssh.Signer
	passphrases map[string]givenPassphrase // by the file's content; guarded by Pool.asking
}

// givenPassphrase is what came of asking the operator.
type givenPassphrase struct {
	text string
	err  error
}

// signers lists the keys to offer: configured keys that are ready, ssh-agent's others, and last those that need a passphrase.
func (l *login) signers(ctx context.Context) []ssh.Signer {
	c := l.config
	held := l.agentSigners(ctx)
	var first, files, locked []ssh.Signer
	var certificates []*ssh.Certificate
	addCertificate := func(path string) {
		if cert, ok := readPublicKey(path).(*ssh.Certificate); ok {
			certificates = append(certificates, cert)
		}
	}
	for _, path := range c.all("certificatefile") {
		addCertificate(c.expandPath(path))
	}
	for _, name := range c.all("identityfile") {
		path := c.expandPath(name)
		addCertificate(path + "-cert.pub")
		signer, err := l.fileSigner(path)
		public := readPublicKey(strings.TrimSuffix(path, ".pub") + ".pub")
		if signer != nil {
			public = signer.PublicKey()
		}
		before := len(first)
		held = slices.DeleteFunc(held, func(s ssh.Signer) bool {
			if !sameKey(s.PublicKey(), public) {
				return false
			}
			first = append(first, s)
			return true
		})
		_, isLocked := signer.(*lockedKey)
		chosen := name == l.key.endpoint.KeyFile
		switch {
		case len(first) > before:
		case errors.Is(err, os.ErrNotExist) && !chosen:
		case err != nil:
			l.noteUnusableKey(path, err)
		case isLocked:
			locked = append(locked, signer)
		case chosen:
			first = append(first, signer)
		default:
			files = append(files, signer)
		}
	}
	if c.flag("identitiesonly") {
		held = nil
	}
	return withCertificates(slices.Concat(first, held, files, locked), certificates)
}

// noteUnusableKey is for a key that the ssh program may be able to use: a security key, or one that ssh-agent holds for
// certain hosts only.
func (l *login) noteUnusableKey(name string, cause error) {
	l.cannotUseKey = true
	l.note(fmt.Sprintf("cannot use the key %s: %v", name, cause))
}

// offeredKey tells its login when it fails to sign. The ssh package then gives up on all keys, where ssh tries the next.
type offeredKey struct {
	ssh.AlgorithmSigner
	login *login
	index int // in login.keys
}

func (k *offeredKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signature, err := k.AlgorithmSigner.SignWithAlgorithm(random, data, algorithm)
	if err != nil {
		k.login.noteUnusableKey(ssh.FingerprintSHA256(k.PublicKey()), err)
		k.login.keysLeft = k.login.keys[k.index+1:]
	}
	return signature, err
}

// remainingKeys offers the keys that come after one that failed to sign, or is nil.
func (l *login) remainingKeys() ssh.AuthMethod {
	left := l.keysLeft
	l.keysLeft = nil
	if len(left) == 0 {
		return nil
	}
	return ssh.PublicKeys(left...)
}

func withCertificates(keys []ssh.Signer, certificates []*ssh.Certificate) (signers []ssh.Signer) {
	for _, key := range keys {
		for _, cert := range certificates {
			if signer, err := ssh.NewCertSigner(cert, key); err == nil {
				signers = append(signers, signer)
			}
		}
		signers = append(signers, key)
	}
	return signers
}

// sameKey reports whether held is the key public, or a certificate for it.
func sameKey(held, public ssh.PublicKey) bool {
	return public != nil && bytes.Equal(bareKey(held).Marshal(), public.Marshal())
}

// bareKey gives the key of a certificate, and any other key itself. It parses it anew, since ssh-agent's keys are opaque.
func bareKey(key ssh.PublicKey) ssh.PublicKey {
	parsed, err := ssh.ParsePublicKey(key.Marshal())
	if cert, ok := parsed.(*ssh.Certificate); ok {
		return cert.Key
	} else if err != nil {
		return key
	}
	return parsed
}

func readPublicKey(path string) ssh.PublicKey {
	text, _ := os.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

// agentSigners returns ssh-agent's keys, which can sign until ctx ends.
func (l *login) agentSigners(ctx context.Context) []ssh.Signer {
	socket := l.config.agentSocket()
	if socket == "" {
		return nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		l.note("ssh-agent does not answer at " + socket)
		return nil
	}
	l.pool.work.Go(func() {
		<-ctx.Done()
		conn.Close()
	})
	signers, err := agent.NewClient(conn).Signers()
	if err != nil {
		l.note("ssh-agent: " + err.Error())
	}
	return signers
}

func (l *login) fileSigner(path string) (ssh.Signer, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if signer, ok := l.pool.keys.unlocked.Load(string(text)); ok {
		return signer.(ssh.Signer), nil
	}
	signer, err := ssh.ParsePrivateKey(text)
	if missing, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		k := &lockedKey{login: l, path: path, text: text, public: missing.PublicKey}
		if k.public == nil {
			k.public = readPublicKey(path + ".pub")
		}
		if k.public == nil {
			return k.unlock() // an old format, which hides the public half too
		}
		return k, nil
	}
	if err != nil {
		return nil, err
	}
	l.pool.keys.unlocked.Store(string(text), signer)
	return signer, nil
}

// lockedKey asks for its passphrase only when a server has said that it would accept the key.
type lockedKey struct {
	login  *login
	path   string
	text   []byte
	public ssh.PublicKey
}

func (k *lockedKey) PublicKey() ssh.PublicKey { return k.public }

func (k *lockedKey) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(random, data, "")
}

func (k *lockedKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := k.unlock()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.path, err)
	}
	if s, ok := signer.(ssh.AlgorithmSigner); ok {
		return s.SignWithAlgorithm(random, data, algorithm)
	}
	return signer.Sign(random, data)
}

func (k *lockedKey) unlock() (ssh.Signer, error) {
	passphrase, err := k.login.passphrase(k.path, k.text)
	if err != nil {
		return nil, err
	}
	unlocked := &k.login.pool.keys.unlocked
	if signer, ok := unlocked.Load(string(k.text)); ok {
		return signer.(ssh.Signer), nil
	}
	return ssh.ParsePrivateKeyWithPassphrase(k.text, []byte(passphrase)) // for the reason that it cannot be used
}

// passphrase asks for that of a key file, once in a run.
func (l *login) passphrase(path string, key []byte) (string, error) {
	ring := &l.pool.keys
	var given givenPassphrase
	err := l.askOperator(func(ask askFunc) error {
		var asked bool
		if given, asked = ring.passphrases[string(key)]; !asked {
			given.text, given.err = ring.unlock(path, key, ask)
			ring.passphrases[string(key)] = given
		}
		return given.err
	})
	if errors.Is(err, errNobodyToAsk) {
		err = errors.New("it needs a passphrase, and there is nobody to ask; add it to ssh-agent")
	}
	return given.text, err
}

// unlock gives the operator three tries. The passphrase of a key that only the ssh program can read is taken on trust.
func (r *keyring) unlock(path string, key []byte, ask askFunc) (string, error) {
	for range 3 {
		passphrase, err := ask("Passphrase for the key "+path+":", true)
		if err != nil {
			return "", err
		}
		signer, err := ssh.ParsePrivateKeyWithPassphrase(key, []byte(passphrase))
		if err == nil {
			r.unlocked.Store(string(key), signer)
		}
		if !errors.Is(err, x509.IncorrectPasswordError) {
			return passphrase, nil
		}
	}
	return "", x509.IncorrectPasswordError
}

// lockedKeyFiles lists the configured keys that need a passphrase.
func (c *sshConfig) lockedKeyFiles() (paths []string) {
	for _, name := range c.all("identityfile") {
		path := c.expandPath(name)
		text, _ := os.ReadFile(path)
		_, err := ssh.ParseRawPrivateKey(text)
		_, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
		if isLocked || bytes.Contains(text, []byte("BEGIN ENCRYPTED PRIVATE KEY")) {
			paths = append(paths, path)
		}
	}
	return paths
}
