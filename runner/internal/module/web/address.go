//go:build !lean

package web

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"playhead/runner/internal/module/host"
)

// parseURL reads a URL as loosely as Python does. The login may hold any character but a slash, and
// a percent sign need not start an escape. Its errors never quote the login.
func parseURL(text string) (*url.URL, error) {
	scheme, rest, absolute := strings.Cut(strings.TrimSpace(text), "://")
	if !absolute {
		return parseWithoutLogin(strings.TrimSpace(text))
	}
	authority := rest
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		authority = rest[:end]
	}
	return parseWithLogin(scheme, rest, strings.LastIndexByte(authority, '@'))
}

// parseWithLogin takes what follows "://", and the index there of the @ that ends the login, or -1.
func parseWithLogin(scheme, rest string, at int) (*url.URL, error) {
	parsed, err := parseWithoutLogin(scheme + "://" + rest[at+1:])
	if err == nil && at >= 0 {
		name, password, _ := strings.Cut(rest[:at], ":")
		parsed.User = url.UserPassword(unescape(name), unescape(password))
	}
	return parsed, err
}

var strayPercent = regexp.MustCompile(`%([0-9A-Fa-f]{2})?`)

func escapeStrayPercents(text string) string {
	return strayPercent.ReplaceAllStringFunc(text, func(found string) string {
		if found == "%" {
			return "%25"
		}
		return found
	})
}

func parseWithoutLogin(text string) (*url.URL, error) {
	beforeQuery, query, hasQuery := strings.Cut(text, "?")
	text = escapeStrayPercents(beforeQuery)
	if hasQuery {
		text += "?" + escapeUnsendable(query)
	}
	parsed, err := url.Parse(text)
	if err != nil && strings.Contains(text, "@") {
		return nil, errors.New("the URL is malformed; write a / ? or # in its password as %2F, %3F or %23")
	} else if err != nil {
		return nil, fmt.Errorf("the URL is malformed: %w", errors.Unwrap(err))
	}
	return parsed, nil
}

func unescape(text string) string {
	plain, _ := url.PathUnescape(escapeStrayPercents(text))
	return plain
}

// escapeUnsendable escapes only the bytes that cannot be in a request's first line.
func escapeUnsendable(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b >= 0x7f {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// writtenPath returns a URL's path as it was written. Go would escape it anew, and turn %2F into a slash on the way.
func writtenPath(address string) string {
	_, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	if start := strings.IndexByte(rest, '/'); start >= 0 {
		return rest[start:]
	}
	return ""
}

// LastName returns the last part of a URL's path, as it was written.
func LastName(address string) string { return host.BaseName(writtenPath(address)) }

// proxyFor reads the task's environment, which net/http cannot, and unlike it makes no exception for localhost.
func proxyFor(c *host.Call, target *url.URL) (*url.URL, error) {
	proxy := proxySetting(c, target.Scheme+"_proxy")
	if proxy == "" || bypassesProxy(proxySetting(c, "no_proxy"), target) {
		return nil, nil
	}
	scheme, rest, hasScheme := strings.Cut(proxy, "://")
	if !hasScheme {
		rest = proxy
	}
	if !hasScheme || scheme == "https" && target.Scheme == "https" {
		scheme = "http" // Python opens a tunnel in the clear, whatever the setting says
	}
	parsed, err := parseWithLogin(scheme, rest, strings.LastIndexByte(rest, '@'))
	if err != nil {
		return nil, fmt.Errorf("%s_proxy: %w", target.Scheme, err)
	}
	return parsed, nil
}

// proxySetting prefers the name in lower case, even if its value is empty.
func proxySetting(c *host.Call, name string) string {
	if value, set := c.LookupEnv(name); set {
		return value
	}
	return c.Getenv(strings.ToUpper(name))
}

func bypassesProxy(noProxy string, target *url.URL) bool {
	for name := range strings.SplitSeq(strings.ToLower(noProxy), ",") {
		name = strings.TrimLeft(strings.TrimSpace(name), ".")
		for _, server := range []string{target.Hostname(), target.Host} {
			if noProxy == "*" || name != "" && strings.HasSuffix("."+strings.ToLower(server), "."+name) {
				return true
			}
		}
	}
	return false
}
