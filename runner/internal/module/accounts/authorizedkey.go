package accounts

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/module/web"
)

type authorizedOptions struct {
	User          string `opt:"user,required" help:"The account."`
	Key           string `opt:"key,required" help:"Public keys, one a line, or the URL of such a list."`
	State         string `opt:"state" default:"present" choices:"absent present" help:"Whether they should be there."`
	Path          string `opt:"path,path" help:"The file, instead of the account's .ssh/authorized_keys."`
	ManageDir     bool   `opt:"manage_dir" default:"true" help:"Make the file's folder, and keep it the account's with mode 0700."`
	Options       string `opt:"key_options" help:"Options to put before each key, in place of its own."`
	Comment       string `opt:"comment" help:"A comment to put after each key, in place of its own."`
	Exclusive     bool   `opt:"exclusive" help:"Remove every other line."`
	Follow        bool   `opt:"follow" help:"If the file is a link, write its target instead of replacing the link."`
	ValidateCerts bool   `opt:"validate_certs" default:"true" help:"Check the certificate of the URL's server."`
}

// keyLine is a line of authorized_keys. One that holds no key has only its text.
type keyLine struct{ text, options, kind, key, comment string }

var keyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:((?:[^\s"#]|"(?:\\.|[^"\\])*")(?:[^\s"]|"(?:\\.|[^"\\])*")*)\s+)??((?:ssh|ecdsa|sk|rsa|webauthn)-\S+)\s+(\S+)\s*(.*)$`)
})

func parseKeyLine(line string) keyLine {
	if m := keyPattern().FindStringSubmatch(strings.TrimSpace(line)); m != nil {
		return keyLine{options: m[1], kind: m[2], key: m[3], comment: strings.Join(strings.Fields(m[4]), " ")}
	}
	return keyLine{text: line}
}

func (k keyLine) String() string {
	if k.key == "" {
		return k.text
	}
	return strings.TrimLeft(k.options+" ", " ") + k.kind + " " + k.key + " " + k.comment
}

// same ignores the order of the options.
func (k keyLine) same(other keyLine) bool {
	sorted := func(options string) []string { return slices.Sorted(strings.SplitSeq(options, ",")) }
	return k.key == other.key && k.kind == other.kind && k.comment == other.comment && slices.Equal(sorted(k.options), sorted(other.options))
}

var authorizedKey = host.Define(spec.Spec{
	Name: "authorized_key", FullName: "ansible.posix.authorized_key", Summary: "Add or remove the SSH keys that may log in to an account.",
	CheckMode: true, DiffMode: true,
	Traits: spec.EditsFile | spec.CanPredict | spec.MayDownload | spec.Settles,
}, func(c *host.Call, o *authorizedOptions) error {
	keys, err := o.keys(c)
	if err != nil {
		return err
	}
	owner, known := c.User(o.User)
	if !known && (!c.Check || o.Path == "") {
		return fmt.Errorf("failed to look up user %s", o.User)
	}
	path := cmp.Or(o.Path, filepath.Join(owner.Home, ".ssh/authorized_keys"))
	c.SetAll(host.Fields{
		"user": o.User, "key": o.Key, "state": o.State, "keyfile": path, "exclusive": o.Exclusive, "manage_dir": o.ManageDir,
		"follow": o.Follow, "validate_certs": o.ValidateCerts, "path": orNull(o.Path), "key_options": orNull(o.Options), "comment": orNull(o.Comment),
	})
	if err := refuseBorrowedFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if o.ManageDir && o.State == "present" {
		if _, err := c.MakeFolders(filepath.Dir(path), ownedBy(owner, "0700").WithDefaultLabel()); err != nil {
			return err
		}
	}
	file, err := c.Edit(path, host.Editing{ReplaceLink: !o.Follow, Parents: o.State == "present"})
	if err != nil {
		return err
	}
	text, changed := o.apply(file.Text, keys)
	if !changed {
		return nil
	}
	if o.ManageDir && !c.Check {
		if _, err := c.Apply(filepath.Dir(path), ownedBy(owner, "0700").WithDefaultLabel()); err != nil {
			return err
		}
	}
	_, err = file.Save(text, host.Writing{Attributes: ownedBy(owner, "0600")})
	return err
})

// refuseBorrowedFolder keeps an account from having its keys written into another's folder by making .ssh a link.
func refuseBorrowedFolder(folder string) error {
	var link, target unix.Stat_t
	if unix.Lstat(folder, &link) != nil || unix.Stat(folder, &target) != nil || link.Uid == 0 || link.Uid == target.Uid {
		return nil
	}
	return fmt.Errorf("%s is a link that one account made to another's folder, so no key is written there", folder)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (o *authorizedOptions) keys(c *host.Call) (keys []keyLine, err error) {
	if err := host.OneLine("key_options or comment", o.Options, o.Comment); err != nil {
		return nil, err
	}
	list := o.Key
	if strings.HasPrefix(list, "http") || strings.HasPrefix(list, "file://") {
		if list, err = web.Read(c, list, o.ValidateCerts); err != nil {
			return nil, err
		}
	}
	for _, line := range host.Lines(list) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		k := parseKeyLine(line)
		if k.key == "" {
			// The line is not quoted, since it may be a private key given by mistake.
			return nil, fmt.Errorf("invalid key specified: entry %d is not of the form [OPTIONS] TYPE KEY [COMMENT]", len(keys)+1)
		}
		k.options, k.comment = cmp.Or(o.Options, k.options), cmp.Or(o.Comment, k.comment)
		keys = append(keys, k)
	}
	return keys, nil
}

func (o *authorizedOptions) apply(text string, keys []keyLine) (string, bool) {
	var lines []keyLine
	for _, line := range host.Lines(text) {
		lines = append(lines, parseKeyLine(line))
	}
	changed := false
	drop := func(unwanted func(keyLine) bool) {
		before := len(lines)
		lines = slices.DeleteFunc(lines, unwanted)
		changed = changed || len(lines) != before
	}
	for _, k := range keys {
		drop(func(line keyLine) bool { return line.key == k.key && (o.State == "absent" || !line.same(k)) })
		if o.State == "present" && !slices.ContainsFunc(lines, k.same) {
			lines, changed = append(lines, k), true
		}
	}
	if o.Exclusive && o.State == "present" {
		drop(func(line keyLine) bool { return !slices.ContainsFunc(keys, line.same) })
	}
	var out strings.Builder
	for _, line := range lines {
		fmt.Fprintln(&out, line)
	}
	return out.String(), changed
}
