package debug

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// path is a variable's name, and the keys and indexes that lead into its value: app.cache.size, users[0]['ssh key'].
type path []string

var pathStep = regexp.MustCompile(`^(?:\.([\w-]+)|\[(\d+)\]|\['([^']*)'\]|\["([^"']*)"\])`)

func parsePath(text string) (path, error) {
	end := strings.IndexAny(text+".", ".[")
	steps, rest := path{text[:end]}, text[end:]
	for match := pathStep.FindStringSubmatch(rest); match != nil; match = pathStep.FindStringSubmatch(rest) {
		steps, rest = append(steps, strings.Join(match[1:], "")), rest[len(match[0]):]
	}
	if rest != "" || !playbook.IsVariableName(steps[0]) {
		return nil, &templating.Error{Msg: "'" + text + "' is not a variable's name", Hint: "a part of one is written as app.cache.size or users[0].name"}
	}
	return steps, nil
}

// String gives the path as an expression.
func (p path) String() string {
	text := p[0]
	for _, step := range p[1:] {
		switch {
		case playbook.IsVariableName(step):
			text += "." + step
		case isIndex(step):
			text += "[" + step + "]"
		default:
			text += "['" + step + "']"
		}
	}
	return text
}

func isIndex(step string) bool { return step != "" && strings.Trim(step, "0123456789") == "" }

// keyIn gives the key or the index that a step stands for in a value.
func keyIn(v any, step string) (key any, found bool) {
	number, err := strconv.Atoi(step)
	switch v := v.(type) {
	case []any:
		return number, err == nil && 0 <= number && number < len(v)
	case *templating.Dict:
		if _, found := v.Get(number); found && err == nil {
			return number, true
		}
		_, found = v.Get(step)
	}
	return step, found
}

// descend follows steps into a value as it is written, until they end or a template is in the way.
// It gives the steps that are left, and where the last key is written.
func descend(v any, steps path, pos templating.Pos) (any, path, templating.Pos) {
	for ; len(steps) > 0; steps = steps[1:] {
		key, found := keyIn(v, steps[0])
		if !found {
			break
		}
		dict, isDict := v.(*templating.Dict)
		if !isDict {
			v = v.([]any)[key.(int)]
			continue
		}
		v = dict.Value(key)
		if at := dict.KeyPos(key); at.File != "" {
			pos = at
		}
	}
	return v, steps, pos
}

// replaced copies a value with another at the end of some steps. The rest stays as it is written, so its templates
// still follow what they read. render is for a template that is in the way.
func replaced(whole any, steps path, part any, render func(any) (any, error)) (any, error) {
	if len(steps) == 0 {
		return part, nil
	}
	if _, isText := whole.(*templating.Text); isText {
		var err error
		if whole, err = render(whole); err != nil {
			return nil, err
		}
	}
	if whole == nil {
		whole = templating.NewDict()
	}
	key, found := keyIn(whole, steps[0])
	if dict, isDict := whole.(*templating.Dict); isDict {
		inner, err := replaced(dict.Value(key), steps[1:], part, render)
		dict = dict.Clone()
		dict.Set(key, inner)
		return dict, err
	}
	list, isList := whole.([]any)
	if !isList || !found {
		return nil, &templating.Error{Msg: "a " + templating.TypeName(whole) + " is in the way, which has no entry '" + steps[0] + "'", Hint: "set the whole of it"}
	}
	inner, err := replaced(list[key.(int)], steps[1:], part, render)
	list = slices.Clone(list)
	list[key.(int)] = inner
	return list, err
}
