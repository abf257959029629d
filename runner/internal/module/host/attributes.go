package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

// Attributes are the options of every module that makes a file. Embed it in the module's own.
type Attributes struct {
	Mode         any     `opt:"mode" help:"Permissions: octal in quotes (\"0644\") or symbolic (u=rw,go=r). A bare number without a leading zero is decimal."`
	Owner        *string `opt:"owner" help:"The owner, by name or number."`
	Group        *string `opt:"group" help:"The group, by name or number."`
	SEUser       string  `opt:"seuser" help:"The user part of the SELinux context, or _default for the policy's."`
	SERole       string  `opt:"serole" help:"The role part of the SELinux context, or _default."`
	SEType       string  `opt:"setype" help:"The type part of the SELinux context, or _default."`
	SELevel      string  `opt:"selevel" help:"The level part of the SELinux context, or _default."`
	Flags        string  `opt:"attributes|attr" help:"Flags for chattr, such as +i. Without + or - they replace the present ones."`
	UnsafeWrites *bool   `opt:"unsafe_writes" help:"Write in place if the file cannot be replaced by a rename, as with a bind mount. The default is $ANSIBLE_UNSAFE_WRITES."`
}

// Any reports whether a mode, owner, group or SELinux label is asked for.
func (a Attributes) Any() bool {
	return a.Mode != nil || a.Owner != nil || a.Group != nil || a.wantsLabel()
}

// HasMode reports whether a mode is given that is not empty.
func (a Attributes) HasMode() bool { return a.Mode != nil && a.Mode != "" }

// UnsafeWrites reports whether a file that cannot be replaced may be written in place.
func (c *Call) UnsafeWrites(a Attributes) bool {
	if a.UnsafeWrites != nil {
		return *a.UnsafeWrites
	}
	allowed, _ := spec.Bool(c.Getenv("ANSIBLE_UNSAFE_WRITES"))
	return allowed
}

// WithMode returns the attributes with another mode, or none for nil.
func (a Attributes) WithMode(mode any) Attributes {
	a.Mode = mode
	return a
}

// Change lists the attributes that differed, for a diff. It is empty if none did.
type Change struct{ Before, After Fields }

// Any reports whether anything differed.
func (ch *Change) Any() bool { return len(ch.After) > 0 }

// Note adds one difference.
func (ch *Change) Note(key string, before, after any) {
	if ch.After == nil {
		ch.Before, ch.After = Fields{}, Fields{}
	}
	ch.Before[key], ch.After[key] = before, after
}

// node is a file whose attributes are set: through its descriptor if it is open, so that no link
// planted on the way can redirect the change.
type node struct {
	path string
	open *os.File
}

func (n node) stat(st *unix.Stat_t) error {
	if n.open != nil {
		return unix.Fstat(int(n.open.Fd()), st)
	}
	return unix.Lstat(n.path, st)
}

func (n node) chown(uid, gid int) error {
	if n.open != nil {
		return n.open.Chown(uid, gid)
	}
	return os.Lchown(n.path, uid, gid)
}

func (n node) chmod(bits uint32) error {
	if n.open != nil {
		return unix.Fchmod(int(n.open.Fd()), bits)
	}
	return unix.Chmod(n.path, bits)
}

func (n node) setxattr(name string, value []byte) error {
	if n.open != nil {
		return unix.Fsetxattr(int(n.open.Fd()), name, value, 0)
	}
	return unix.Lsetxattr(n.path, name, value, 0)
}

// alter sets an attribute. An open node is being written, and what was there has been kept already.
func (c *Call) alter(n node, set func() error) error {
	if n.open != nil {
		return set()
	}
	return c.change(n.path, wire.SetAttributes, set)
}

// Apply gives a path the attributes, without following a link, and marks the call as changed if
// any differed. In check mode it only compares.
func (c *Call) Apply(path string, a Attributes) (Change, error) {
	var change Change
	missing := c.Check && !Exists(path)
	if c.Probe {
		missing = Kind(path) == "absent" // a probe must foretell the real run, which sees a dangling link
	}
	if missing {
		c.Changed = c.Changed || a.Any() // it would have been made by now, and then given them
		return change, nil
	}
	err := c.applyTo(node{path: path}, path, a, &change)
	if err == nil {
		err = c.applyFlags(path, a.Flags, &change)
	}
	c.Changed = c.Changed || change.Any()
	return change, err
}

// applyTo sets all but the flags. dest is where the node is, or is about to be.
func (c *Call) applyTo(n node, dest string, a Attributes, change *Change) error {
	if !a.Any() {
		return nil
	}
	var st unix.Stat_t
	if err := n.stat(&st); err != nil {
		return &fs.PathError{Op: "stat", Path: dest, Err: err}
	}
	if err := c.applyLabel(n, dest, a, change); err != nil {
		return err
	}
	// One at a time, as in Ansible: the owner stays if the group then fails.
	for _, one := range []Attributes{{Owner: a.Owner}, {Group: a.Group}} {
		if err := c.applyOwners(n, dest, one, &st, change); err != nil {
			return err
		}
	}
	if a.Mode == nil {
		return nil
	}
	return c.applyMode(n, dest, a.Mode, &st, change)
}

func (c *Call) applyOwners(n node, dest string, a Attributes, st *unix.Stat_t, change *Change) error {
	uid, gid, err := c.IDs(a)
	if err != nil {
		return err
	}
	newOwner, newGroup := uid >= 0 && uid != int(st.Uid), gid >= 0 && gid != int(st.Gid)
	if newOwner {
		change.Note("owner", st.Uid, uid)
	}
	if newGroup {
		change.Note("group", st.Gid, gid)
	}
	if (newOwner || newGroup) && !c.Check {
		// Changing the owner clears the set-id bits, so the mode is read again.
		if err := errors.Join(c.alter(n, func() error { return n.chown(uid, gid) }), n.stat(st)); err != nil {
			return fmt.Errorf("chown failed on %s: %w", dest, err)
		}
	}
	return nil
}

func (c *Call) applyMode(n node, dest string, mode any, st *unix.Stat_t, change *Change) error {
	present := Permissions(st)
	wanted, err := ResolveMode(mode, present, kindOf(st) == "directory")
	if err != nil || wanted == present {
		return err
	}
	// A link has no mode of its own. Ansible's check mode counts it as a change all the same.
	if kindOf(st) == "link" && (!c.Check || c.Probe) {
		return nil
	}
	if !c.Check {
		if err := errors.Join(c.alter(n, func() error { return n.chmod(wanted) }), n.stat(st)); err != nil {
			return fmt.Errorf("chmod failed on %s: %w", dest, err)
		}
		wanted = Permissions(st) // the kernel drops a set-gid bit for a group that the account is not in
	}
	if wanted != present {
		change.Note("mode", OctalMode(present), OctalMode(wanted))
	}
	return nil
}

// IDs returns the numbers of the owner and group, or -1 for one that is not given.
func (c *Call) IDs(a Attributes) (uid, gid int, err error) {
	uid, found := c.idOf("passwd", a.Owner)
	if !found {
		return 0, 0, fmt.Errorf("chown failed: failed to look up user %s", cmp.Or(*a.Owner, `""`))
	}
	gid, found = c.idOf("group", a.Group)
	if !found {
		return 0, 0, fmt.Errorf("chgrp failed: failed to look up group %s", cmp.Or(*a.Group, `""`))
	}
	return uid, gid, nil
}

func (c *Call) idOf(database string, nameOrID *string) (id int, found bool) {
	if nameOrID == nil {
		return -1, true
	}
	if id, err := strconv.Atoi(strings.TrimSpace(*nameOrID)); err == nil {
		return id, true
	}
	row := c.Entry(database, *nameOrID, 3)
	if row == nil {
		return 0, false
	}
	id, err := strconv.Atoi(row[2])
	return id, err == nil
}

func (c *Call) applyFlags(path, flags string, change *Change) error {
	letters := strings.TrimLeft(flags, "+-=")
	if letters == "" && flags != "=" {
		return nil
	}
	operator := cmp.Or(flags[:len(flags)-len(letters)], "=")
	if strings.Trim(letters, "aAcCdDeFijmPsStTux") != "" {
		return fmt.Errorf("attributes %q holds a letter that is not one of chattr's flags", flags)
	}
	// This is Ansible's test, by which a removal always counts as a change.
	present, _ := ReadFlags(path)
	if present.Letters == letters && operator != "-" {
		return nil
	}
	change.Note("attributes", present.Letters, operator+letters)
	if c.Check {
		return nil
	}
	return c.change(path, wire.SetAttributes, func() error { return c.chattr(operator+letters, path) })
}

func (c *Call) chattr(flags, path string) error {
	absolute, err := filepath.Abs(path)
	if err == nil {
		_, err = c.Tool("chattr", flags, absolute)
	}
	return err
}

// InodeFlags is what lsattr shows.
type InodeFlags struct {
	Letters string
	Names   []string
	Version string
}
