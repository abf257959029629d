package lookup

import (
	"slices"
	"strings"

	"playhead/runner/lib/configparser"
	"playhead/runner/lib/pyregexp"
	"playhead/templating/internal/value"
)

// maxInterpolation is configparser's limit on values that refer to each other.
const maxInterpolation = 10

func iniFile(r *request) []any {
	return r.each(func(term string) []any {
		key, r := r.withInline(term)
		text := r.readTable("ansible.ini")
		name := r.text("section", "global")
		if r.text("type", "ini") == "properties" {
			text, name = "[properties]\n"+text, "properties"
		}
		section := r.iniSection(text, name)
		if !r.flag("re", false) {
			if v, ok := section.Get(r.iniKey(key)); ok {
				return r.iniValue(section, v)
			}
			return r.defaultResult("")
		}
		var found []any
		pattern := value.Must(pyregexp.Compile(key, 0))
		for candidate, v := range section.All() {
			if value.Must(pattern.Match(value.Str(candidate))) != nil {
				found = append(found, r.iniValue(section, v)...)
			}
		}
		return found
	})
}

func (r *request) iniKey(key string) string {
	if r.flag("case_sensitive", false) {
		return key
	}
	return strings.ToLower(key)
}

func (r *request) iniValue(section *value.Dict, v any) []any {
	switch {
	case v == nil:
		return nil
	case r.flag("interpolation", true):
		return []any{r.interpolate(section, value.Str(v), 0)}
	}
	return []any{v}
}

func (r *request) iniSection(text, name string) *value.Dict {
	sections, err := configparser.Parse(text, configparser.Options{
		KeepCase: r.flag("case_sensitive", false), BareKeys: r.flag("allow_no_value", r.flag("allow_none", false)), Strict: true,
	})
	r.check(err)
	if sections[name] == nil {
		r.fail("the file has no section [%s]", name)
	}
	section := value.NewDict()
	for _, e := range slices.Concat(sections[configparser.Defaults], sections[name]) {
		if e.Bare {
			section.Set(e.Key, nil)
		} else {
			section.Set(e.Key, e.Value)
		}
	}
	return section
}

func (r *request) interpolate(section *value.Dict, text string, depth int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if text, found = strings.CutPrefix(after, "%"); found {
			out.WriteByte('%')
			continue
		}
		name, rest, closed := strings.Cut(strings.TrimPrefix(after, "("), ")s")
		v, ok := section.Get(r.iniKey(name))
		if !ok || !closed || depth >= maxInterpolation {
			r.fail("a value has a %% that names no other value: pass interpolation=false to keep it")
		}
		out.WriteString(r.interpolate(section, value.Str(v), depth+1))
		value.CheckText(out.Len())
		text = rest
	}
}
