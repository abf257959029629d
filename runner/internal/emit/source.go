package emit

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"playhead/runner/event"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/runner/lib/bom"
	"playhead/runner/lib/bounded"
	"playhead/templating"
)

// source is a file as it may be shown.
type source struct {
	raw   []byte
	lines []string
}

// Source sends a file of plays or tasks, with passwords and the arguments of no_log tasks masked. A file that
// was sent already is sent again only if it now reads differently.
func (s *Stream) Source(path string, text []byte, nodes []*playbook.Node) {
	var hidden []*playbook.Node
	for n := range playbook.Walk(nodes) {
		if n.Pos.File == path && !n.Holds() && n.MayHide() {
			hidden = append(hidden, n)
		}
	}
	var lines []string
	known, seen := s.sources.Load(path)
	switch {
	case !seen || !bytes.Equal(known.(*source).raw, text):
		lines = readable(text)
	case hidden == nil:
		return
	default:
		lines = append(lines, known.(*source).lines...)
	}
	for _, n := range hidden {
		hideTask(lines, n)
	}
	shown := strings.Join(lines, "\n")
	s.sources.Store(path, &source{text, lines})
	if !seen || shown != strings.Join(known.(*source).lines, "\n") {
		s.Send(event.Event{Type: event.TypeSource, Pos: s.Place(templating.Pos{File: path}), Text: shown})
	}
}

// Template sends a template as it now reads, unless it is vaulted.
func (s *Stream) Template(path string) {
	text, err := bounded.ReadFile(path)
	if err == nil && !isVaulted(text) {
		s.Source(path, text, nil)
	}
}

func isVaulted(text []byte) bool { return bytes.HasPrefix(text, []byte("$ANSIBLE_VAULT")) }

var (
	assignment  = regexp.MustCompile(`([\w.-]+)["']?(:[ \t]+|=|\B:)("(?:[^"\\]|\\.)*"|'[^']*'|\{\{.*?\}\}|[^\s]*)`)
	onlyNames   = regexp.MustCompile(`^["']?\{\{[^"']*\}\}["']?[,}]*$`)
	keyAndValue = regexp.MustCompile(`^(\s*(?:- +)?)([\w.]+:(?:\s|$))?(.*)$`)
)

// readable splits a file into lines and masks each value that is written under a password's name.
func readable(text []byte) []string {
	lines := strings.Split(strings.ReplaceAll(bom.Trim(string(text)), "\r\n", "\n"), "\n")
	inside := -1 // the indentation of a password whose value goes on below
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " -"))
		if inside >= 0 && indent > inside && strings.TrimSpace(line) != "" {
			lines[i] = line[:indent] + Mask
			continue
		}
		inside = -1
		if key := keyAndValue.FindStringSubmatch(line); key != nil && vars.IsPassword(strings.TrimRight(key[2], ": \t")) {
			if value := strings.TrimSpace(key[3]); value != "" && !onlyNames.MatchString(value) {
				lines[i] = key[1] + key[2] + Mask
			}
			inside = indent
			continue
		}
		lines[i] = HideAssignments(line)
	}
	return lines
}

// HideAssignments masks each value that a line gives to a password's name.
func HideAssignments(line string) string {
	for from := 0; ; {
		at := assignment.FindStringSubmatchIndex(line[from:])
		if at == nil {
			return line
		}
		start, end := from+at[6], from+at[7]
		if vars.IsPassword(line[from+at[2]:from+at[3]]) && end > start && !onlyNames.MatchString(line[start:end]) {
			line = line[:start] + Mask + line[end:]
		}
		from = start
	}
}

// harmless are the keys of a no_log task that stay readable.
var harmless = regexp.MustCompile(`^(name|no_log|register|delegate_to|delegate_facts|run_once|become|become_user|tags|notify|ignore_errors):`)

func hideTask(lines []string, n *playbook.Node) {
	for i := n.Pos.Line - 1; i >= 0 && i < len(lines); i++ {
		parts := keyAndValue.FindStringSubmatch(lines[i])
		if parts == nil || strings.TrimSpace(lines[i]) == "" {
			continue
		}
		depth := len(parts[1]) + 1
		// A folded value may take more lines than EndLine knows of, so indentation decides where the task ends.
		if i >= n.EndLine && (depth < n.Pos.Col || depth == n.Pos.Col && strings.Contains(parts[1], "-")) {
			return
		}
		switch {
		case depth == n.Pos.Col && harmless.MatchString(parts[2]), strings.TrimSpace(parts[3]) == "":
		case depth == n.Pos.Col || hasArgument(n, strings.TrimRight(parts[2], ": \t")):
			lines[i] = parts[1] + parts[2] + Mask
		default:
			lines[i] = parts[1] + Mask
		}
	}
}

func hasArgument(n *playbook.Node, name string) bool {
	_, ok := n.Args.Get(name)
	return ok
}

// Problem explains an error that came up at a node, for a host. Either may be missing.
func (s *Stream) Problem(err error, n *playbook.Node, host string) *event.Problem {
	p := &event.Problem{Host: host, Message: err.Error()}
	if loading, ok := errors.AsType[*playbook.Error](err); ok && loading.At != nil {
		n = loading.At
	}
	var pos templating.Pos
	if placed, ok := errors.AsType[*templating.Error](err); ok {
		pos, p.Hint = placed.Pos, placed.Hint
		p.Message = strings.Replace(p.Message, placed.Error(), placed.Msg, 1)
	}
	if pos.File == "" && n != nil {
		pos = n.Pos
	}
	p.Pos, p.Excerpt = s.Place(pos), s.excerpt(pos)
	if n == nil {
		return p
	}
	if pos.File != n.Pos.File && !n.Holds() {
		p.Chain = append(p.Chain, "for the task at "+s.Place(n.Pos).String())
	}
	const longest = 12
	for _, step := range n.Chain() {
		if len(p.Chain) == longest {
			p.Chain = append(p.Chain, "and more")
			break
		}
		p.Chain = append(p.Chain, step.What+" at "+s.Place(step.Pos).String())
	}
	return p
}

func (s *Stream) excerpt(pos templating.Pos) string {
	var lines []string
	if known, ok := s.sources.Load(pos.File); ok {
		lines = known.(*source).lines
	} else if text, err := bounded.ReadFile(pos.File); err == nil && !isVaulted(text) {
		lines = readable(text)
	}
	if pos.Line < 1 || pos.Line > len(lines) {
		return ""
	}
	return Cut(s.Hide(lines[pos.Line-1]), 200)
}

// Cut shortens text to about limit characters.
func Cut(text string, limit int) string {
	for i := range text {
		limit--
		if limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
