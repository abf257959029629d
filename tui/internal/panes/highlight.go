package panes

import (
	"regexp"
	"strings"
	"sync"

	"playhead/runner/lib/bom"
	"playhead/tui/internal/paint"
)

// The patterns are compiled on first use, which keeps them out of every command's start.
var patterns = sync.OnceValue(func() (p struct{ key, block, scalar, token *regexp.Regexp }) {
	p.key = regexp.MustCompile(`^(\s*(?:- +)*)(?:([\w.$/-]+|"[^"]*"|'[^']*')(:)(?:\s|$))?`)
	p.block = regexp.MustCompile(`^\s*[|>][-+\d]*\s*(#.*)?$`)
	p.scalar = regexp.MustCompile(`^\s*(?i:true|false|yes|no|null|~|-?[\d.]+)\s*$`)
	p.token = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}|(?:^|\s)#|["']`)
	return p
})

// highlight colours YAML and the Jinja in it, a line at a time.
func highlight(yaml string) []paint.Line {
	p := patterns()
	var lines []paint.Line
	blockIndent := -1 // of the key whose block scalar is being read
	for _, text := range paint.Lines(bom.Trim(yaml)) {
		if rest := strings.TrimLeft(text, " "); blockIndent >= 0 && (rest == "" || len(text)-len(rest) > blockIndent) {
			lines = append(lines, highlightValue(text, true))
			continue
		}
		parts := p.key.FindStringSubmatch(text)
		rest := text[len(parts[1])+len(parts[2])+len(parts[3]):]
		key := paint.Blue.Text(parts[2])
		if parts[2] == "delegate_to" || parts[2] == "delegate_facts" || parts[2] == "run_once" || parts[2] == "local_action" {
			key = paint.Violet.Strong(parts[2])
		}
		line := paint.Line{paint.Dim.Text(parts[1]), key, paint.Dim.Text(parts[3])}
		blockIndent = -1
		switch {
		case p.block.MatchString(rest):
			line, blockIndent = append(line, paint.Dim.Text(rest)), len(parts[1])
		case p.scalar.MatchString(rest):
			line = append(line, paint.Orange.Text(rest))
		case parts[2] == "name":
			line = append(line, paint.Plain.Strong(rest))
		default:
			line = append(line, highlightValue(rest, false)...)
		}
		lines = append(lines, line)
	}
	return lines
}

func highlightValue(text string, literal bool) paint.Line {
	var line paint.Line
	quote, done := "", 0
	color := func() paint.Color {
		if quote != "" || literal {
			return paint.Green
		}
		return paint.Plain
	}
	for _, at := range patterns().token.FindAllStringIndex(text, -1) {
		token := text[at[0]:at[1]]
		line, done = append(line, color().Text(text[done:at[0]])), at[1]
		switch {
		case token[0] == '{':
			line = append(line, paint.Yellow.Text(token))
		case literal:
			line = append(line, color().Text(token))
		case strings.HasSuffix(token, "#") && quote == "":
			return append(line, paint.Faint.Text(text[at[0]:]))
		case token == quote:
			line, quote = append(line, paint.Green.Text(token)), ""
		case quote == "" && (at[0] == 0 || strings.ContainsAny(text[at[0]-1:at[0]], " [{,=(")):
			line, quote = append(line, paint.Green.Text(token)), token
		default:
			line = append(line, color().Text(token))
		}
	}
	return append(line, color().Text(text[done:]))
}
