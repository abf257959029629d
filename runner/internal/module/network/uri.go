//go:build !lean

// Package network holds the modules that talk to other machines from a host, wait for them, or
// record their keys.
package network

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/module/web"
)

// Modules lists the family.
var Modules = []*host.Module{uri, getURL, waitFor, knownHosts}

// URIOptions are read by both halves of uri. The controller's half offers the files that the
// body names, each under that name.
type URIOptions struct {
	web.Options
	Username      string  `opt:"url_username|user" help:"The account for basic or digest authentication."`
	Method        string  `opt:"method" default:"GET" help:"The HTTP method."`
	Body          any     `opt:"body" excludes:"src" help:"What to send: text, or data to be encoded as body_format says."`
	BodyFormat    string  `opt:"body_format" default:"raw" choices:"form-multipart form-urlencoded json raw" help:"How to encode the body. It sets Content-Type too."`
	Src           string  `opt:"src,path" help:"A file to send as the body."`
	RemoteSrc     bool    `opt:"remote_src" help:"src, and the files of a multipart body, are on the host."`
	StatusCodes   []int   `opt:"status_code" default:"200" help:"The statuses that count as success."`
	ReturnContent bool    `opt:"return_content" help:"Return the answer's text as content. JSON is always returned as json."`
	Dest          string  `opt:"dest,path,nonempty" help:"A file or directory on the host to save the answer in."`
	Force         bool    `opt:"force" help:"Ask for a fresh answer even if dest is newer."`
	Redirects     string  `opt:"follow_redirects" default:"safe" choices:"all no none safe urllib2 yes" help:"Which redirects to follow. safe is those of GET and HEAD."`
	Timeout       int     `opt:"timeout" default:"30" help:"The seconds of silence after which to give up."`
	CAPath        string  `opt:"ca_path,path" help:"PEM certificates to trust instead of the system's."`
	UnixSocket    string  `opt:"unix_socket,path" help:"Connect to this socket instead of the URL's host."`
	Creates       string  `opt:"creates,path" help:"Do nothing if this path exists."`
	Removes       *string `opt:"removes,path" help:"Do nothing unless this path exists."`
	host.Attributes
}

// contentLimit bounds an answer that is returned in the result rather than saved.
const contentLimit = 32 << 20

var uri = host.Define(spec.Spec{Name: "uri", Summary: "Make an HTTP request from the host.", Note: web.HandOverNote, Traits: spec.SpeaksHTTP},
	func(c *host.Call, o *URIOptions) error {
		if o.Method == "" {
			return host.EmptyOption("method")
		}
		if o.Creates != "" && host.Exists(o.Creates) {
			c.Set("stdout", fmt.Sprintf("skipped, since '%s' exists", o.Creates))
			return nil
		}
		if o.Removes != nil && !host.Exists(*o.Removes) {
			c.Set("stdout", fmt.Sprintf("skipped, since '%s' does not exist", *o.Removes))
			return nil
		}
		request := web.Request{
			Options: o.Options, Method: strings.ToUpper(o.Method), Username: o.Username, Timeout: seconds(o.Timeout),
			Redirects: o.Redirects, CAPath: o.CAPath, UnixSocket: o.UnixSocket, NoCache: o.Force, Since: modified(o.Dest),
		}
		if err := o.setBody(c, &request); err != nil {
			return err
		}
		start := time.Now()
		status, summary, err := o.ask(c, request)
		c.SetAll(host.Fields{"status": status, "msg": summary, "elapsed": int(time.Since(start).Seconds())})
		if err == nil && !slices.Contains(o.StatusCodes, status) {
			return fmt.Errorf("status code was %d and not %s: %s", status, strings.ReplaceAll(fmt.Sprint(o.StatusCodes), " ", ", "), summary)
		}
		return err
	})

// modified returns when a file last changed, or the zero time if there is no such file.
func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return info.ModTime()
	}
	return time.Time{}
}

// ask reports no answer at all as the status -1, which a playbook may list as acceptable.
func (o *URIOptions) ask(c *host.Call, request web.Request) (status int, summary string, err error) {
	if o.ReturnContent {
		c.Set("content", "")
	}
	response, err := web.Do(c, request)
	if host.IsHandOver(err) {
		return -1, "", err
	} else if err != nil {
		c.SetAll(host.Fields{"url": o.URL, "redirected": false})
		return -1, "Request failed: " + err.Error(), nil
	}
	defer response.Body.Close()
	describe(c, response, o.URL)
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	isJSON := strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "javascript")
	var body io.Reader = response.Body
	if o.ReturnContent || isJSON {
		content, err := io.ReadAll(io.LimitReader(body, contentLimit+1))
		switch {
		case err != nil:
			return -1, "Request failed: " + err.Error(), nil
		case len(content) <= contentLimit:
			o.setContent(c, content, parameters["charset"], isJSON)
		case o.ReturnContent || o.Dest == "":
			return response.StatusCode, "", fmt.Errorf("the answer is larger than the %d MiB that a result can hold: save it with dest", contentLimit>>20)
		}
		body = io.MultiReader(bytes.NewReader(content), body)
	}
	if o.Dest != "" {
		err = o.save(c, response, body)
	}
	return response.StatusCode, response.Summary(), err
}

// reserved are the fields of a result that mean something to the engine, so no header may set them.
var reserved = []string{"changed", "failed", "skipped", "unreachable", "rc", "warnings", "deprecations", "diff", "results", "path", "dest", "content", "json"}

func describe(c *host.Call, response *web.Response, asked string) {
	for name, values := range response.Header {
		key := strings.ToLower(strings.ReplaceAll(name, "-", "_"))
		if !slices.Contains(reserved, key) && !strings.HasPrefix(strings.TrimLeft(key, "_"), "ansible") {
			c.Set(key, strings.Join(values, ", "))
		}
	}
	if len(response.TransferEncoding) > 0 {
		c.Set("transfer_encoding", strings.Join(response.TransferEncoding, ", "))
	}
	if location, err := response.Next(); err == nil {
		c.Set("location", location.String())
	}
	cookies, pairs := host.Fields{}, []string{}
	for _, cookie := range response.SetCookies {
		cookies[cookie.Name] = cookie.Value
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	if response.Redirected {
		asked = response.URL.String()
	}
	c.SetAll(host.Fields{"cookies": cookies, "cookies_string": strings.Join(pairs, "; "), "url": asked, "redirected": response.Redirected})
	if response.StatusCode >= http.StatusMultipleChoices { // Ansible reads cookies only from a success
		c.Unset("cookies", "cookies_string")
	}
}

func (o *URIOptions) setContent(c *host.Call, content []byte, charset string, isJSON bool) {
	if encoding, err := host.Encoding(charset); err == nil {
		content, _ = encoding.NewDecoder().Bytes(content)
	}
	if o.ReturnContent {
		c.Set("content", string(content))
	}
	if isJSON {
		if value, err := spec.ParseJSON(content); err == nil {
			c.Set("json", value)
		}
	}
}

func (o *URIOptions) save(c *host.Call, response *web.Response, body io.Reader) error {
	dest := o.Dest
	if host.IsDir(dest) {
		dest = host.Join(dest, response.PlainFileName())
	}
	c.Set("path", dest)
	if !slices.Contains(o.StatusCodes, response.StatusCode) || response.StatusCode == http.StatusNotModified {
		return nil
	}
	// The download is finished before the directory is locked, so a slow server holds up nobody else.
	response.Body = io.NopCloser(body)
	saved, err := response.Save(c, c.TempRoot())
	if err != nil {
		return err
	}
	c.Changed = true
	if _, err := c.Lock(host.Parent(dest)); err != nil {
		return err
	}
	_, err = c.ReplaceWithFile(dest, saved, host.Writing{Attributes: o.Attributes})
	return err
}

func (o *URIOptions) setBody(c *host.Call, request *web.Request) error {
	request.ContentType = host.Either(o.BodyFormat == "json", "application/json", "application/x-www-form-urlencoded")
	if o.Src != "" {
		var err error
		request.Body, request.BodySize, err = openSource(c, o.Src)
		return err
	}
	if o.Body == nil && o.BodyFormat == "raw" {
		return nil
	}
	text, isText := o.Body.(string)
	var err error
	switch {
	case o.BodyFormat == "form-multipart":
		text, request.ContentType, err = multipartBody(c, o.Body)
	case isText:
	case o.BodyFormat == "form-urlencoded":
		text, err = formBody(o.Body)
	default:
		text = spec.Dumps(o.Body)
	}
	request.BodySize = int64(len(text))
	request.Body = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return err
}
