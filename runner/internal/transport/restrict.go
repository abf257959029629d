package transport

import (
	"crypto/rsa"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
)

// These are the options by which ssh's configuration refuses a key that is otherwise known or accepted.

// tooShort applies RequiredRSASize to a key or a certificate.
func (c *sshConfig) tooShort(key ssh.PublicKey) error {
	if plain, ok := bareKey(key).(ssh.CryptoPublicKey); ok {
		least := max(c.number("requiredrsasize"), 1024)
		if public, ok := plain.CryptoPublicKey().(*rsa.PublicKey); ok && public.N.BitLen() < least {
			return fmt.Errorf("it has %d bits, and RequiredRSASize asks for %d", public.N.BitLen(), least)
		}
	}
	return nil
}

// signatures are the algorithms that ssh accepts by default, of an authority or of the user's key.
var signatures = []string{
	ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256,
	ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
}

var weakSignatures = []string{ssh.KeyAlgoRSA, ssh.InsecureKeyAlgoDSA} //nolint:staticcheck // only if the configuration names it

// acceptsAuthority applies CASignatureAlgorithms.
func (c *sshConfig) acceptsAuthority(cert *ssh.Certificate) bool {
	return slices.Contains(c.algorithms("casignaturealgorithms", signatures, weakSignatures), cert.Signature.Format)
}

// allowedSigners applies PubkeyAcceptedAlgorithms and RequiredRSASize to the keys that a login would offer.
func (l *login) allowedSigners(signers []ssh.Signer) (allowed []ssh.Signer) {
	for _, signer := range signers {
		key := signer.PublicKey()
		if err := l.config.tooShort(key); err != nil {
			l.note(fmt.Sprintf("the key %s is not offered: %v", ssh.FingerprintSHA256(key), err))
			continue
		}
		algorithms := l.config.signaturesBy(key.Type())
		if len(algorithms) == 0 {
			l.note("PubkeyAcceptedAlgorithms does not allow a key of type " + key.Type())
			continue
		}
		if flexible, ok := signer.(ssh.AlgorithmSigner); ok {
			flexible = &offeredKey{AlgorithmSigner: flexible, login: l, index: len(allowed)}
			signer = flexible
			if narrowed, err := ssh.NewSignerWithAlgorithms(flexible, algorithms); err == nil {
				signer = narrowed
			}
		}
		allowed = append(allowed, signer)
	}
	return allowed
}

// signaturesBy lists the algorithms with which a key of this type may sign.
func (c *sshConfig) signaturesBy(keyType string) []string {
	const certified = "-cert-v01@openssh.com"
	stem := func(name string) string {
		return strings.TrimSuffix(strings.TrimSuffix(name, certified), "@openssh.com")
	}
	option := "pubkeyacceptedalgorithms"
	if c.get(option) == "" {
		option = "pubkeyacceptedkeytypes" // its name before OpenSSH 8.5
	}
	var allowed []string
	for _, algorithm := range slices.Concat(signatures, weakSignatures) {
		if stem(algorithm) != stem(keyType) && (stem(keyType) != ssh.KeyAlgoRSA || !strings.HasPrefix(algorithm, "rsa-")) {
			continue
		}
		usual, weak := []string{algorithm}, []string(nil)
		if strings.HasSuffix(keyType, certified) {
			usual[0] = stem(algorithm) + certified
		}
		if slices.Contains(weakSignatures, algorithm) {
			usual, weak = nil, usual
		}
		if len(c.algorithms(option, usual, weak)) > 0 {
			allowed = append(allowed, algorithm)
		}
	}
	return allowed
}

// checkAddress applies CheckHostIP: the key on record for the host's address must be the same.
func (l *login) checkAddress(known knownKeys, key ssh.PublicKey) error {
	if !l.config.flag("checkhostip") || l.peer == nil || l.peer.IP.IsLoopback() {
		return nil
	}
	address := knownName(l.peer.IP.String(), strconv.Itoa(l.peer.Port))
	if lines := known.of(address); lines.firstPlain() == nil || lines.find(plainMarker, key) != nil {
		return nil
	}
	problem := fmt.Sprintf("known_hosts has another key for %s, the address of %s, and CheckHostIP is on", l.peer.IP, l.config.alias)
	if l.config.acceptsNewKeys() {
		l.pool.warn(problem)
		return nil
	}
	return fmt.Errorf("%s; if the address has changed hands, run: ssh-keygen -R %s", problem, address)
}

// rekeyBytes reads the amount of RekeyLimit. 0 leaves it to the cipher.
func (c *sshConfig) rekeyBytes() uint64 {
	amount, _, _ := strings.Cut(c.get("rekeylimit"), " ")
	digits := strings.TrimRight(strings.ToUpper(amount), "KMG")
	n, _ := strconv.ParseUint(digits, 10, 64)
	if unit := strings.ToUpper(amount[len(digits):]); unit != "" {
		n <<= 10 * (1 + strings.Index("KMG", unit))
	}
	return n
}
