package host

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
)

// SystemWords spells the system's errors in a message as the C library and Python do, since playbooks
// match on "Permission denied" and "[Errno 2]". Go has them in lower case.
func SystemWords(msg string) string { return errnoSpellings().Replace(msg) }

var errnoSpellings = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	// These two go first, because the text of another error is the start of theirs.
	for _, errno := range []syscall.Errno{syscall.ENFILE, syscall.ENXIO} {
		pairs = append(pairs, spellingOf(errno)...)
	}
	for errno := range syscall.Errno(134) {
		if !strings.HasPrefix(errno.Error(), "errno ") {
			pairs = append(pairs, spellingOf(errno)...)
		}
	}
	return strings.NewReplacer(pairs...)
})

func spellingOf(errno syscall.Errno) []string {
	text := errno.Error()
	return []string{": " + text, fmt.Sprintf(": [Errno %d] %s", int(errno), strings.ToUpper(text[:1])+text[1:])}
}

// Either returns the first of two words if the condition holds, and otherwise the second.
func Either(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

// EmptyOption is the error for an option that must not be empty on the path that a task has taken.
func EmptyOption(name string) error {
	return fmt.Errorf("%s is empty; give it a value, or leave it out with default(omit, true)", name)
}

// SplitCommas lets an item of a list hold several names, and drops those that are empty.
func SplitCommas(items []string) (names []string) {
	for name := range strings.SplitSeq(strings.Join(items, ","), ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
