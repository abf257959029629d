package outline

import (
	"errors"
	"regexp"

	"playhead/runner/internal/action/control"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

var expressions = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// Title renders a name. What cannot be worked out shows as a marker, and fails nothing.
func Title(name any, env *templating.Env, scope *vars.Scope) string {
	v, err := env.Render(name, scope)
	if err == nil {
		return templating.Str(v)
	}
	text, ok := name.(*templating.Text)
	if !ok {
		return templating.Str(name)
	}
	problems := 0
	return expressions.ReplaceAllStringFunc(text.String(), func(piece string) string {
		v, err := env.Render(templating.Trust(piece, text.Pos()), scope)
		if errors.Is(err, templating.ErrEffect) {
			return piece
		}
		if cause, ok := errors.AsType[*templating.Error](err); ok {
			problems++
			return control.Marker(problems, cause)
		}
		return templating.Str(v)
	})
}
