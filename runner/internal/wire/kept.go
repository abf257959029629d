package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// This file is what a module keeps of the paths that it changes, so that the change can be undone.
// The controller stores these records as JSON, so do not change the names.

// Keep says how much a module is to keep.
type Keep int

// The amounts.
const (
	KeepNothing Keep = iota
	KeepNames        // only which paths it changed
	KeepAll
)

// Limits on what one call keeps. Past any of them it keeps nothing.
const (
	MaxKeptFile  = 4 << 20
	MaxKeptPaths = 1000
	MaxKeptCall  = 128 << 20
)

// Kept is the writes of one call, in order.
type Kept struct {
	At      int64       `json:"at,omitempty"` // of the first write, in Unix nanoseconds by the host's clock
	Writes  []PathWrite `json:"writes,omitempty"`
	Problem string      `json:"problem,omitempty"` // why the call cannot be undone; it then has no writes
}

// PathWrite is one change to one path.
type PathWrite struct {
	Path   Name      `json:"path"` // absolute, and through no link
	How    How       `json:"how,omitempty"`
	Before PathState `json:"before,omitzero"`
	After  PathState `json:"after,omitzero"`
	// Content is the old file's, unless only its attributes were set.
	Content []byte `json:"content,omitempty"`
	// OtherNames are hard links to an old file that was replaced or removed.
	OtherNames []Name `json:"other_names,omitempty"`
	// BackupOf is set if the write made a backup of that path.
	BackupOf Name `json:"backup_of,omitempty"`
}

// How says how deep a write went.
type How int

// Each includes those before it.
const (
	SetAttributes How = iota
	WriteInPlace
	ReplacePath // something else, or nothing, has the name now
)

// Name is a path or a link's target. It may hold bytes that are not UTF-8, which JSON would otherwise change.
type Name string

// MarshalText implements encoding.TextMarshaler.
func (n Name) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(n))
	return quoted[1 : len(quoted)-1], nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Name) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = Name(name)
	return err
}

// PathKind says what is at a path.
type PathKind string

// The kinds.
const (
	Absent      PathKind = ""
	RegularFile PathKind = "file"
	Directory   PathKind = "directory"
	Link        PathKind = "link"
	Special     PathKind = "special file" // a pipe, a socket or a device
)

// PathState is what is at a path, less a file's content.
type PathState struct {
	Kind     PathKind          `json:"kind,omitempty"`
	Mode     uint32            `json:"mode,omitempty"` // as stat gives it, with the type
	UID      uint32            `json:"uid,omitempty"`
	GID      uint32            `json:"gid,omitempty"`
	Extended map[string][]byte `json:"extended,omitempty"` // ACLs and the SELinux label are among them
	Flags    string            `json:"flags,omitempty"`    // chattr's
	Accessed int64             `json:"accessed,omitempty"` // in Unix nanoseconds
	Modified int64             `json:"modified,omitempty"`
	Inode    uint64            `json:"inode,omitempty"`

	Size   int64  `json:"size,omitempty"`
	Sum    string `json:"sum,omitempty"` // SHA-256, unless the file is past MaxKeptFile or cannot be read
	Links  uint64 `json:"links,omitempty"`
	Target Name   `json:"target,omitempty"`
	Device uint64 `json:"device,omitempty"`
}

// Difference names the first thing in which two states differ, or gives "". Times alone make no difference.
func (s PathState) Difference(other PathState) string {
	switch {
	case s.Kind != other.Kind || s.Device != other.Device:
		return "type"
	case s.Kind == RegularFile && !s.hasContentOf(other):
		return "content"
	case s.Target != other.Target:
		return "target"
	case s.UID != other.UID:
		return "owner"
	case s.GID != other.GID:
		return "group"
	case s.Mode != other.Mode:
		return "mode"
	case s.Flags != other.Flags:
		return "flags"
	case !maps.EqualFunc(s.Extended, other.Extended, bytes.Equal):
		return "ACL or extended attributes"
	}
	return ""
}

func (s PathState) hasContentOf(other PathState) bool {
	if s.Sum != "" && other.Sum != "" {
		return s.Sum == other.Sum
	}
	return s.Size == other.Size && s.Modified == other.Modified
}

// Matches reports whether a path is now in one of the write's two states.
func (w *PathWrite) Matches(now, state PathState) bool {
	onlyTimes := w.Before.Kind == RegularFile && w.Before.Difference(w.After) == ""
	return now.Difference(state) == "" && (!onlyTimes || now.Modified == state.Modified)
}

// keptPrefix starts a result that has a Kept. It comes first, so that nothing among a module's own fields can pass for it.
const keptPrefix = `{"_playhead_kept":`

// JoinKept adds what a call has kept to its result, which has at least one field.
func JoinKept(kept *Kept, result json.RawMessage) json.RawMessage {
	encoded, _ := json.Marshal(kept) // it holds only text and numbers
	return slices.Concat([]byte(keptPrefix), encoded, []byte(","), result[1:])
}

// SplitKept is the reverse of JoinKept. A result with nothing kept gives an empty Kept.
func SplitKept(reply json.RawMessage) (*Kept, json.RawMessage, error) {
	kept := &Kept{}
	rest, found := bytes.CutPrefix(reply, []byte(keptPrefix))
	if !found {
		return kept, reply, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(rest))
	if err := decoder.Decode(kept); err != nil {
		return nil, nil, fmt.Errorf("%w: the account of the changed paths cannot be read", ErrProtocol)
	}
	rest = bytes.TrimPrefix(rest[decoder.InputOffset():], []byte(","))
	return kept, slices.Concat([]byte("{"), rest), nil
}
