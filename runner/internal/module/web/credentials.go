//go:build !lean

package web

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"playhead/runner/internal/module/host"
)

type credentials struct {
	user, password string
	eager          bool // sent without waiting for a challenge
}

func (r *Request) credentials(c *host.Call, target *url.URL) credentials {
	password, _ := target.User.Password()
	c.Hide(password)
	switch {
	case r.Username != "" && r.Password == nil && !r.ForceBasicAuth:
		return credentials{} // no challenge is answered without a password
	case r.Username != "":
		return credentials{r.Username, host.OrZero(r.Password), r.ForceBasicAuth}
	case target.User != nil:
		return credentials{target.User.Username(), password, r.ForceBasicAuth}
	case r.UseNetrc:
		return netrc(cmp.Or(c.Getenv("NETRC"), c.ExpandPath("~/.netrc")), target.Hostname())
	}
	return credentials{}
}

// netrcWords splits a .netrc file into its words, without comments and macros.
func netrcWords(text string) (words []string) {
	word := regexp.MustCompile(`"(?:\\.|[^"\\])*"|(?:\\.|\S)+`)
	escape := regexp.MustCompile(`\\(.)`)
	inMacro := false
	for _, line := range host.Lines(text) {
		if inMacro {
			inMacro = line != ""
			continue
		}
		for _, raw := range word.FindAllString(line, -1) {
			isValue := len(words)%2 == 1
			if !isValue && (raw[0] == '#' || raw == "macdef") {
				inMacro = raw == "macdef"
				break
			}
			if len(raw) > 1 && raw[0] == '"' {
				raw = strings.TrimSuffix(raw[1:], `"`)
			}
			words = append(words, escape.ReplaceAllString(raw, "$1"))
			if !isValue && raw == "default" {
				words = append(words, "") // so that every keyword has a value
			}
		}
	}
	return words
}

// netrc finds a server's login. A file with a word that means nothing gives none, since its entries cannot be told apart.
func netrc(path, server string) credentials {
	data, _ := os.ReadFile(path)
	entries := map[string]*credentials{}
	entry := &credentials{}
	for words := netrcWords(string(data)); len(words) > 1; words = words[2:] {
		switch keyword, value := words[0], words[1]; keyword {
		case "machine", "default":
			entry = &credentials{eager: true}
			entries[value] = entry
		case "login", "user":
			entry.user = value
		case "password":
			entry.password = value
		case "account":
		default:
			return credentials{}
		}
	}
	if found := cmp.Or(entries[server], entries[""]); found != nil && found.user != "" && found.password != "" {
		return *found
	}
	return credentials{}
}

func (l credentials) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.user+":"+l.password))
}

// answer returns the Authorization header for a 401, or "" if no scheme on offer is known.
func (l credentials) answer(response *http.Response) string {
	authorization := ""
	for _, challenge := range response.Header.Values("WWW-Authenticate") {
		if lower := strings.ToLower(challenge); strings.HasPrefix(lower, "digest ") {
			return l.digest(challenge, response.Request)
		} else if strings.Contains(lower, "basic") {
			authorization = l.basic()
		}
	}
	return authorization
}

// digest answers a challenge of RFC 7616.
func (l credentials) digest(challenge string, request *http.Request) string {
	asked := map[string]string{}
	for _, match := range regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^\s,]*))`).FindAllStringSubmatch(challenge, -1) {
		asked[strings.ToLower(match[1])] = match[2] + match[3]
	}
	algorithm := cmp.Or(asked["algorithm"], "MD5")
	h, err := host.NewHash(strings.ToLower(strings.ReplaceAll(algorithm, "-", "")))
	if err != nil {
		return ""
	}
	sum := func(parts ...string) string {
		h.Reset()
		_, _ = io.WriteString(h, strings.Join(parts, ":"))
		return host.Hex(h)
	}
	uri, nonce := request.URL.RequestURI(), asked["nonce"]
	header := fmt.Sprintf(`Digest username=%q, realm=%q, nonce=%q, uri=%q, algorithm=%s`, l.user, asked["realm"], nonce, uri, algorithm)
	if asked["qop"] != "" {
		own := rand.Text()
		header += fmt.Sprintf(`, qop=auth, nc=00000001, cnonce=%q`, own)
		nonce += ":00000001:" + own + ":auth"
	}
	if opaque, ok := asked["opaque"]; ok {
		header += fmt.Sprintf(`, opaque=%q`, opaque)
	}
	return header + fmt.Sprintf(`, response=%q`, sum(sum(l.user, asked["realm"], l.password), nonce, sum(request.Method, uri)))
}
