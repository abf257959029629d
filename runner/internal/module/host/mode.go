package host

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"playhead/runner/internal/module/spec"
)

// Umask is the process's. It can only be read by setting it, so that is done before any call runs.
var Umask = func() uint32 {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return uint32(mask)
}()

// ResolveMode works out the permissions that a mode option asks for, given the present ones.
// A number is taken as it is, text is octal or symbolic. Empty text asks for no change.
func ResolveMode(mode any, present uint32, isDir bool) (uint32, error) {
	text, base := strings.TrimSpace(spec.Str(mode)), 8
	if _, isNumber := mode.(json.Number); isNumber {
		base = 10
	}
	if bits, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), base, 32); err == nil {
		if bits > 0o7777 {
			return 0, fmt.Errorf("mode %s holds more than permissions; write it in quotes, as in \"0644\"", text)
		}
		return uint32(bits), nil
	}
	for clause := range strings.SplitSeq(text, ",") {
		var ok bool
		if present, ok = applyClause(clause, present, isDir); !ok {
			return 0, fmt.Errorf("mode %q is neither octal, as in \"0644\", nor symbolic, as in u=rw,go=r", text)
		}
	}
	return present, nil
}

// applyClause applies one part of a symbolic mode, such as ug+rw-x.
func applyClause(clause string, mode uint32, isDir bool) (uint32, bool) {
	actions := strings.TrimLeft(clause, "ugoa")
	var affected, masked uint32
	for _, who := range clause[:len(clause)-len(actions)] {
		affected |= map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': 0o7777}[who]
	}
	if affected == 0 {
		affected, masked = 0o7777, Umask
	}
	for actions != "" {
		operator, rest := actions[0], strings.TrimLeft(actions[1:], "rwxXstugo")
		var bits uint32
		for _, letter := range actions[1 : len(actions)-len(rest)] {
			bits |= letterBits(letter, mode, isDir, masked)
		}
		bits &= affected
		switch operator {
		case '+':
			mode |= bits
		case '-':
			mode &^= bits
		case '=':
			mode = mode&^affected | bits
		default:
			return 0, false
		}
		actions = rest
	}
	return mode, true
}

func letterBits(letter rune, mode uint32, isDir bool, masked uint32) uint32 {
	switch letter {
	case 'r':
		return 0o444 &^ masked
	case 'w':
		return 0o222 &^ masked
	case 'x':
		return 0o111 &^ masked
	case 's':
		return 0o6000
	case 't':
		return 0o1000
	case 'u':
		return (mode >> 6 & 7) * 0o111
	case 'g':
		return (mode >> 3 & 7) * 0o111
	case 'o':
		return (mode & 7) * 0o111
	}
	if isDir || mode&0o111 != 0 { // X
		return 0o111
	}
	return 0
}
