package undo

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"playhead/runner/internal/emit"
	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/restore"
	"playhead/runner/internal/wire"
	"playhead/templating"
)

// describe words the way from one state of a path to another.
func describe(path string, now, then restore.Entry, secret bool) (what, diff string) {
	var parts []string
	note := func(name string, from, to any) {
		if from != to {
			parts = append(parts, fmt.Sprintf("%s %v → %v", name, from, to))
		}
	}
	switch {
	case then.Kind == wire.Absent && now.Kind != wire.Absent:
		return "remove the " + string(now.Kind), ""
	case now.Kind == wire.Absent && then.Kind != wire.Absent:
		return "bring the " + string(then.Kind) + " back", ""
	case now.Kind != then.Kind:
		return "replace the " + string(now.Kind) + " by the " + string(then.Kind) + " that was there", ""
	case now.Difference(then.PathState) == "content" && secret:
		parts = append(parts, "content, which may hold a secret and is not shown")
	case now.Difference(then.PathState) == "content":
		parts = append(parts, "content")
		diff = contentDiff(path, now, then)
	}
	note("target", now.Target, then.Target)
	note("owner", now.UID, then.UID)
	note("group", now.GID, then.GID)
	note("mode", host.OctalMode(now.Mode&0o7777), host.OctalMode(then.Mode&0o7777))
	note("flags", cmp.Or(now.Flags, "none"), cmp.Or(then.Flags, "none"))
	if !maps.EqualFunc(now.Extended, then.Extended, bytes.Equal) {
		parts = append(parts, "ACL or extended attributes")
	}
	return cmp.Or(strings.Join(parts, ", "), "times"), diff
}

func contentDiff(path string, now, then restore.Entry) string {
	for _, side := range []restore.Entry{now, then} {
		isWhole := int64(len(side.Content)) == side.Size && side.Size <= host.DiffLimit
		if !isWhole || !utf8.Valid(side.Content) || bytes.IndexByte(side.Content, 0) >= 0 {
			return ""
		}
	}
	const context = 3
	sides := templating.DictOf("before", string(now.Content), "after", string(then.Content), "before_header", path, "after_header", path)
	return emit.Diff(sides, context)
}
