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
	Path  string `opt:"path,path,nonempty" default:"~/.ssh/known_hosts" help:"The file. Its directory must exist."`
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
	Traits: spec.EditsFile | spec.CanPredict | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *knownHostsOptions) error {
	name := strings.ToLower(o.Name)
	if o.Key == "" && o.State == "present" {
		return errors.New("key is required to add a host")
	}
	if o.Key != "" && strings.Contains(name, ",") {
		return fmt.Errorf("name %q is a list; give one host", o.Name)
	}
	file, err := c.Edit(o.Path, host.Editing{ReplaceLink: true, Always: true})
	if err != nil {
		return err
	}
	old := host.UnixLines(file.Text)
	lines := host.SplitLines(old)
	if o.Key == "" {
		lines = removeHost(c, lines, name)
	} else if lines, err = o.change(c, lines, name); err != nil {
		return err
	}
	text := strings.Join(lines, "")
	c.SetAll(host.Fields{"name": o.Name, "key": o.Key, "path": o.Path, "hash_host": o.Hash, "state": o.State})
	if !c.Diff || c.DiffAside { // Ansible's result has the diff even without --diff
		c.Set("diff", host.Diff{Before: old, After: text, BeforeHeader: o.Path, AfterHeader: o.Path})
	}
	if !c.Changed {
		return nil
	}
	var writing host.Writing
	if n := slices.IndexFunc(host.SplitLines(file.Text), isInvalid); o.Key == "" && n >= 0 && !c.Check {
		return fmt.Errorf("%s:%d is not a line of known_hosts, so no host is removed from the file; fix that line, or give key", o.Path, n+1)
	}
	if o.Key == "" && text != old {
		writing.StaysReadable = true
		writing.Mode = "ug-s,o-t,a-x,go-w" // ssh-keygen -R leaves no more than 0644
		// ssh-keygen -R keeps the file as it was under this name, and people count on that.
		if err := c.Hardlink(o.Path, o.Path+".old"); err != nil {
			return err
		}
	}
	_, err = file.Save(text, writing)
	return err
})

// isInvalid reports a line for which ssh-keygen -R refuses a whole file. A lone carriage return is one.
func isInvalid(line string) bool {
	line = strings.Trim(line, " \t\n")
	_, isKey := parseHostKey(line)
	return !isKey && line != "" && line[0] != '#'
}

// removeHost drops a host's keys. The lines of authorities and of revoked keys stay, though Ansible counts them as a change.
func removeHost(c *host.Call, lines []string, name string) (kept []string) {
	for _, line := range lines {
		k, ok := parseHostKey(line)
		covered := ok && k.covers(name)
		c.Changed = c.Changed || covered
		if !covered || k.marker != "" {
			kept = append(kept, line)
		}
	}
	if len(kept) < len(lines) {
		endLastLine(kept)
	}
	return kept
}

func endLastLine(lines []string) {
	if last := len(lines) - 1; last >= 0 {
		lines[last] = strings.TrimSuffix(lines[last], "\n") + "\n"
	}
}

// change takes the lines of key one by one, since ssh-keyscan prints one for each type.
func (o *knownHostsOptions) change(c *host.Call, lines []string, name string) ([]string, error) {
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
		c.Changed = true
		if at >= 0 {
			lines = slices.Delete(lines, at, at+1)
		}
		if o.State == "present" {
			endLastLine(lines)
			lines = append(lines, line+"\n")
		}
	}
	if !covered {
		return nil, fmt.Errorf("key holds no line for %s: it must start with the host's name, as ssh-keyscan prints it", o.Name)
	}
	return lines, nil
}

// findHostKey returns the first line that is the wanted key or is superseded by it, or -1.
func findHostKey(lines []string, name string, wanted hostKey) (at int, same bool) {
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
		if k.kind == wanted.kind && k.marker == "" {
			return i, false
		}
	}
	return -1, false
}
