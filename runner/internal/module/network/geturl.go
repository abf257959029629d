//go:build !lean

package network

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/module/web"
)

type getURLOptions struct {
	web.Options
	Username string `opt:"url_username|username" help:"The account for basic or digest authentication."`
	Dest     string `opt:"dest,path,required,nonempty" help:"The file to write, or a directory to put it in."`
	Checksum string `opt:"checksum" help:"ALGORITHM:VALUE, or ALGORITHM:URL of a list of sums. A file that has it is not downloaded again."`
	Force    bool   `opt:"force" help:"Download even if dest is newer than the server's copy."`
	Backup   bool   `opt:"backup" help:"Keep the old file beside the new one, under a name with the time."`
	Timeout  int    `opt:"timeout" default:"10" help:"The seconds of silence after which to give up."`
	TempDest string `opt:"tmp_dest,path" help:"The directory to download into first."`
	host.Attributes

	algorithm, digest string
}

var getURL = host.Define(spec.Spec{
	Name: "get_url", Summary: "Download a file to the host.", CheckMode: true, Traits: spec.SpeaksHTTP | spec.Undoable,
	Note: "Check mode asks only for the headers. " + web.HandOverNote,
}, func(c *host.Call, o *getURLOptions) error {
	c.SetAll(host.Fields{"url": o.URL, "dest": o.Dest, "elapsed": 0})
	request := web.Request{Options: o.Options, Username: o.Username, Timeout: seconds(o.Timeout), NoCache: o.Force}
	if err := o.resolveChecksum(c, request); err != nil {
		return err
	}
	request.Since = modified(o.Dest)
	if !request.Since.IsZero() && !o.Force && o.digest != "" {
		if sum, _ := c.Checksum(o.Dest, o.algorithm); sum == o.digest {
			c.SetAll(host.Fields{"msg": "file already exists", "checksum_src": nil, "checksum_dest": nil})
			_, err := c.Apply(o.Dest, o.Attributes)
			return err
		}
		request.NoCache = true
	}
	if c.Check {
		request.Method = http.MethodHead
	}
	start := time.Now()
	defer func() { c.Set("elapsed", int(time.Since(start).Seconds())) }()
	response, err := web.Do(c, request)
	if err != nil {
		return fmt.Errorf("request failed: %w", err)
	}
	defer response.Body.Close()
	c.SetAll(host.Fields{"status_code": response.StatusCode, "msg": response.Summary()})
	if response.URL.Scheme == "file" {
		c.Set("status_code", nil)
	}
	switch response.StatusCode {
	case http.StatusNotModified:
		return nil
	case http.StatusOK:
		return o.keep(c, response)
	}
	c.Set("response", response.Summary())
	return fmt.Errorf("request failed: %s", response.Summary())
})

func (o *getURLOptions) keep(c *host.Call, response *web.Response) error {
	if host.IsDir(o.Dest) {
		o.Dest = host.Join(o.Dest, response.FileName())
		c.Set("dest", o.Dest)
	}
	c.SetAll(host.Fields{"checksum_src": nil, "checksum_dest": nil, "src": nil})
	if err := checkDestination(o.Dest); err != nil {
		c.Unset("status_code")
		return err
	}
	download, err := response.Save(c, cmp.Or(o.TempDest, c.TempRoot()))
	if err != nil {
		return err
	}
	if c.Check {
		c.Unset("status_code")
		c.Changed = !c.SameContent(download, o.Dest)
		return nil
	}
	if o.digest != "" {
		if sum, _ := c.Checksum(download, o.algorithm); sum != o.digest {
			return fmt.Errorf("the %s of the download is %s, not %s; %s was left alone", o.algorithm, sum, o.digest, o.Dest)
		}
	}
	if _, err := c.Lock(host.Parent(o.Dest)); err != nil {
		return err
	}
	sum, err := c.Checksum(download, "sha1")
	if err != nil {
		return err
	}
	md5sum, _ := c.Checksum(download, "md5")
	c.SetAll(host.Fields{"checksum_src": sum, "md5sum": md5sum, "src": download})
	if present, err := c.Checksum(o.Dest, "sha1"); err == nil {
		c.Set("checksum_dest", present)
	}
	written, err := c.ReplaceWithFile(o.Dest, download, host.Writing{Attributes: o.Attributes, Backup: o.Backup})
	c.SetUnlessEmpty("backup_file", written.Backup)
	return err
}

// checkDestination refuses a file that the account may not read and write, even if it could be replaced by a rename.
func checkDestination(dest string) error {
	if !host.Exists(dest) {
		dest = host.Parent(dest)
	} else if unix.Access(dest, unix.R_OK) != nil {
		return fmt.Errorf("destination %s is not readable", dest)
	}
	switch {
	case !host.Exists(dest):
		return fmt.Errorf("destination %s does not exist", dest)
	case !host.Writable(dest):
		return fmt.Errorf("destination %s is not writable", dest)
	}
	return nil
}

func (o *getURLOptions) resolveChecksum(c *host.Call, request web.Request) (err error) {
	if o.Checksum == "" {
		return nil
	}
	algorithm, value, ok := strings.Cut(o.Checksum, ":")
	if !ok {
		return fmt.Errorf("checksum %q must start with an algorithm such as sha256, and a colon", o.Checksum)
	}
	if _, err := host.NewHash(algorithm); err != nil {
		return c.HandOverBecause(err)
	}
	if strings.Contains(value, "://") {
		request.URL = value
		if value, err = o.listedChecksum(c, request); err != nil {
			return fmt.Errorf("reading the list of checksums at %s: %w", request.URL, err)
		}
	}
	o.algorithm = algorithm
	o.digest = strings.ToLower(regexp.MustCompile(`\W`).ReplaceAllString(value, ""))
	if _, err := hex.DecodeString(o.digest); err != nil || o.digest == "" {
		return fmt.Errorf("the checksum %q is not hexadecimal", value)
	}
	return nil
}

// listedChecksum reads a list in GNU's form or BSD's, or a file that holds one sum alone.
func (o *getURLOptions) listedChecksum(c *host.Call, request web.Request) (string, error) {
	response, err := web.Do(c, request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Summary())
	}
	list, err := io.ReadAll(io.LimitReader(response.Body, contentLimit))
	if err != nil {
		return "", err
	}
	if words := strings.Fields(string(list)); len(words) == 1 {
		return words[0], nil
	}
	wanted := web.LastName(o.URL)
	unescaped, _ := url.PathUnescape(wanted)
	isWanted := func(name string) bool { return name == wanted || name == unescaped }
	bsd := regexp.MustCompile(`^\w+ ?\((.+)\) ?= ([\w.]+)$`)
	gnu := regexp.MustCompile(`^([\w.]+)\s+\*?(.+)$`)
	for _, line := range host.Lines(string(list)) {
		if m := bsd.FindStringSubmatch(line); m != nil && isWanted(m[1]) {
			return m[2], nil
		}
		if m := gnu.FindStringSubmatch(line); m != nil && isWanted(strings.TrimLeft(m[2], "./")) {
			return m[1], nil
		}
	}
	return "", fmt.Errorf("it has no line for %s", wanted)
}
