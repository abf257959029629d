package tui

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// screen paints frames. It stands in for Bubble Tea's renderer, whose ticker never stops, so that a grid left
// open all day costs nothing.
type screen struct {
	out   io.Writer
	modes *term.State // nil while the terminal is the shell's
	shown []string
}

var screenModes = []ansi.Mode{ansi.ModeAltScreenSaveCursor, ansi.ModeMouseButtonEvent, ansi.ModeMouseExtSgr, ansi.ModeBracketedPaste}

// write leaves a terminal that has gone to be noticed by its signal, or by the reader of keys.
func (s *screen) write(text string) { _, _ = io.WriteString(s.out, text) }

func (s *screen) open() (err error) {
	if s.modes, err = term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return err
	}
	for _, mode := range screenModes {
		s.write(ansi.SetMode(mode))
	}
	s.write(ansi.HideCursor + ansi.ResetModeAutoWrap) // a terminal may think a character wider than we do
	s.shown = nil
	return nil
}

func (s *screen) close() {
	if s.modes == nil {
		return
	}
	for _, mode := range screenModes {
		s.write(ansi.ResetMode(mode))
	}
	s.write(ansi.ShowCursor + ansi.SetModeAutoWrap)
	_ = term.Restore(int(os.Stdin.Fd()), s.modes)
	s.modes = nil
}

// paint sends the lines that differ from those on show.
func (s *screen) paint(frame string) {
	if s.modes == nil {
		return
	}
	var changes strings.Builder
	lines := strings.Split(frame, "\n")
	for y, line := range lines {
		if y >= len(s.shown) || line != s.shown[y] {
			changes.WriteString(ansi.CursorPosition(1, y+1) + ansi.EraseEntireLine + line)
		}
	}
	if s.shown = lines; changes.Len() > 0 {
		s.write(ansi.SetModeSynchronizedOutput + changes.String() + ansi.ResetModeSynchronizedOutput)
	}
}
