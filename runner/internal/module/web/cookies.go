//go:build !lean

package web

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Cookie is a name and a value as the server wrote them, with any quotes.
type Cookie struct{ Name, Value string }

// cookies keeps what the servers of one request have set. Go's jar decides where each may be sent.
// It would drop or alter odd names and values, so it is given them in hexadecimal.
type cookies struct {
	jar *cookiejar.Jar
	set []Cookie
}

func newCookies() *cookies {
	jar, _ := cookiejar.New(nil) // which cannot fail
	return &cookies{jar: jar}
}

func (k *cookies) remember(from *url.URL, response *http.Response) {
	for _, line := range response.Header.Values("Set-Cookie") {
		pair, attributes, _ := strings.Cut(line, ";")
		name, value, _ := strings.Cut(pair, "=")
		cookie := Cookie{strings.TrimSpace(name), strings.TrimSpace(value)}
		encoded, err := http.ParseSetCookie(fmt.Sprintf("%x=%x;%s", cookie.Name, cookie.Value, attributes))
		if err != nil {
			continue
		}
		k.jar.SetCookies(from, []*http.Cookie{encoded})
		expired := encoded.MaxAge < 0 || encoded.MaxAge == 0 && !encoded.Expires.IsZero() && encoded.Expires.Before(time.Now())
		k.set = slices.DeleteFunc(k.set, func(old Cookie) bool { return old.Name == cookie.Name })
		if !expired {
			k.set = append(k.set, cookie)
		}
	}
}

// header returns the Cookie header for a request, which may be empty.
func (k *cookies) header(to *url.URL) string {
	var pairs []string
	for _, encoded := range k.jar.Cookies(to) {
		name, _ := hex.DecodeString(encoded.Name)
		value, _ := hex.DecodeString(encoded.Value)
		pairs = append(pairs, string(name)+"="+string(value))
	}
	return strings.Join(pairs, "; ")
}
