package host

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"playhead/runner/internal/wire"
)

// settableFlags are those of chattr's that say nothing of how a file system has laid a file out.
const settableFlags = "sSuDiadAcjtTC"

// State describes what is at a path, without following a link. It reads a file only if that is within wire.MaxKeptFile,
// and gives nil for one that it has not read.
func State(path string) (state wire.PathState, content []byte, err error) {
	state, err = attributesAt(path)
	if err != nil || state.Kind != wire.RegularFile || state.Size > wire.MaxKeptFile {
		return state, nil, err
	}
	if content = readQuietly(path, state.Size); content != nil {
		sum := sha256.Sum256(content)
		state.Sum = hex.EncodeToString(sum[:])
	}
	return state, content, nil
}

// attributesAt is State without a file's sum.
//
//nolint:unconvert // the fields are narrower on some systems
func attributesAt(path string) (wire.PathState, error) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return wire.PathState{}, nil
	} else if err != nil {
		return wire.PathState{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	state := wire.PathState{
		Mode: uint32(st.Mode), UID: st.Uid, GID: st.Gid, Extended: extendedAt(path),
		Accessed: st.Atim.Nano(), Modified: st.Mtim.Nano(), Inode: st.Ino,
	}
	flags, _ := ReadFlags(path)
	for _, letter := range flags.Letters {
		if strings.ContainsRune(settableFlags, letter) {
			state.Flags += string(letter)
		}
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		state.Kind = wire.RegularFile
		state.Size = st.Size
		state.Links = uint64(st.Nlink)
	case unix.S_IFDIR:
		state.Kind = wire.Directory
	case unix.S_IFLNK:
		target, err := os.Readlink(path)
		state.Kind = wire.Link
		state.Target = wire.Name(target)
		state.Links = uint64(st.Nlink)
		return state, err
	default:
		state.Kind = wire.Special
		state.Device = uint64(st.Rdev)
	}
	return state, nil
}

// readQuietly leaves the file's time of access alone where it may. It gives nil for a file that cannot be read whole.
func readQuietly(path string, size int64) []byte {
	const how = os.O_RDONLY | unix.O_NONBLOCK | unix.O_NOFOLLOW
	f, err := os.OpenFile(path, how|noAccessTime, 0)
	if err != nil {
		f, err = os.OpenFile(path, how, 0)
	}
	if err != nil {
		return nil
	}
	defer f.Close()
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(f, wire.MaxKeptFile+1)); err != nil || content.Len() > wire.MaxKeptFile {
		return nil
	}
	return content.Bytes()
}

// extendedAt reads the extended attributes that this account may see. It leaves out those which vouch for a file's
// content, since the kernel renews them.
func extendedAt(path string) map[string][]byte {
	if size, err := unix.Llistxattr(path, nil); err != nil || size == 0 {
		return nil
	}
	buffer := make([]byte, 64<<10)
	size, err := unix.Llistxattr(path, buffer)
	if err != nil {
		return nil
	}
	values := map[string][]byte{}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if name == "" || name == "security.ima" || name == "security.evm" { // overlayfs can promise names and then list none
			continue
		}
		if size, err := unix.Lgetxattr(path, name, buffer); err == nil {
			values[name] = bytes.Clone(buffer[:size])
		}
	}
	return values
}

// canonical spells a path so that it leads through no link, though it may end in one.
func canonical(path string) string {
	name := BaseName(path)
	if name == "" || name == "." || name == ".." {
		return RealPath(path)
	}
	return filepath.Join(RealPath(Parent(path)), name)
}
