package lookup

import (
	"os"
	"regexp"
	"strings"

	"playhead/runner/lib/pyregexp"
	"playhead/templating/internal/value"
)

func environment(r *request) []any {
	return r.each(func(name string) []any {
		if words := splitWords(name); len(words) > 0 {
			name = words[0]
		}
		if r.OnEnv != nil {
			r.OnEnv(name)
		}
		if text, ok := os.LookupEnv(name); ok {
			return []any{text}
		}
		otherwise := r.option("default", "")
		if value.IsUndefined(otherwise) {
			otherwise = &value.Undefined{Key: name, Reason: "the environment variable '" + name + "' is not set"}
		}
		return []any{otherwise}
	})
}

func vars(r *request) []any {
	return r.each(func(name string) []any {
		v, ok := r.Vars.Get(name)
		if !ok {
			v = &value.Undefined{Key: name, Container: r.Vars, Variable: true}
		}
		if otherwise := r.option("default", nil); !ok && otherwise != nil {
			v = otherwise
		}
		return []any{v}
	})
}

// leadingWord leaves out the word's last character, which a repetition may follow.
var leadingWord = regexp.MustCompile(`^\^?(\w*)\w`)

// wholeName is a pattern that only one name can match.
var wholeName = regexp.MustCompile(`^\^(\w+)\$$`)

func varNames(r *request) []any {
	return r.each(func(term string) (found []any) {
		if whole := wholeName.FindStringSubmatch(term); whole != nil {
			if value.Lists(r.Vars, whole[1]) {
				return []any{whole[1]}
			}
			return nil
		}
		pattern := value.Must(pyregexp.Compile(term, 0))
		// There may be ten thousand names, and few have the word that the pattern starts with.
		word := ""
		if start := leadingWord.FindStringSubmatch(term); start != nil && !strings.Contains(term, "|") {
			word = start[1]
		}
		for _, name := range value.NamesOf(r.Vars) {
			if strings.Contains(name, word) && value.Must(pattern.Search(name)) != nil {
				found = append(found, name)
			}
		}
		return found
	})
}

func inventoryHostnames(r *request) []any {
	if r.MatchHosts == nil {
		r.fail("there is no inventory here")
	}
	var patterns []string
	for _, term := range value.Flatten(r.terms, value.AllLevels) {
		patterns = append(patterns, value.Str(term))
	}
	return value.Strings(r.MatchHosts(patterns))
}

func config(r *request) []any {
	for _, option := range []string{"plugin_type", "plugin_name", "show_origin"} {
		if value.Truth(r.option(option, nil)) {
			return r.fallBack("has no option '" + option + "'")
		}
	}
	found := []any{}
	for _, term := range r.terms {
		v, ok := r.setting(value.Str(term))
		if !ok {
			return r.fallBack("knows no setting named " + value.Str(term))
		}
		found = append(found, value.Binding{}.Bind(v))
	}
	return found
}

func (r *request) setting(name string) (any, bool) {
	if r.Setting == nil {
		return nil, false
	}
	return r.Setting(name)
}
