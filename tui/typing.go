package tui

import (
	"time"
)

// burstGap is shorter than the time between two keys of a person, and longer than that between two of a paste.
const burstGap = 40 * time.Millisecond

// typing tells keys from text that was pasted, or typed into the wrong window. Not every terminal marks a paste.
type typing struct {
	last    time.Time // when the last key had been dealt with
	wasText bool      // it could have been a part of some text
	inWord  bool      // this one came with several more
}

func (t *typing) rest() { t.last = time.Now() }

func (t *typing) inBurst() bool { return time.Since(t.last) < burstGap }

// isStray reports whether the key at hand comes in the midst of text.
func (t *typing) isStray() bool { return t.inWord || t.wasText && t.inBurst() }

const strayText = "That looked like pasted text, so it was not taken for keys."
