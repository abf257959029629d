//go:build !lean

// Package web makes HTTP requests for modules, with Ansible's options and its rules for proxies,
// credentials and redirects.
package web

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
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
	Password       string    `opt:"url_password|password,secret" help:"The password for basic or digest authentication."`
	ForceBasicAuth bool      `opt:"force_basic_auth" help:"Send the credentials at once, without waiting for a 401."`
	UseNetrc       bool      `opt:"use_netrc" default:"true" help:"Take credentials from ~/.netrc if none are given."`
	UseGSSAPI      bool      `opt:"use_gssapi" help:"Kerberos is not supported: true is refused."`
	UseProxy       bool      `opt:"use_proxy" default:"true" help:"Heed http_proxy, https_proxy and no_proxy."`
	ValidateCerts  bool      `opt:"validate_certs" default:"true" help:"Check the server's certificate and name."`
	ClientCert     string    `opt:"client_cert,path" help:"A PEM certificate to present. It may hold its key too."`
	ClientKey      string    `opt:"client_key,path" help:"That certificate's key."`
	Ciphers        []string  `opt:"ciphers" help:"The TLS 1.2 suites to offer, by their OpenSSL or IANA names. OpenSSL's keywords are refused."`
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
	SetCookies []*http.Cookie // from every answer on the way
	Redirected bool
}

const maxRedirects = 10

// Do sends the request. Any status is an answer, not an error.
func Do(c *host.Call, r Request) (*Response, error) {
	target, err := url.Parse(strings.TrimSpace(r.URL))
	if err != nil {
		return nil, fmt.Errorf("the URL is malformed: %w", errors.Unwrap(err))
	}
	if r.UseGSSAPI {
		return nil, errors.New("use_gssapi is not supported: playhead's agent has no Kerberos")
	}
	if target.Scheme == "file" {
		return openFile(target)
	}
	transport, err := r.transport(c)
	if err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Transport: transport, Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	login := r.credentials(c, target)
	target.User = nil
	answer := &Response{}
	for hop := 0; hop <= maxRedirects; hop++ {
		if answer.Response, err = r.exchange(c, client, target, login); err != nil {
			return nil, err
		}
		answer.URL, answer.SetCookies = target, append(answer.SetCookies, answer.Cookies()...)
		next, err := answer.Location()
		if err != nil || !r.follows(answer.StatusCode) {
			return answer, r.decompress(answer)
		}
		answer.Body.Close()
		r.redirect(answer.StatusCode)
		if next.Host != target.Host || next.Scheme != target.Scheme && next.Scheme != "https" {
			login = credentials{} // they were given for the first server alone
		}
		target, answer.Redirected = next, true
	}
	return nil, fmt.Errorf("more than %d redirects", maxRedirects)
}

// exchange asks once, and once more if the server wants credentials.
func (r *Request) exchange(c *host.Call, client *http.Client, target *url.URL, login credentials) (*http.Response, error) {
	authorization := ""
	if login.eager {
		authorization = login.basic()
	}
	response, err := r.send(c, client, target, authorization)
	if err != nil || response.StatusCode != http.StatusUnauthorized || login.user == "" || login.eager {
		return response, err
	}
	authorization = login.answer(response)
	if authorization == "" {
		return response, nil
	}
	response.Body.Close()
	return r.send(c, client, target, authorization)
}

func (r *Request) send(c *host.Call, client *http.Client, target *url.URL, authorization string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(c.Context, r.Method, target.String(), nil)
	if err != nil {
		return nil, err
	}
	header := request.Header
	header.Set("User-Agent", r.Agent)
	header.Set("Accept-Encoding", "identity")
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
	if r.NoCache {
		header.Set("Cache-Control", "no-cache")
	} else if !r.Since.IsZero() {
		header.Set("If-Modified-Since", r.Since.UTC().Format(http.TimeFormat))
	}
	if r.Body != nil {
		header.Set("Content-Type", r.ContentType)
	}
	for _, e := range r.Headers {
		header.Set(e.Key, spec.Str(e.Value))
	}
	if name := header.Get("Host"); name != "" {
		request.Host = name
	}
	if r.Body != nil && r.BodySize > 0 {
		if request.Body, err = r.Body(); err != nil {
			return nil, err
		}
		request.ContentLength = r.BodySize
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return response, err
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
	if status < 307 {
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
	if length := r.Header.Get("Content-Length"); length != "" {
		return "OK (" + length + " bytes)"
	}
	return "OK (unknown bytes)"
}

// FileName is the name for a download into a folder. The server cannot steer it out of the folder.
func (r *Response) FileName() string {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Disposition"))
	_, last := path.Split(r.URL.EscapedPath())
	for _, name := range []string{path.Base(parameters["filename"]), last} {
		if name != "." && filepath.IsLocal(name) {
			return name
		}
	}
	return "index.html"
}

// Download saves what is at a URL in a private folder that is removed when the call ends. It is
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

// Save writes the body in a new private folder under parent, which is removed when the call ends.
func (r *Response) Save(c *host.Call, parent string) (string, error) {
	dir, err := c.TempDirIn(parent)
	if err != nil {
		return "", err
	}
	f, err := os.OpenFile(filepath.Join(dir, r.FileName()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = c.Copy(f, r.Body)
	if err = errors.Join(err, f.Close()); err != nil {
		return "", fmt.Errorf("downloading %s: %w", r.URL, err)
	}
	return f.Name(), nil
}
