package network

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"playhead/runner/internal/module/moduletest"
)

type args = moduletest.Args

func serve(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); r.URL.Path {
		case "/echo":
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Failed", "true")
			_, _ = io.Copy(w, r.Body)
		case "/private":
			w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
			if password == "" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprint(w, "with ", password)
		case "/file":
			w.Header().Set("Content-Disposition", `attachment; filename="../../name"`)
			fmt.Fprint(w, "content")
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestURI(t *testing.T) {
	m, url := moduletest.New(t), serve(t).URL
	m.Run(uri, args{"url": url + "/echo", "method": "POST", "body_format": "json", "body": args{"n": 1}}).OK().Want("json.n", 1)
	m.Run(uri, args{"url": url + "/private", "user": "app", "password": "sesame", "return_content": true}).OK().Want("content", "with ********")
	m.Run(uri, args{"url": url + "/none"}).Failed("Status code was 404").Want("status", 404)
	m.Check(uri, args{"url": url + "/file", "dest": m.Path("/f")}).Skipped()
	m.Run(uri, args{"url": url + "/file", "dest": m.Path("/f")}).Changed()
	m.Run(uri, args{"url": url + "/none", "creates": m.Path("/f")}).OK()
}

func TestCertificatesAreChecked(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	m := moduletest.New(t)
	m.Run(uri, args{"url": server.URL, "status_code": 404}).Failed("certificate")
	m.Run(uri, args{"url": server.URL, "status_code": 404, "validate_certs": false}).OK()
}

func TestGetURL(t *testing.T) {
	m, url := moduletest.New(t), serve(t).URL+"/file"
	sum := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("content")))
	m.Converges(getURL, args{"url": url, "dest": m.Write("/f", "old"), "checksum": sum})
	m.Run(getURL, args{"url": url, "dest": m.Write("/f", "old"), "checksum": "sha256:00"}).Failed("left alone")
	m.WantFile("/f", "old")
	m.Run(getURL, args{"url": url, "dest": m.Write("/a/b/", "")}).Changed().Want("dest", m.Path("/a/b/name"))
}

func TestWaitFor(t *testing.T) {
	m, server := moduletest.New(t), serve(t)
	port := server.Listener.Addr().(*net.TCPAddr).Port
	m.Run(waitFor, args{"port": port}).OK()
	m.Check(waitFor, args{"port": port}).Skipped()
	m.Run(waitFor, args{"path": m.Write("/log", "ready 7\n"), "search_regex": `ready (\d)`}).OK().Want("match_groups", "['7']")
	m.Run(waitFor, args{"path": m.Path("/none"), "timeout": 0, "msg": "no luck"}).Failed("no luck")
}

func TestKnownHosts(t *testing.T) {
	m := moduletest.New(t)
	task := args{"path": m.Path("/known"), "name": "[beta]:2222"}
	m.Converges(knownHosts, task.With(args{"key": "[beta]:2222 ssh-rsa AAAA"}))
	m.Converges(knownHosts, task.With(args{"key": "[beta]:2222 ssh-rsa BBBB"}))
	m.WantFile("/known", "[beta]:2222 ssh-rsa BBBB\n")
	m.Converges(knownHosts, task.With(args{"key": "[beta]:2222 ssh-ed25519 CCCC", "hash_host": true}))
	m.Converges(knownHosts, task.With(args{"state": "absent"}))
	m.WantFile("/known", "")
}

func TestProxyPasswordStaysOutOfErrors(t *testing.T) {
	m := moduletest.New(t)
	m.Env["no_proxy"] = ""
	m.Env["http_proxy"] = `http://CORP\build:Tr0ub4dor@bad host:port`
	result := m.Run(uri, args{"url": serve(t).URL}).Failed("http_proxy")
	if msg := result.Get("msg"); strings.Contains(msg, "Tr0ub4dor") {
		t.Errorf("the message quotes the password: %s", msg)
	}
}
