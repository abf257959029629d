//go:build !lean

package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
)

func (r *Request) transport(c *host.Call) (*http.Transport, error) {
	config, err := r.tlsConfig(c)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: config, DisableCompression: true, DisableKeepAlives: true}
	if r.UseProxy && r.UnixSocket == "" {
		transport.Proxy = func(request *http.Request) (*url.URL, error) { return proxyFor(c, request.URL) }
	}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if r.UnixSocket != "" {
			network, address = "unix", r.UnixSocket
		}
		conn, err := (&net.Dialer{Timeout: r.Timeout}).DialContext(ctx, network, address)
		if err != nil || r.Timeout <= 0 {
			return conn, err
		}
		return patientConn{conn, r.Timeout}, nil
	}
	return transport, nil
}

// patientConn gives up after a silence, so that a long download may take as long as it needs.
type patientConn struct {
	net.Conn
	patience time.Duration
}

func (c patientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Read(p)
}

func (c patientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Write(p)
}

// proxyFor reads the task's environment, which net/http cannot, and unlike it makes no exception for localhost.
func proxyFor(c *host.Call, target *url.URL) (*url.URL, error) {
	setting := func(name string) string { return cmp.Or(c.Getenv(name), c.Getenv(strings.ToUpper(name))) }
	proxy := setting(target.Scheme + "_proxy")
	if proxy == "" {
		return nil, nil
	}
	for name := range strings.SplitSeq(strings.ToLower(setting("no_proxy")), ",") {
		name = strings.TrimLeft(strings.TrimSpace(name), ".")
		if name == "*" || name != "" && slices.ContainsFunc([]string{target.Hostname(), target.Host}, func(server string) bool {
			return strings.HasSuffix("."+strings.ToLower(server), "."+name)
		}) {
			return nil, nil
		}
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	return parseProxy(proxy)
}

// parseProxy sets the account aside first. It may hold characters that a URL may not, and no error must quote it.
func parseProxy(proxy string) (*url.URL, error) {
	scheme, server, _ := strings.Cut(proxy, "://")
	var account *url.Userinfo
	if at := strings.LastIndexByte(server, '@'); at >= 0 {
		unescape := func(text string) string {
			plain, _ := url.PathUnescape(text) // a stray % stands for itself
			return cmp.Or(plain, text)
		}
		name, password, _ := strings.Cut(server[:at], ":")
		account, server = url.UserPassword(unescape(name), unescape(password)), server[at+1:]
	}
	parsed, err := url.Parse(scheme + "://" + server)
	if err != nil {
		return nil, errors.New("the proxy in http_proxy or https_proxy is not of the form http://[USER:PASSWORD@]HOST[:PORT]")
	}
	parsed.User = account
	return parsed, nil
}

func (r *Request) tlsConfig(c *host.Call) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: !r.ValidateCerts}
	if r.ClientCert != "" {
		pair, err := tls.LoadX509KeyPair(r.ClientCert, cmp.Or(r.ClientKey, r.ClientCert))
		if err != nil {
			return nil, fmt.Errorf("client_cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	for name := range strings.FieldsFuncSeq(strings.Join(r.Ciphers, ":"), func(r rune) bool { return r == ':' }) {
		suites := append(tls.CipherSuites(), tls.InsecureCipherSuites()...)
		i := slices.IndexFunc(suites, func(s *tls.CipherSuite) bool { return s.Name == name || openSSLName(s.Name) == name })
		if i < 0 {
			return nil, fmt.Errorf("ciphers: %q is not the name of a suite that playhead supports", name)
		}
		config.CipherSuites = append(config.CipherSuites, suites[i].ID)
	}
	var err error
	if r.ValidateCerts {
		config.RootCAs, err = r.authorities(c)
	}
	return config, err
}

func openSSLName(iana string) string {
	return strings.NewReplacer(
		"TLS_RSA_WITH_", "", "TLS_", "", "WITH_", "", "AES_", "AES", "CBC_", "", "POLY1305_SHA256", "POLY1305", "_", "-",
	).Replace(iana)
}

// authorities returns ca_path's certificates, or the system's as they are now. Go reads those only
// once, and an earlier task may have installed more. nil leaves it to Go.
func (r *Request) authorities(c *host.Call) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if r.CAPath != "" {
		if !addCertificates(pool, r.CAPath) {
			return nil, fmt.Errorf("ca_path: no PEM certificate can be read from %s", r.CAPath)
		}
		return pool, nil
	}
	if !strings.HasPrefix(strings.TrimSpace(r.URL), "https") {
		return nil, nil
	}
	found := slices.ContainsFunc([]string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	}, func(bundle string) bool { return addCertificates(pool, c.System(bundle)) })
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		found = addCertificates(pool, c.Getenv(name)) || found
	}
	if !found {
		return nil, nil
	}
	return pool, nil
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
