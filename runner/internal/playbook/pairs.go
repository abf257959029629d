package playbook

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"playhead/templating"
)

// commandOptions are the only key=value words that are taken out of a free-form command.
var commandOptions = []string{"creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends"}

// word is a run of text between spaces that lie outside quotes and templates.
type word struct {
	start, end int
	equals     int    // the first '=' outside a template, or 0
	gap        string // the white space after it, less the one space that joins it to the next
}

// Pairs splits `key=value` text into arguments. It works on the text as written, before any template in it
// is rendered, so no value can add an argument. What is left over goes under RawParams.
func Pairs(v any, command bool) (*templating.Dict, error) {
	text, _ := templating.AsString(v)
	trusted, _ := v.(*templating.Text)
	piece := func(s string, offset int) (any, templating.Pos) {
		if trusted == nil {
			return s, templating.Pos{}
		}
		pos := trusted.Pos()
		if lines := strings.Count(text[:offset], "\n"); lines > 0 {
			pos.Line += lines
		} else if pos.Col > 0 {
			pos.Col += offset
		}
		return templating.Trust(s, pos), pos
	}

	words, err := splitWords(text)
	if err != nil {
		return nil, err
	}
	args := templating.NewDict()
	var rest strings.Builder
	for _, w := range withGaps(words, text) {
		written := text[w.start:w.end]
		key := text[w.start:max(w.equals, w.start)]
		if key != "" && (!command || slices.Contains(commandOptions, key)) {
			value, pos := piece(unquote(unescape(text[w.equals+1:w.end])), w.equals+1)
			args.SetAt(strings.TrimSpace(key), value, pos)
			continue
		}
		if key == "" && strings.Contains(written, `\=`) {
			written = strings.ReplaceAll(unescape(written), `\=`, "=")
		}
		if rest.Len() > 0 && !strings.HasSuffix(rest.String(), "\n") {
			rest.WriteByte(' ')
		}
		rest.WriteString(written + w.gap)
	}
	if raw := rest.String(); strings.TrimSpace(raw) != "" {
		if raw == text {
			args.Set(RawParams, v)
		} else {
			value, pos := piece(raw, 0)
			args.SetAt(RawParams, value, pos)
		}
	}
	return args, nil
}

// withGaps sets the words' gaps, and takes out each lone backslash together with the end of its line. Joined again, the
// words are spaced as in Ansible, where a line loses an indent of exactly one space.
func withGaps(words []word, text string) (kept []word) {
	continues := false
	for i, w := range words {
		w.gap = text[w.end:]
		if i+1 < len(words) {
			w.gap = strings.TrimSuffix(text[w.end:words[i+1].start], " ")
		}
		isBackslash := text[w.start:w.end] == `\`
		continues = continues || isBackslash
		if continues && strings.Contains(w.gap, "\n") {
			w.gap = strings.Replace(w.gap, "\n", "", 1)
			continues = false
		}
		if !isBackslash {
			kept = append(kept, w)
		} else if len(kept) > 0 {
			kept[len(kept)-1].gap += w.gap
		}
	}
	return kept
}

var closers = map[string]string{"{{": "}}", "{%": "%}", "{#": "#}"}

func splitWords(text string) ([]word, error) {
	var (
		words []word
		open  []string // what must close the templates that the scan is inside
		quote byte
	)
	current := word{start: -1}
	for i := 0; i < len(text); i++ {
		c, two := text[i], text[i:min(i+2, len(text))]
		if quote == 0 && len(open) == 0 && (c == ' ' || c == '\n') {
			if current.start >= 0 {
				current.end = i
				words, current = append(words, current), word{start: -1}
			}
			continue
		}
		if current.start < 0 {
			current.start = i
		}
		escaped := i > 0 && text[i-1] == '\\'
		switch {
		case closers[two] != "" && (two != "{#" || strings.Contains(text[i:], "#}")):
			open = append(open, closers[two])
			i++
		case len(open) > 0 && two == open[len(open)-1]:
			open = open[:len(open)-1]
			i++
		case escaped:
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '=' && current.equals == 0 && i > current.start && len(open) == 0:
			current.equals = i
		}
	}
	if quote != 0 || len(open) > 0 {
		return nil, errors.New("the arguments have a quote or a template that is never closed")
	}
	if current.start >= 0 {
		current.end = len(text)
		words = append(words, current)
	}
	return words, nil
}

var escapes = regexp.MustCompile(`\\(U[0-9a-fA-F]{8}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[\\'"abfnrtv])`)

func unescape(s string) string {
	return escapes.ReplaceAllStringFunc(s, func(escape string) string {
		r, _, _, err := strconv.UnquoteChar(escape, escape[1])
		if err != nil {
			return escape
		}
		return string(r)
	})
}

func unquote(s string) string {
	s = strings.TrimSpace(s)
	if n := len(s); n > 1 && s[0] == s[n-1] && (s[0] == '"' || s[0] == '\'') && s[n-2] != '\\' {
		return s[1 : n-1]
	}
	return s
}
