package lookup

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/lib/bounded"
	"playhead/templating/internal/value"
)

const (
	urlOptions = "validate_certs split_lines use_proxy username password headers force timeout http_agent force_basic_auth " +
		"follow_redirects ca_path unredirected_headers use_gssapi use_netrc unix_socket ciphers"
	maxRedirects = 10
)

func fetch(r *request) []any {
	r.effect()
	r.takeDefaults()
	if r.flag("use_gssapi", false) || value.Truth(r.option("unix_socket", nil)) || value.Truth(r.option("ciphers", nil)) {
		return r.fallBack("has none of use_gssapi, unix_socket and ciphers")
	}
	if r.flag("use_netrc", true) && r.text("username", "") == "" && slices.ContainsFunc(r.terms, inNetrc) {
		return r.fallBack("does not log in by .netrc")
	}
	client := r.client()
	defer client.CloseIdleConnections()
	return r.each(func(address string) []any {
		response := r.get(client, address, r.flag("force_basic_auth", false))
		if response.StatusCode == http.StatusUnauthorized && r.text("username", "") != "" {
			response.Body.Close()
			response = r.get(client, address, true)
		}
		defer response.Body.Close()
		if response.StatusCode >= http.StatusMultipleChoices {
			r.fail("%s answered %s", response.Request.URL.Redacted(), response.Status)
		}
		body, err := bounded.ReadAll(response.Body)
		r.check(err)
		if r.flag("split_lines", true) {
			return splitOutput(string(body))
		}
		return []any{string(body)}
	})
}

// takeDefaults fills in the options that a variable or the configuration sets.
func (r *request) takeDefaults() {
	variables := strings.NewReplacer("http_agent", "agent", "unredirected", "unredir")
	for _, option := range r.known {
		configured, hasDefault := r.setting("url " + option)
		if !hasDefault || value.Has(r.options, option) {
			continue
		}
		if v, ok := r.Vars.Get("ansible_lookup_url_" + variables.Replace(option)); ok {
			r.options.Set(option, v)
		} else if configured != nil {
			r.options.Set(option, configured)
		}
	}
}

// inNetrc reports whether the operator's .netrc may have a login for an address.
func inNetrc(address any) bool {
	text, _ := os.ReadFile(cmp.Or(os.Getenv("NETRC"), filepath.Join(os.Getenv("HOME"), ".netrc")))
	words := strings.Fields(string(text))
	parsed, err := url.Parse(value.Str(address))
	return err == nil && (slices.Contains(words, parsed.Hostname()) || slices.Contains(words, "default"))
}

func (r *request) client() *http.Client {
	seconds, err := strconv.ParseFloat(r.text("timeout", "10"), 64)
	r.check(err)
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: !r.flag("validate_certs", true)}}
	if r.flag("use_proxy", true) {
		transport.Proxy = http.ProxyFromEnvironment
	}
	if path := r.text("ca_path", ""); path != "" {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(value.Must(bounded.ReadFile(path))) {
			r.fail("%s holds no certificate", path)
		}
	}
	follow := !slices.Contains([]string{"none", "no", "False"}, r.text("follow_redirects", ""))
	private := value.Items(r.option("unredirected_headers", []any{}))
	return &http.Client{
		Transport: transport,
		Timeout:   time.Duration(seconds * float64(time.Second)),
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if !follow {
				return http.ErrUseLastResponse
			}
			if len(via) >= maxRedirects {
				return errors.New("too many redirects")
			}
			for _, name := range private {
				next.Header.Del(value.Str(name))
			}
			return nil
		},
	}
}

func (r *request) get(client *http.Client, address string, authenticate bool) *http.Response {
	request, err := http.NewRequestWithContext(r.Stop, http.MethodGet, address, nil)
	r.check(err)
	request.Header.Set("User-Agent", cmp.Or(r.text("http_agent", ""), "ansible-httpget"))
	if r.flag("force", false) {
		request.Header.Set("Cache-Control", "no-cache")
	}
	for name, v := range r.dict("headers").All() {
		request.Header.Set(value.Str(name), value.Str(v))
	}
	if user := r.text("username", ""); authenticate && user != "" {
		request.SetBasicAuth(user, r.text("password", ""))
	}
	response, err := client.Do(request)
	r.check(err)
	return response
}
