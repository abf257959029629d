package tui

import (
	"io"
	"os"
	"strings"
	"sync/atomic"

	"playhead/tui/internal/paint"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// screen paints frames. It stands in for Bubble Tea's renderer, whose ticker never stops, so that a grid left
// open all day costs nothing.
type screen struct {
	out            io.Writer   // nil until it is shown
	modes          *term.State // nil while the terminal is the shell's
	shown          []string
	title          string
	cause          atomic.Pointer[os.Signal] // of its closing, if that was a signal
	inOtherProgram atomic.Bool               // another program has the terminal
}

var screenModes = []ansi.Mode{ansi.ModeAltScreenSaveCursor, ansi.ModeMouseButtonEvent, ansi.ModeMouseExtSgr, ansi.ModeBracketedPaste}

// write leaves a terminal that has gone to be noticed by its signal, or by the reader of keys.
func (s *screen) write(text string) {
	if s.out != nil {
		_, _ = io.WriteString(s.out, text)
	}
}

func (s *screen) closedBy() os.Signal {
	if cause := s.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

// open takes the terminal, or takes it again after the shell has had it.
func (s *screen) open() error {
	modes, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return err
	}
	if s.modes == nil {
		s.modes = modes
		s.title = ""
		s.write(saveTitle)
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
	s.write(ansi.ShowCursor + ansi.SetModeAutoWrap + titleSequence("") + restoreTitle)
	_ = term.Restore(int(os.Stdin.Fd()), s.modes)
	s.modes = nil
}

// A terminal that cannot restore its title is left with none.
const (
	saveTitle    = "\x1b[22;2t"
	restoreTitle = "\x1b[23;2t"
)

func titleSequence(title string) string { return "\x1b]2;" + title + "\x1b\\" }

func (s *screen) setTitle(title string) {
	if s.modes != nil && title != s.title {
		s.title = title
		s.write(titleSequence(strings.TrimSpace(paint.Theme{Bare: true}.Print([]paint.Line{{{Text: title}}}))))
	}
}

func (s *screen) ring() {
	if s.modes != nil {
		s.write("\a")
	}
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
	s.shown = lines
	if changes.Len() > 0 {
		s.write(ansi.SetModeSynchronizedOutput + changes.String() + ansi.ResetModeSynchronizedOutput)
	}
}

// DiscardTyped throws away the keys that wait on the terminal, so that they cannot answer a question that was
// not on the screen when they were pressed.
func DiscardTyped() {
	fd := int(os.Stdin.Fd())
	modes, err := term.MakeRaw(fd) // a line that has no Enter yet can be read only in this mode
	if err != nil {
		return
	}
	defer func() { _ = term.Restore(fd, modes) }()
	for typed := make([]byte, 4096); ; {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if ready < 1 {
			return
		}
		if n, _ := unix.Read(fd, typed); n < 1 {
			return
		}
	}
}
