package host

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

const labelAttribute = "security.selinux"

// Label returns a file's SELinux context, or "" where SELinux is off.
func (c *Call) Label(path string) string {
	if !Exists(c.System("/sys/fs/selinux/enforce")) {
		return ""
	}
	label := make([]byte, 1024)
	n, err := unix.Lgetxattr(path, labelAttribute, label)
	if err != nil {
		return ""
	}
	return strings.TrimRight(string(label[:n]), "\x00")
}

// WithDefaultLabel returns the attributes with the SELinux label that the policy gives the path. A new
// directory takes its parent's, under which sshd may not read a home or .ssh in an unusual place.
func (a Attributes) WithDefaultLabel() Attributes {
	a.SEType = "_default"
	return a
}

func (a Attributes) wantsLabel() bool { return a.SEUser+a.SERole+a.SEType+a.SELevel != "" }

func (c *Call) applyLabel(n node, dest string, a Attributes, change *Change) error {
	if !a.wantsLabel() {
		return nil
	}
	label := c.Label(n.path)
	present := strings.SplitN(label, ":", 4)
	if len(present) < 3 {
		return nil // SELinux is off, and Ansible then ignores these options too
	}
	wanted := strings.SplitN(label, ":", 4)
	for i, part := range []string{a.SEUser, a.SERole, a.SEType, a.SELevel}[:len(wanted)] {
		if part == "_default" {
			part = append(strings.SplitN(c.defaultLabel(dest), ":", 4), "", "", "")[i]
		}
		wanted[i] = cmp.Or(part, wanted[i])
	}
	if strings.Join(wanted, ":") == label {
		return nil
	}
	change.Note("secontext", present, wanted)
	if c.Check {
		return nil
	}
	setLabel := func() error { return n.setxattr(labelAttribute, []byte(strings.Join(wanted, ":")+"\x00")) }
	if err := c.alter(n, setLabel); err != nil {
		return fmt.Errorf("setting the SELinux context of %s: %w", dest, err)
	}
	return nil
}

// defaultLabel asks the policy for a path's context. It returns "" if there is no answer.
func (c *Call) defaultLabel(path string) string {
	if label := c.Ask("matchpathcon", "-n", RealPath(path)); strings.Contains(label, ":") {
		return label
	}
	return ""
}
