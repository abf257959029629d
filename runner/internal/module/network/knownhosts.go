package network

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type knownHostsOptions struct {
	Name  string `opt:"name|host,required" help:"The host, written [name]:port for another port."`
	Key   string `opt:"key" help:"Its line, as ssh-keyscan prints it. Without one, absent removes all its keys."`
	Path  string `opt:"path,path" default:"~/.ssh/known_hosts" help:"The file. Its folder must exist."`
	Hash  bool   `opt:"hash_host" help:"Write the name hashed."`
	State string `opt:"state" default:"present" choices:"absent present" help:"Whether the key should be there."`
}

// hostKey is a line of known_hosts, without its comment.
type hostKey struct{ marker, hosts, kind, key string }

func parseHostKey(line string) (k hostKey, ok bool) {
	words := strings.Fields(line)
	if len(words) > 0 && words[0][0] == '@' {
		k.marker, words = words[0], words[1:]
	}
	if len(words) < 3 || words[0][0] == '#' {
		return k, false
	}
	k.hosts, k.kind, k.key = words[0], words[1], words[2]
	return k, true
}

func (k hostKey) hashed() bool { return strings.HasPrefix(k.hosts, "|1|") }

func hashName(name string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (k hostKey) covers(name string) (covered bool) {
	if k.hashed() {
		salt, _ := base64.StdEncoding.DecodeString(strings.Split(k.hosts, "|")[2])
		return hashName(name, salt) == k.hosts
	}
	for pattern := range strings.SplitSeq(strings.ToLower(k.hosts), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matched, _ := path.Match(strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern), name); matched {
			if negated {
				return false
			}
			covered = true
		}
	}
	return covered
}

var knownHosts = host.Define(spec.Spec{
	Name: "known_hosts", Summary: "Add or remove a host's key in a known_hosts file.", CheckMode: true, DiffMode: true,
	Traits: spec.EditsFile | spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *knownHostsOptions) error {
	name := strings.ToLower(o.Name)
	if o.Key == "" && o.State == "present" {
		return errors.New("key is required to add a host")
	}
	file, err := c.Edit(o.Path, host.Editing{})
	if err != nil {
		return err
	}
	lines := host.SplitLines(file.Text)
	if o.Key == "" {
		lines = slices.DeleteFunc(lines, func(line string) bool {
			k, ok := parseHostKey(line)
			return ok && k.marker == "" && k.covers(name)
		})
	} else if lines, err = o.change(lines, name); err != nil {
		return err
	}
	c.SetAll(host.Fields{"name": o.Name, "key": o.Key, "path": o.Path, "hash_host": o.Hash, "state": o.State})
	if text := strings.Join(lines, ""); text != file.Text {
		_, err = file.Save(text, host.Writing{})
	}
	return err
})

// change takes the lines of key one by one, since ssh-keyscan prints one for each type.
func (o *knownHostsOptions) change(lines []string, name string) ([]string, error) {
	covered := false
	for _, line := range host.Lines(o.Key) {
		wanted, ok := parseHostKey(line)
		if !ok || !wanted.covers(name) {
			continue
		}
		covered = true
		if o.Hash && !wanted.hashed() {
			salt := make([]byte, sha1.Size)
			_, _ = rand.Read(salt)
			line = strings.Replace(line, wanted.hosts+" ", hashName(name, salt)+" ", 1)
			wanted, _ = parseHostKey(line)
		}
		at, same := findHostKey(lines, name, wanted)
		if same && o.State == "present" || !same && o.State == "absent" && at < 0 {
			continue
		}
		if at >= 0 {
			lines = slices.Delete(lines, at, at+1)
		}
		if o.State == "present" {
			if last := len(lines) - 1; last >= 0 {
				lines[last] = strings.TrimSuffix(lines[last], "\n") + "\n"
			}
			lines = append(lines, line+"\n")
		}
	}
	if !covered {
		return nil, fmt.Errorf("key holds no line for %s: it must start with the host's name, as ssh-keyscan prints it", o.Name)
	}
	return lines, nil
}

// findHostKey returns the line that is the wanted key, or else the one that it supersedes, or -1.
func findHostKey(lines []string, name string, wanted hostKey) (at int, same bool) {
	at = -1
	for i, line := range lines {
		k, ok := parseHostKey(line)
		if !ok || !k.covers(name) {
			continue
		}
		if k.hashed() && wanted.hashed() {
			k.hosts = wanted.hosts // only their salts differ
		}
		if k == wanted {
			return i, true
		}
		if at < 0 && k.kind == wanted.kind && k.marker == "" && wanted.marker == "" {
			at = i
		}
	}
	return at, false
}
