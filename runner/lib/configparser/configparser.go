// Package configparser reads INI files in the dialect of Python's module of that name: ansible.cfg, the ini
// lookup's files and local facts. An inventory is another dialect.
package configparser

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/lib/bom"
)

// Defaults names the section that supplies every other.
const Defaults = "DEFAULT"

// Options are the ways in which readers differ.
type Options struct {
	KeepCase       bool // of keys, which are otherwise put in lower case
	BareKeys       bool // a key may stand alone
	InlineComments bool // a semicolon after a space starts a comment
	Strict         bool // a section may not set a key twice
}

// Entry is one setting.
type Entry struct {
	Key, Value string
	Bare       bool // there is no value
	Line       int
}

// Section is entries in the order written.
type Section []Entry

// Get returns the entry of a key.
func (s Section) Get(key string) (Entry, bool) {
	if i := s.index(key); i >= 0 {
		return s[i], true
	}
	return Entry{}, false
}

func (s Section) index(key string) int {
	return slices.IndexFunc(s, func(e Entry) bool { return e.Key == key })
}

// Error is a line that cannot be read.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d %s", e.Line, e.Cause) }

var inlineComment = regexp.MustCompile(`\s;.*`)

// Parse returns each section by name, with what it takes from the Defaults section.
func Parse(text string, o Options) (map[string]Section, error) {
	p := parser{Options: o, sections: map[string]Section{}, last: -1}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(bom.Trim(text))
	for raw := range strings.Lines(text) {
		p.line++
		if cause := p.read(raw); cause != "" {
			return nil, &Error{p.line, cause}
		}
	}
	for name := range p.sections {
		for _, e := range p.sections[Defaults] {
			if p.sections[name].index(e.Key) < 0 {
				p.sections[name] = append(p.sections[name], e)
			}
		}
	}
	return p.sections, nil
}

type parser struct {
	Options
	sections map[string]Section
	section  string
	line     int
	last     int // the entry that an indented line would continue, or -1
	indent   int // of that entry
	blanks   int // the empty lines since it, which are part of its value if that goes on
}

// read returns what is wrong with a line, if anything.
func (p *parser) read(raw string) (cause string) {
	line := strings.TrimSpace(raw)
	if p.InlineComments {
		line = strings.TrimSpace(inlineComment.ReplaceAllString(line, ""))
	}
	indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
	switch end := strings.LastIndexByte(line, ']'); {
	case line == "":
		p.blanks++
	case line[0] == '#' || line[0] == ';':
	case p.last >= 0 && indent > p.indent:
		p.sections[p.section][p.last].Value += strings.Repeat("\n", 1+p.blanks) + line
		p.blanks = 0
	case line[0] == '[' && end > 1:
		p.section, p.last = line[1:end], -1
		if p.sections[p.section] == nil {
			p.sections[p.section] = Section{}
		}
	case p.section == "":
		return "comes before any [section]"
	default:
		p.indent, p.blanks = indent, 0
		return p.set(line)
	}
	return ""
}

func (p *parser) set(line string) (cause string) {
	e := Entry{Key: line, Bare: true, Line: p.line}
	if at := strings.IndexAny(line, "=:"); at > 0 {
		e.Key = strings.TrimSpace(line[:at])
		e.Value = strings.TrimSpace(line[at+1:])
		e.Bare = false
	} else if !p.BareKeys {
		return "is neither a [section] nor name = value"
	}
	if !p.KeepCase {
		e.Key = strings.ToLower(e.Key)
	}
	section := p.sections[p.section]
	p.last = section.index(e.Key)
	switch {
	case p.last < 0:
		p.last, p.sections[p.section] = len(section), append(section, e)
	case p.Strict:
		return "sets '" + e.Key + "' a second time"
	default:
		section[p.last] = e
	}
	return ""
}
