//go:build !lean

package web

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playhead/runner/internal/module/spec"
)

func TestNetrc(t *testing.T) {
	for text, want := range map[string]credentials{
		"machine box login kim password a#b":                                          {"kim", "a#b", true},
		"machine box user kim password \"a \\\"b\" # why\n":                           {"kim", `a "b`, true},
		"machine other\n# the default account\nlogin kim\npassword p":                 {},
		"macdef init\nmachine box login no password no\n\ndefault login a password b": {"a", "b", true},
		"machine box login kim":                                                       {},
		"machine other login kim odd word machine box login a password b":             {},
	} {
		path := filepath.Join(t.TempDir(), "netrc")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := netrc(path, "box"); got != want {
			t.Errorf("%q gave %v, want %v", text, got, want)
		}
	}
}

func TestOnlyAnsiblesOwnRedirectsKeepTheContentType(t *testing.T) {
	for redirects, kept := range map[string]int{"": 0, "urllib2": 0, "safe": 1} {
		r := Request{Redirects: redirects}
		r.Headers = spec.Dict{{Key: "content-type", Value: "text/x"}}
		if r.redirect(307); len(r.Headers) != kept {
			t.Errorf("follow_redirects %q leaves %v", redirects, r.Headers)
		}
	}
}

func TestLooseLogin(t *testing.T) {
	parsed, err := parseURL(`http://CORP\kim:a^b%@box:81/100%?a b`)
	if err != nil {
		t.Fatal(err)
	}
	want := url.UserPassword(`CORP\kim`, "a^b%")
	if *parsed.User != *want || parsed.Host != "box:81" || parsed.RawQuery != "a%20b" {
		t.Errorf("got %#v", parsed)
	}
}

func FuzzErrorsNeverQuoteThePassword(f *testing.F) {
	f.Add(`CORP\kim`, "#", "box:9")
	f.Add("kim", "/", "box:port")
	f.Fuzz(func(t *testing.T, name, ending, server string) {
		const password = "Tr0ub4dor"
		if strings.Contains(name+ending+server, password) {
			t.Skip()
		}
		if _, err := parseURL("http://" + name + ":" + password + ending + "@" + server); err != nil && strings.Contains(err.Error(), password) {
			t.Errorf("the error quotes it: %v", err)
		}
		netrcWords(name + "\n" + ending + " " + server)
	})
}
