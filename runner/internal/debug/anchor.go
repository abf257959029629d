package debug

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/runner/lib/lists"
)

// This file keeps a FILE:LINE breakpoint on its task when lines are added or removed above it.

// anchor is the line that a breakpoint was set on.
type anchor struct{ path, text string }

// anchorOf gives none if the breakpoint is not on the tasks of one file.
func anchorOf(b *breakpoint, known []*playbook.Node) anchor {
	var paths []string
	for _, n := range known {
		if b.file != "" && b.at(n) && !slices.Contains(paths, n.Pos.File) {
			paths = append(paths, n.Pos.File)
		}
	}
	if len(paths) != 1 {
		return anchor{}
	}
	lines := linesOf(paths[0])
	if b.line < 1 || b.line > len(lines) {
		return anchor{}
	}
	return anchor{path: paths[0], text: lines[b.line-1]}
}

func linesOf(path string) []string {
	text, _ := os.ReadFile(path) // a file that is gone has no line to follow
	return strings.Split(string(text), "\n")
}

// followed gives the breakpoint on the nearest line that has its anchor's text, or as it is if none has.
func (b *breakpoint) followed() *breakpoint {
	if b.anchor.text == "" {
		return b
	}
	distance := func(line int) int { return max(line-b.line, b.line-line) }
	nearest := 0
	for i, text := range linesOf(b.anchor.path) {
		if text == b.anchor.text && (nearest == 0 || distance(i+1) < distance(nearest)) {
			nearest = i + 1
		}
	}
	if nearest == 0 {
		return b
	}
	moved := *b
	moved.line = nearest
	moved.spec = strings.Replace(b.spec, ":"+strconv.Itoa(b.line), ":"+strconv.Itoa(nearest), 1)
	return &moved
}

// followEdits moves the breakpoints to where their lines are now.
func (s *Session) followEdits() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breaks = lists.Map(s.breaks, (*breakpoint).followed)
	s.rearm()
}
