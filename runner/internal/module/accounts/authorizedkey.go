package accounts

import (
	"cmp"
	"fmt"
	"maps"
	"os"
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
	User          string  `opt:"user,required" help:"The account."`
	Key           string  `opt:"key,required" help:"Public keys, one a line, or the URL of such a list."`
	State         string  `opt:"state" default:"present" choices:"absent present" help:"Whether they should be there."`
	Path          string  `opt:"path,path,nonempty" help:"The file, instead of the account's .ssh/authorized_keys."`
	ManageDir     bool    `opt:"manage_dir" default:"true" help:"Make the file's directory, and keep it the account's with mode 0700."`
	Options       *string `opt:"key_options" help:"Options to put before each key, in place of its own."`
	Comment       *string `opt:"comment" help:"A comment to put after each key, in place of its own."`
	Exclusive     bool    `opt:"exclusive" help:"Remove every other line."`
	Follow        bool    `opt:"follow" help:"If the file is a link, write its target instead of replacing the link."`
	ValidateCerts bool    `opt:"validate_certs" default:"true" help:"Check the certificate of the URL's server."`
}

// keyLine is a line of authorized_keys. One that holds no key has only its text.
type keyLine struct {
	text, options, kind, key, comment string
	rank                              int // its place in the file
	isNew                             bool
}

// identity is what two lines share if the later stands for both.
func (k keyLine) identity() string { return cmp.Or(k.key, k.text) }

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
	return strings.TrimLeft(k.options+" ", " ") + k.kind + " " + k.key + " " + k.comment + "\n"
}

// same ignores the order of the options.
func (k keyLine) same(other keyLine) bool {
	sorted := func(options string) []string { return slices.Sorted(strings.SplitSeq(options, ",")) }
	return k.key == other.key && k.kind == other.kind && k.comment == other.comment && slices.Equal(sorted(k.options), sorted(other.options))
}

var authorizedKey = host.Define(spec.Spec{
	Name: "authorized_key", FullName: "ansible.posix.authorized_key", Summary: "Add or remove the SSH keys that may log in to an account.",
	CheckMode: true, DiffMode: true,
	Traits: spec.EditsFile | spec.CanPredict | spec.MayDownload | spec.Settles | spec.Undoable,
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
		"follow": o.Follow, "validate_certs": o.ValidateCerts, "path": host.OrNull(o.Path), "key_options": o.Options, "comment": o.Comment,
	})
	if err := refuseBorrowedDirectory(host.Parent(path)); err != nil {
		return err
	}
	if !host.IsRegular(path) && (o.State == "absent" || len(keys) == 0) {
		return nil
	}
	// The directory has to exist before the file is opened, since the lock is on it.
	if o.ManageDir && !host.Exists(host.Parent(path)) {
		if _, err := c.MakeDirectory(host.Parent(path), ownedBy(owner, "0700").WithDefaultLabel()); err != nil {
			return fmt.Errorf("%w; manage_dir makes only the file's own directory", err)
		}
	}
	file, err := c.Edit(path, host.Editing{ReplaceLink: !o.Follow, Parents: true, Always: true})
	if err != nil {
		return err
	}
	text, changed := o.apply(file.Text, keys)
	if !changed {
		return nil
	}
	if o.ManageDir && !c.Check {
		if _, err := c.Apply(host.RealPath(host.Parent(path)), ownedBy(owner, "0700").WithDefaultLabel()); err != nil {
			return err
		}
	}
	attributes := ownedBy(owner, "0600")
	if euid := os.Geteuid(); c.Check || euid != 0 && euid != owner.UID {
		attributes = host.Attributes{} // only root can give a file away
	}
	_, err = file.Save(text, host.Writing{Attributes: attributes})
	return err
})

// refuseBorrowedDirectory keeps an account from having its keys written into another's directory by making .ssh a link.
func refuseBorrowedDirectory(directory string) error {
	var link, target unix.Stat_t
	if unix.Lstat(directory, &link) != nil || unix.Stat(directory, &target) != nil || link.Uid == 0 || link.Uid == target.Uid {
		return nil
	}
	return fmt.Errorf("%s is a link that one account made to another's directory, so no key is written there", directory)
}

func (o *authorizedOptions) keys(c *host.Call) (keys []keyLine, err error) {
	if err := host.OneLine("key_options or comment", host.OrZero(o.Options), host.OrZero(o.Comment)); err != nil {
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
		k.options = *cmp.Or(o.Options, &k.options)
		k.comment = *cmp.Or(o.Comment, &k.comment)
		keys = append(keys, k)
	}
	return keys, nil
}

// apply edits the file's text. As in Ansible, of the lines that have one key only the last counts, and
// only that one is written back.
func (o *authorizedOptions) apply(text string, keys []keyLine) (edited string, changed bool) {
	lines := map[string]keyLine{}
	for rank, raw := range host.SplitLines(host.UnixLines(text)) {
		line := parseKeyLine(raw)
		line.rank = rank
		lines[line.identity()] = line
	}
	firstNewRank := len(lines)
	for i, k := range keys {
		present, found := lines[k.key]
		switch {
		case o.State == "absent" && found:
			delete(lines, k.key)
			changed = true
		case o.State == "present" && !present.same(k):
			k.rank = firstNewRank + i
			k.isNew = true
			lines[k.key] = k
			changed = true
		}
	}
	for identity := range lines {
		wanted := slices.ContainsFunc(keys, func(k keyLine) bool { return k.key == identity })
		if o.Exclusive && o.State == "present" && !wanted {
			delete(lines, identity)
			changed = true
		}
	}
	var out strings.Builder
	for _, line := range slices.SortedFunc(maps.Values(lines), compareRanks) {
		if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
			out.WriteByte('\n') // what was the last line had no end
		}
		out.WriteString(line.String())
	}
	return out.String(), changed
}

// compareRanks puts a new line after an old one of the same rank.
func compareRanks(a, b keyLine) int {
	switch {
	case a.rank != b.rank:
		return a.rank - b.rank
	case a.isNew:
		return 1
	}
	return -1
}
