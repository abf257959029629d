//go:build !lean

// Package web makes HTTP requests for modules, with Ansible's options and its rules for proxies,
// credentials and redirects.
package web

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// Options are shared by the modules that let a playbook shape a request.
type Options struct {
	URL            string    `opt:"url,required" help:"An http, https or file URL."`
	Headers        spec.Dict `opt:"headers" help:"More headers for the request."`
	Unredirected   []string  `opt:"unredirected_headers" help:"Headers to drop when following a redirect."`
	Agent          string    `opt:"http_agent" default:"ansible-httpget" help:"The User-Agent header."`
	Password       *string   `opt:"url_password|password,secret" help:"The password for basic or digest authentication."`
	ForceBasicAuth bool      `opt:"force_basic_auth" help:"Send the credentials at once, without waiting for a 401."`
	UseNetrc       bool      `opt:"use_netrc" default:"true" help:"Take credentials from ~/.netrc if none are given."`
	UseGSSAPI      bool      `opt:"use_gssapi" help:"Log in with Kerberos."`
	UseProxy       bool      `opt:"use_proxy" default:"true" help:"Heed http_proxy, https_proxy and no_proxy."`
	ValidateCerts  bool      `opt:"validate_certs" default:"true" help:"Check the server's certificate and name."`
	ClientCert     string    `opt:"client_cert,path" help:"A PEM certificate to present. It may hold its key too."`
	ClientKey      string    `opt:"client_key,path" help:"That certificate's key."`
	Ciphers        []string  `opt:"ciphers" help:"The TLS 1.2 suites to offer, by their OpenSSL or IANA names."`
	Decompress     bool      `opt:"decompress" default:"true" help:"Undo a Content-Encoding of gzip."`
}

// Request is one exchange, with its redirects.
type Request struct {
	Options
	Method     string // GET if empty
	Username   string
	Timeout    time.Duration // for each wait on the network, not for the whole
	Redirects  string        // as uri's follow_redirects; empty is urllib2
	CAPath     string
	UnixSocket string
	Since      time.Time // If-Modified-Since, unless zero
	NoCache    bool

	// Body is opened again for each attempt.
	Body        func() (io.ReadCloser, error)
	BodySize    int64
	ContentType string
}

// Response is the last answer. Its body is closed by the caller.
type Response struct {
	*http.Response
	URL        *url.URL
	SetCookies []Cookie // from every answer on the way
	Redirected bool

	path string // URL's, as the task wrote it; empty after a redirect
}

const maxRedirects = 10

// HandOverNote tells the manual which requests are left to Ansible.
const HandOverNote = "ftp, Kerberos, OpenSSL's keywords for ciphers, and a server or key that Go's TLS cannot use hand the task to Ansible's module."

// Do sends the request. Any status is an answer, not an error.
func Do(c *host.Call, r Request) (*Response, error) {
	target, err := parseURL(r.URL)
	switch {
	case err != nil:
		return nil, err
	case r.UseGSSAPI:
		return nil, c.HandOverBecause(errors.New("playhead has no Kerberos for use_gssapi"))
	case target.Scheme == "ftp":
		return nil, c.HandOverBecause(errors.New("playhead does not speak FTP"))
	case target.Scheme == "file":
		return openFile(target)
	}
	v := &visit{Request: r, call: c, target: target, path: writtenPath(r.URL), login: r.credentials(c, target), cookies: newCookies()}
	target.User = nil
	for hop := 0; hop <= maxRedirects; hop++ {
		response, err := v.exchange()
		if err != nil && hop == 0 && isUnsupported(err) {
			return nil, c.HandOverBecause(err)
		} else if err != nil {
			return nil, err
		}
		answer := &Response{Response: response, URL: v.target, SetCookies: v.cookies.set, Redirected: hop > 0, path: v.path}
		next, err := answer.Next()
		if err != nil || !v.follows(answer.StatusCode) {
			return answer, v.decompress(answer)
		}
		answer.Body.Close()
		v.redirect(answer.StatusCode)
		if next.Host != v.target.Host || next.Scheme != v.target.Scheme && next.Scheme != "https" {
			v.login = credentials{} // they were given for the first server alone
		}
		v.target = next
		v.path = ""
	}
	return nil, fmt.Errorf("more than %d redirects", maxRedirects)
}

// Next returns where the answer's Location header points.
func (r *Response) Next() (*url.URL, error) {
	location := r.Header.Get("Location")
	if location == "" {
		return nil, http.ErrNoLocation
	}
	next, err := parseWithoutLogin(location)
	if err != nil {
		return nil, err
	}
	return r.URL.ResolveReference(next), nil
}

// visit is a request on its way through redirects.
type visit struct {
	Request
	call    *host.Call
	target  *url.URL
	path    string // the target's, as the task wrote it; empty after a redirect
	login   credentials
	cookies *cookies
}

// exchange asks once, and once more if the server wants credentials.
func (v *visit) exchange() (*http.Response, error) {
	transport, err := v.transport(v.call, v.target)
	if err != nil {
		return nil, err
	}
	authorization := ""
	if v.login.eager {
		authorization = v.login.basic()
	}
	response, err := v.send(transport, authorization)
	if err != nil || response.StatusCode != http.StatusUnauthorized || v.login.user == "" || v.login.eager {
		return response, err
	}
	authorization = v.login.answer(response)
	if authorization == "" {
		return response, nil
	}
	response.Body.Close()
	return v.send(transport, authorization)
}

func (v *visit) send(transport *http.Transport, authorization string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(v.call.Context, v.Method, v.target.String(), nil)
	if err != nil {
		return nil, err
	}
	if path := escapeUnsendable(v.path); path != "" && path != request.URL.EscapedPath() && !strings.HasPrefix(path, "//") {
		request.URL.Opaque = path
		if transport.Proxy != nil && v.target.Scheme == "http" {
			request.URL.Opaque = "//" + v.target.Host + path
		}
	}
	v.setHeaders(request.Header, authorization)
	if name := request.Header.Get("Host"); name != "" {
		request.Host = name
	}
	if v.Body != nil && v.BodySize > 0 {
		if request.Body, err = v.Body(); err != nil {
			return nil, err
		}
		request.ContentLength = v.BodySize
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		v.cookies.remember(v.target, response)
	}
	return response, err
}

func (v *visit) setHeaders(header http.Header, authorization string) {
	header.Set("User-Agent", cmp.Or(v.Agent, "Python-urllib/3"))
	header.Set("Accept-Encoding", "identity")
	if cookie := v.cookies.header(v.target); cookie != "" {
		header.Set("Cookie", cookie)
	}
	if v.NoCache {
		header.Set("Cache-Control", "no-cache")
	} else if !v.Since.IsZero() {
		header.Set("If-Modified-Since", v.Since.UTC().Format(http.TimeFormat))
	}
	if v.Body != nil {
		header.Set("Content-Type", v.ContentType)
	}
	for _, e := range v.Headers {
		header.Set(e.Key, spec.Str(e.Value))
	}
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
}

func (r *Request) follows(status int) bool {
	if !slices.Contains([]int{301, 302, 303, 307, 308}, status) {
		return false
	}
	safe := r.Method == "" || r.Method == http.MethodGet || r.Method == http.MethodHead
	switch r.Redirects {
	case "all", "yes":
		return true
	case "safe":
		return safe
	case "", "urllib2":
		return safe || r.Method == http.MethodPost && status < 307
	}
	return false
}

func (r *Request) redirect(status int) {
	dropped := r.Unredirected
	byPython := r.Redirects == "" || r.Redirects == "urllib2"
	if byPython {
		r.Method = http.MethodGet // even for HEAD
	}
	if status < 307 || byPython {
		r.Body, dropped = nil, append(slices.Clone(dropped), "Content-Type", "Content-Length")
		if r.Method != http.MethodHead && (status != 301 || r.Method == http.MethodPost) {
			r.Method = http.MethodGet
		}
	}
	r.Headers = slices.DeleteFunc(slices.Clone(r.Headers), func(e spec.Entry) bool {
		return slices.ContainsFunc(dropped, func(name string) bool { return strings.EqualFold(name, e.Key) })
	})
}

func (r *Request) decompress(answer *Response) error {
	if !r.Decompress || !strings.EqualFold(answer.Header.Get("Content-Encoding"), "gzip") {
		return nil
	}
	plain, err := gzip.NewReader(answer.Body)
	if errors.Is(err, io.EOF) {
		return nil // there is no body, as for HEAD
	} else if err != nil {
		answer.Body.Close()
		return fmt.Errorf("the answer is not the gzip that it claims to be: %w", err)
	}
	answer.Body = struct {
		io.Reader
		io.Closer
	}{plain, answer.Body}
	return nil
}

func openFile(target *url.URL) (*Response, error) {
	f, err := host.OpenRegular(target.Path)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	if info, err := f.Stat(); err == nil {
		header.Set("Content-Length", strconv.FormatInt(info.Size(), 10))
	}
	return &Response{Response: &http.Response{StatusCode: http.StatusOK, Header: header, Body: f}, URL: target}, nil
}

// Summary describes the answer in the words that playbooks look for.
func (r *Response) Summary() string {
	if r.StatusCode >= 300 {
		_, reason, _ := strings.Cut(r.Status, " ")
		return fmt.Sprintf("HTTP Error %d: %s", r.StatusCode, reason)
	}
	return "OK (" + cmp.Or(r.Header.Get("Content-Length"), "unknown") + " bytes)"
}

// FileName is get_url's name for a download into a directory. The server cannot steer it out of the directory.
func (r *Response) FileName() string {
	return r.fileName(host.BaseName(cmp.Or(r.path, r.URL.EscapedPath())))
}

// PlainFileName is uri's, which ignores a final slash and undoes the URL's escapes.
func (r *Response) PlainFileName() string { return r.fileName(path.Base(r.URL.Path)) }

func (r *Response) fileName(fromURL string) string {
	for _, name := range []string{path.Base(offeredName(r.Header.Get("Content-Disposition"))), fromURL} {
		if name != "." && filepath.IsLocal(name) {
			return name
		}
	}
	return "index.html"
}

// offeredName reads a Content-Disposition header. Servers often leave out quotes that Go's parser insists on.
func offeredName(disposition string) string {
	if _, parameters, err := mime.ParseMediaType(disposition); err == nil {
		return parameters["filename"]
	}
	for parameter := range strings.SplitSeq(disposition, ";") {
		if key, value, _ := strings.Cut(parameter, "="); strings.EqualFold(strings.TrimSpace(key), "filename") {
			return strings.Trim(strings.TrimSpace(value), `"`)
		}
	}
	return ""
}

// Download saves what is at a URL in a private directory that is removed when the call ends. It is
// for modules that take a URL in place of a file.
func Download(c *host.Call, address string, validateCerts bool) (string, error) {
	options := Options{URL: address, Agent: "ansible-httpget", UseNetrc: true, UseProxy: true, Decompress: true, ValidateCerts: validateCerts}
	response, err := Do(c, Request{Options: options, Timeout: 10 * time.Second})
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w", address, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("downloading %s: %s", address, response.Summary())
	}
	return response.Save(c, c.TempRoot())
}

// Read is Download for something small, such as a key.
func Read(c *host.Call, address string, validateCerts bool) (string, error) {
	path, err := Download(c, address, validateCerts)
	if err != nil {
		return "", err
	}
	return host.ReadText(path)
}

// Save writes the body in a new private directory under parent, which is removed when the call ends.
func (r *Response) Save(c *host.Call, parent string) (string, error) {
	path, err := c.TempFile(parent, r.FileName(), r.Body)
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w", r.URL, err)
	}
	return path, nil
}
