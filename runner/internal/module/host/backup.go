package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/wire"
)

// Backup copies a file, with its attributes and times, to a name in Ansible's form beside it.
func (c *Call) Backup(path string) (string, error) {
	source, err := OpenRegular(path)
	if err != nil {
		return "", fmt.Errorf("making a backup: %w", err)
	}
	defer source.Close()
	var st unix.Stat_t
	if err := unix.Fstat(int(source.Fd()), &st); err != nil {
		return "", fmt.Errorf("making a backup: %w", err)
	}
	// Ansible's number is the module's process id. One agent makes many backups, so it counts on.
	var name string
	var target *os.File
	for number := os.Getpid(); target == nil; number++ {
		name = fmt.Sprintf("%s.%d.%s~", path, number, time.Now().Format("2006-01-02@15:04:05"))
		if target, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("making a backup: %w", err)
		}
	}
	var made unix.Stat_t
	hasOtherOwners := unix.Fstat(int(target.Fd()), &made) != nil || made.Uid != st.Uid || made.Gid != st.Gid
	if hasOtherOwners && target.Chown(int(st.Uid), int(st.Gid)) == nil {
		st.Mode &^= unix.S_ISUID // Ansible's backup loses these when it is given its owners
		if st.Mode&unix.S_IXGRP != 0 {
			st.Mode &^= unix.S_ISGID
		}
	}
	_, err = c.Copy(target, source)
	if err = errors.Join(err, node{name, target}.takeAfter(RealPath(path), &st), target.Close()); err != nil {
		return "", errors.Join(fmt.Errorf("making a backup of %s: %w", path, err), os.Remove(name))
	}
	_ = os.Chtimes(name, time.Time{}, time.Unix(st.Mtim.Unix()))
	c.created(wire.PathWrite{BackupOf: wire.Name(RealPath(path))}, name)
	return name, nil
}
