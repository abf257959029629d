package lookup

import (
	"strings"

	"playhead/templating/internal/value"
	"playhead/templating/pyregexp"
)

// maxInterpolation is configparser's limit on values that refer to each other.
const maxInterpolation = 10

func iniFile(r *request) []any {
	return r.each(func(term string) []any {
		key, r := r.withInline(term)
		text, name := r.readTable("ansible.ini"), r.text("section", "global")
		if r.text("type", "ini") == "properties" {
			text, name = "[properties]\n"+text, "properties"
		}
		sections := r.parseINI(text)
		if sections[name] == nil {
			r.fail("the file has no section [%s]", name)
		}
		section := sections["DEFAULT"].Clone()
		value.Update(section, sections[name])
		if !r.flag("re", false) {
			if v, ok := section.Get(r.iniKey(key)); ok {
				return r.iniValue(section, v)
			}
			return []any{r.option("default", "")}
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

// parseINI reads the dialect of Python's configparser.
func (r *request) parseINI(text string) map[string]*value.Dict {
	sections := map[string]*value.Dict{}
	var section *value.Dict
	key, keyIndent := "", 0
	for number, raw := range strings.Split(text, "\n") {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch at := strings.IndexAny(line, "=:"); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			before, _ := section.Get(key)
			section.Set(key, value.Str(before)+"\n"+line)
		case line[0] == '[' && strings.Contains(line, "]"):
			section, key = value.NewDict(), ""
			sections[line[1:strings.LastIndexByte(line, ']')]] = section
		case section == nil:
			r.fail("line %d comes before any [section]", number+1)
		case at > 0:
			key, keyIndent = r.iniKey(strings.TrimSpace(line[:at])), indent
			if value.Has(section, key) {
				r.fail("line %d sets '%s' a second time", number+1, key)
			}
			section.Set(key, strings.TrimSpace(line[at+1:]))
		case r.flag("allow_no_value", r.flag("allow_none", false)):
			section.Set(r.iniKey(line), nil)
		default:
			r.fail("line %d is not name = value", number+1)
		}
	}
	return sections
}

func (r *request) interpolate(section *value.Dict, text string, depth int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		if out.WriteString(before); !found {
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
