package external

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// verbatim is text to which the call adds nothing, where it would describe the file at a "path".
type verbatim string

// hasStrayByte looks for how Python writes a byte that is not UTF-8: as the second half of a pair, with no first.
func hasStrayByte(printed string) bool {
	if !strings.Contains(printed, `\udc`) {
		return false
	}
	escapes := regexp.MustCompile(`\\ud[89ab]..\\ud...|\\udc..|\\.`).FindAllString(printed, -1)
	return slices.ContainsFunc(escapes, func(escape string) bool { return strings.HasPrefix(escape, `\udc`) })
}

// report makes what the program printed the result of the call.
func report(c *host.Call, out host.Output) error {
	result, junk := parse(out.Stdout)
	if result == nil {
		c.SetAll(host.Fields{"rc": out.Status, "module_stdout": out.Stdout, "module_stderr": out.Stderr})
		problem := "the module printed no JSON object as its result"
		if lines := host.Lines(strings.TrimSpace(out.Stderr)); len(lines) > 0 {
			problem += ": " + lines[len(lines)-1]
		}
		return errors.New(problem)
	}
	if hasStrayByte(out.Stdout) && !c.AnyBytes {
		return errors.New(host.NotUTF8("the module's result"))
	}
	for _, field := range result {
		switch text, isText := field.Value.(string); {
		case field.Key == "_ansible_new_secrets": // the controller masks these, and removes the list
			c.Set(field.Key, field.Value)
		case strings.HasPrefix(field.Key, "_ansible_") || strings.HasPrefix(field.Key, "_playhead_") || slices.Contains([]string{"add_host", "add_group"}, field.Key):
		case field.Key == "warnings":
			for _, warning := range listed(field.Value) {
				c.Warn("%s", message(warning))
			}
		case field.Key == "deprecations":
			c.Set(field.Key, deprecations(field.Value))
		case field.Key == "exception":
			c.Set("exception", message(field.Value))
			if result.Get("msg") == nil {
				c.Set("msg", message(field.Value))
			}
		case isText:
			c.Set(field.Key, verbatim(text))
		default:
			c.Set(field.Key, field.Value)
		}
	}
	if c.InJob && result.Get("stderr") == nil && out.Stderr != "" {
		c.Set("stderr", out.Stderr)
	}
	if junk {
		c.Warn("the module printed more text after its result")
	}
	return nil
}

// parse reads the object that begins the first line to start with a brace: tools may have printed before it.
func parse(printed string) (result spec.Dict, junkAfter bool) {
	for !strings.HasPrefix(strings.TrimLeft(printed, " \t\r"), "{") {
		var more bool
		if _, printed, more = strings.Cut(printed, "\n"); !more {
			return nil, false
		}
	}
	var object json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(printed))
	if decoder.Decode(&object) != nil {
		return nil, false
	}
	value, err := spec.ParseJSON(object)
	if err != nil {
		return nil, false
	}
	return append(spec.Dict{}, value.(spec.Dict)...), strings.TrimSpace(printed[decoder.InputOffset():]) != ""
}

func listed(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}

// deprecations gives each in one form, whichever release of Ansible has written it.
func deprecations(v any) []any {
	var all []any
	for _, one := range listed(v) {
		about := spec.Dict{{Key: "msg", Value: message(one)}}
		written, _ := one.(spec.Dict)
		for _, key := range []string{"version", "date", "collection_name"} {
			if value := written.Get(key); value != nil {
				about = append(about, spec.Entry{Key: key, Value: value})
			}
		}
		all = append(all, about)
	}
	return all
}

// message gives the text of a warning or an error, which ansible-core wraps in objects since 2.19.
func message(v any) string {
	if object, ok := v.(spec.Dict); ok {
		for _, key := range []string{"event", "msg"} {
			if inner := object.Get(key); inner != nil {
				return message(inner)
			}
		}
	}
	return spec.Str(v)
}
