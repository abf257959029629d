package tui

import (
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"playhead/tui/internal/paint"
)

// The terminal is asked for its background colour without waiting, because one that never answers would hold
// the screen up for seconds. The reply arrives among the keys, as ESC ] 11;rgb:RRRR/GGGG/BBBB ESC \.
const (
	backgroundQuery  = "\x1b]11;?\x1b\\"
	backgroundPrefix = "11;rgb"
)

type backgroundReply struct {
	reading bool
	text    string
}

// read reports whether a key was a part of the reply.
func (r *backgroundReply) read(key tea.KeyMsg, theme *paint.Theme) bool {
	switch name := key.String(); {
	case name == "alt+]":
		*r = backgroundReply{reading: true}
	case !r.reading:
		return false
	case name == `alt+\` || name == "ctrl+g":
		var red, green, blue int
		_, channels, _ := strings.Cut(r.text, ":")
		_, _ = fmt.Sscanf(channels, "%x/%x/%x", &red, &green, &blue)
		full := 1 << (4 * min(4, max(1, strings.Index(channels, "/"))))
		theme.Light, r.reading = 3*red+6*green+blue > 5*full, false
	default:
		r.text += name
		r.reading = len(name) == 1 && len(r.text) < 40 && (strings.HasPrefix(r.text, backgroundPrefix) || strings.HasPrefix(backgroundPrefix, r.text))
		return r.reading
	}
	return true
}
