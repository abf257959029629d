//go:build !lean

package web

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
)

// unsupportedError is something that Go's libraries lack and Ansible's may have.
type unsupportedError struct{ error }

// isUnsupported reports whether a request failed for such a reason. All of them arise before anything is sent.
func isUnsupported(err error) bool {
	if _, ok := errors.AsType[unsupportedError](err); ok {
		return true
	}
	// crypto/tls has no types for these.
	for _, words := range []string{
		"tls: handshake failure", "tls: protocol version not supported", "tls: insufficient security", "tls: server selected unsupported",
		"tls: failed to parse certificate", "insecure algorithm",
	} {
		if strings.Contains(err.Error(), words) {
			return true
		}
	}
	return false
}

func (r *Request) tlsConfig(c *host.Call, target *url.URL) (*tls.Config, error) {
	// Go's own check is replaced, since it knows nothing of common names.
	config := &tls.Config{InsecureSkipVerify: true, Renegotiation: tls.RenegotiateOnceAsClient}
	if r.ValidateCerts {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return r.verify(c, state.PeerCertificates, cmp.Or(state.ServerName, target.Hostname()))
		}
	}
	if r.CAPath != "" && !addCertificates(x509.NewCertPool(), r.CAPath) {
		return nil, fmt.Errorf("ca_path: no PEM certificate can be read from %s", r.CAPath)
	}
	if r.ClientCert != "" {
		pair, err := tls.LoadX509KeyPair(r.ClientCert, cmp.Or(r.ClientKey, r.ClientCert))
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, fmt.Errorf("client_cert: %w", err)
		} else if err != nil {
			return nil, unsupportedError{fmt.Errorf("client_cert: %w", err)}
		}
		// OpenSSL presents it whichever authorities the server names.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	for name := range strings.FieldsFuncSeq(strings.Join(r.Ciphers, ":"), func(r rune) bool { return r == ':' }) {
		suites := append(tls.CipherSuites(), tls.InsecureCipherSuites()...)
		i := slices.IndexFunc(suites, func(s *tls.CipherSuite) bool { return s.Name == name || openSSLName(s.Name) == name })
		if i < 0 {
			return nil, unsupportedError{fmt.Errorf("ciphers: %q is not the name of a suite that playhead supports", name)}
		}
		config.CipherSuites = append(config.CipherSuites, suites[i].ID)
	}
	return config, nil
}

func openSSLName(iana string) string {
	return strings.NewReplacer(
		"TLS_RSA_WITH_", "", "TLS_", "", "WITH_", "", "AES_", "AES", "CBC_", "", "POLY1305_SHA256", "POLY1305", "_", "-",
	).Replace(iana)
}

// verify checks a server's chain and its name.
func (r *Request) verify(c *host.Call, chain []*x509.Certificate, server string) error {
	if len(chain) == 0 {
		return errors.New("the server has no certificate")
	}
	leaf := chain[0]
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool(), Roots: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if r.CAPath != "" {
		addCertificates(options.Roots, r.CAPath)
	} else {
		addBundle(c, options.Roots)
	}
	_, err := leaf.Verify(options)
	if err != nil && r.CAPath == "" {
		// These take long to read, and few servers need them.
		addLooseAuthorities(c, options.Roots)
		if runtime.GOOS == "darwin" {
			options.Roots = nil // the keychain
		}
		_, err = leaf.Verify(options)
	}
	if err == nil {
		err = verifyName(leaf, server)
	}
	if err != nil {
		return fmt.Errorf("certificate verify failed: %w", err)
	}
	return nil
}

// verifyName falls back on the common name, as OpenSSL does, if the certificate lists no names.
func verifyName(leaf *x509.Certificate, server string) error {
	if len(leaf.DNSNames) > 0 || net.ParseIP(server) != nil {
		return leaf.VerifyHostname(server)
	}
	named := x509.Certificate{DNSNames: []string{leaf.Subject.CommonName}}
	return named.VerifyHostname(server)
}

// addBundle reads the system's authorities as they are now. Go reads them only once, and an earlier task may have installed more.
func addBundle(c *host.Call, pool *x509.CertPool) {
	if addCertificates(pool, c.Getenv("SSL_CERT_FILE")) {
		return
	}
	for _, bundle := range []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"} {
		if addCertificates(pool, c.System(bundle)) {
			return
		}
	}
}

// addLooseAuthorities reads the directories that OpenSSL and Ansible trust besides the bundle.
func addLooseAuthorities(c *host.Call, pool *x509.CertPool) {
	var patterns []string
	for _, directory := range filepath.SplitList(cmp.Or(c.Getenv("SSL_CERT_DIR"), c.System("/etc/ssl/certs"))) {
		patterns = append(patterns, directory+"/*.[0-9]") // OpenSSL sees only the names that c_rehash makes
	}
	for _, directory := range []string{"/etc/pki/ca-trust/extracted/pem", "/etc/pki/tls/certs", "/usr/share/ca-certificates/cacert.org", "/etc/ansible"} {
		for _, suffix := range []string{"pem", "cer", "crt"} {
			patterns = append(patterns, c.System(directory)+"/*."+suffix)
		}
	}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			addCertificates(pool, path)
		}
	}
}

func addCertificates(pool *x509.CertPool, path string) (added bool) {
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if file := filepath.Join(path, entry.Name()); host.IsRegular(file) {
			added = addCertificates(pool, file) || added
		}
	}
	pem, _ := os.ReadFile(path)
	return pool.AppendCertsFromPEM(pem) || added
}
