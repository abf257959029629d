package value

import (
	"strings"
	"sync/atomic"
)

// Text is text that an author wrote, and so the only kind that can be a template or an
// expression. It is immutable but for its cached parses, and safe for concurrent use.
type Text struct {
	source   string
	boxed    any // source, converted once
	at       Pos
	layout   Layout
	template bool
	vaulted  Sealed // what it was decrypted from
	parses   [2]atomic.Value
}

// Layout says where a text's first character lies, relative to the position of its YAML scalar.
type Layout struct {
	Quoted      bool
	BlockIndent int32 // for | and >: the column of each line; otherwise 0
}

// Trust marks s as written by an author.
func Trust(s string, at Pos) *Text { return TrustScalar(s, at, Layout{}) }

// TrustScalar is Trust for a YAML scalar.
func TrustScalar(s string, at Pos, layout Layout) *Text {
	return &Text{source: s, boxed: s, at: at, layout: layout, template: HasMarkers(s)}
}

// Unsealed is the plaintext of an inline vault value. As in Ansible, it is never a template.
func Unsealed(s string, at Pos, from Sealed) *Text {
	return &Text{source: s, boxed: s, at: at, vaulted: from}
}

// Ciphertext returns the encrypted form of an inline vault value, whether or not it has been decrypted.
func Ciphertext(v any) (string, bool) {
	switch holder := v.(type) {
	case *Text:
		v = holder.vaulted
	case *Undefined:
		v = holder.Sealed
	}
	if sealed, ok := v.(Sealed); ok {
		return sealed.Ciphertext(), true
	}
	return "", false
}

// IsVaulted reports whether v came from an inline vault value.
func IsVaulted(v any) bool {
	_, ok := Ciphertext(v)
	return ok
}

// HasMarkers reports whether s would be a template if it were trusted.
func HasMarkers(s string) bool {
	return strings.Contains(s, "{{") || strings.Contains(s, "{%") || strings.Contains(s, "{#") || strings.HasPrefix(s, "#jinja2:")
}

func (t *Text) String() string { return t.source }

// Pos returns where the text was written.
func (t *Text) Pos() Pos { return t.at }

// IsTemplate reports whether the text has template markers.
func (t *Text) IsTemplate() bool { return t.template }

// TemplateCache holds t's parse as a template.
func TemplateCache(t *Text) *atomic.Value { return &t.parses[0] }

// ExpressionCache holds t's parse as a bare expression.
func ExpressionCache(t *Text) *atomic.Value { return &t.parses[1] }

// Locate returns the position of the character that follows before, a prefix of t.
// It is exact unless YAML has folded lines or undone escapes.
func Locate(t *Text, before string) Pos {
	at := t.at
	if at.Line == 0 || t.vaulted != nil {
		return at
	}
	lines := strings.Count(before, "\n")
	column := Len(before[strings.LastIndexByte(before, '\n')+1:])
	switch {
	case t.layout.BlockIndent > 0:
		at.Line = at.Line + 1 + lines
		at.Col = int(t.layout.BlockIndent) + column
	case t.layout.Quoted:
		at.Col += 1 + Len(before) + lines
	case lines > 0:
		at.Line, at.Col = at.Line+lines, 1+column
	case at.Col > 0:
		at.Col += column
	}
	return at
}

// Origin returns how t was written, and the vault value that it was decrypted from, if any.
func Origin(t *Text) (Layout, Sealed) { return t.layout, t.vaulted }
