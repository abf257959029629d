package event

import (
	"fmt"
	"strings"
)

// Pos is a place in a file. Line and Col count from 1, and are 0 if unknown.
type Pos struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	Col  int    `json:"col,omitempty"`
}

// String gives FILE:LINE, which is also a breakpoint's spec.
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem names the place of an error, its cause and the way out.
type Problem struct {
	Pos     Pos      `json:"pos,omitzero"`
	Host    string   `json:"host,omitempty"`
	Message string   `json:"message"`
	Excerpt string   `json:"excerpt,omitempty"` // the line at Pos
	Hint    string   `json:"hint,omitempty"`
	Chain   []string `json:"chain,omitempty"` // the includes that led there, innermost first
}

// Error lays the problem out on several lines, without a final newline.
func (p *Problem) Error() string {
	var b strings.Builder
	if p.Pos.File != "" {
		b.WriteString(p.Pos.String())
		if p.Pos.Col > 0 {
			fmt.Fprintf(&b, ":%d", p.Pos.Col)
		}
		b.WriteString(": ")
	}
	if p.Host != "" {
		b.WriteString(p.Host + ": ")
	}
	b.WriteString(p.Message)
	if p.Excerpt != "" {
		fmt.Fprintf(&b, "\n  %d | %s", p.Pos.Line, p.Excerpt)
	}
	for _, step := range p.Chain {
		b.WriteString("\n  " + step)
	}
	if p.Hint != "" {
		b.WriteString("\n  hint: " + p.Hint)
	}
	return b.String()
}
