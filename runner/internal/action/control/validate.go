package control

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/internal/playbook"
	"playhead/runner/internal/vars"
	"playhead/templating"
)

type validateOptions struct {
	Spec     *templating.Dict `opt:"argument_spec,required" help:"The options, as in a role's meta/argument_specs.yml."`
	Provided *templating.Dict `opt:"provided_arguments" help:"Values to check, over the variables of the same names."`
	Context  any              `opt:"validate_args_context" help:"Returned as it is, to say what was checked."`
}

func validate(_ context.Context, c *Call, o *validateOptions) (Outcome, error) {
	given := templating.NewDict()
	for key := range o.Spec.All() {
		name := templating.Str(key)
		if _, defined := c.Scope.Lookup(name); defined && playbook.IsVariableName(name) {
			value, err := c.Env.Eval(templating.Trust(name, o.Spec.KeyPos(key)), c.Scope)
			if err != nil {
				return Outcome{}, err
			}
			if value != templating.Omit {
				given.Set(name, value)
			}
		}
	}
	playbook.Overlay(given, o.Provided)
	result := templating.DictOf("validate_args_context", or(o.Context, templating.NewDict()), "msg", "The arg spec validation passed")
	if problems := checkOptions(o.Spec, given, ""); problems != nil {
		result.Set("failed", true)
		result.Set("msg", "Validation of arguments failed:\n"+strings.Join(problems, "\n"))
		result.Set("argument_spec_data", o.Spec)
		result.Set("argument_errors", vars.Strings(problems))
	}
	return Outcome{Result: result}, nil
}

// checkOptions lists what is wrong with a dictionary of values. in names the option that holds them, if any.
func checkOptions(specs, given *templating.Dict, in string) (problems []string) {
	var known, missing []string
	for key, v := range specs.All() {
		option, _ := v.(*templating.Dict)
		names := append([]string{templating.Str(key)}, playbook.Texts(option.Value("aliases"))...)
		known = append(known, names...)
		required, _ := templating.Bool(option.Value("required"))
		value := or(playbook.First(given, names...), option.Value("default"))
		if value == nil && templating.Truth(option.Value("apply_defaults")) {
			value = templating.NewDict()
		}
		if _, present := given.Get(key); value != nil || present && (required && typeOf(option) != "str" || option.Value("choices") != nil) {
			problems = append(problems, checkValue(names[0], option, value, in)...)
		} else if required && !present {
			missing = append(missing, names[0])
		}
	}
	slices.Sort(missing)
	if missing != nil {
		problems = slices.Insert(problems, 0, "missing required arguments: "+strings.Join(missing, ", ")+in)
	}
	for key := range given.All() {
		if name := templating.Str(key); !slices.Contains(known, name) {
			problems = append(problems, fmt.Sprintf("'%s'%s is not in the spec, which has: %s", name, in, strings.Join(known, ", ")))
		}
	}
	return problems
}

func typeOf(option *templating.Dict) string { return templating.Str(or(option.Value("type"), "str")) }

func checkValue(name string, option *templating.Dict, value any, in string) (problems []string) {
	kind := typeOf(option)
	value, ok := convert(kind, value)
	if !ok {
		return []string{fmt.Sprintf("argument '%s'%s is of type %s and cannot be converted to %s", name, in, templating.TypeName(value), kind)}
	}
	items := []any{value}
	if kind == "list" {
		items, kind = value.([]any), templating.Str(or(option.Value("elements"), "raw"))
	}
	choices := playbook.List(option.Value("choices"))
	for _, item := range items {
		item, ok := convert(kind, item)
		inner, isDict := item.(*templating.Dict)
		switch options, nested := option.Value("options").(*templating.Dict); {
		case !ok:
			problems = append(problems, fmt.Sprintf("an element of '%s'%s is of type %s and cannot be converted to %s", name, in, templating.TypeName(item), kind))
		case choices != nil && !isChoice(item, choices):
			problems = append(problems, fmt.Sprintf("value of %s must be one of: %s, got: %s%s", name, strings.Join(playbook.Texts(choices), ", "), templating.Str(item), in))
		case nested && isDict:
			problems = slices.Concat(problems, checkOptions(options, inner, " found in "+name), checkRules(option, inner, " found in "+name))
		}
	}
	return problems
}

// isChoice reports whether a value is among the choices. YAML turns a word such as yes into a boolean, which then
// stands for the one choice that means the same.
func isChoice(value any, choices []any) bool {
	text, _ := templating.AsString(value)
	alike := 0
	for _, choice := range choices {
		if templating.Equal(choice, value) {
			return true
		}
		if truth, ok := templating.Bool(choice); ok && templating.Str(truth) == text {
			alike++
		}
	}
	return alike == 1
}

// checkRules applies an option's rules about which of its sub-options go together.
func checkRules(option, given *templating.Dict, in string) (problems []string) {
	count := func(names []string) int {
		return len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, ok := given.Get(name); return !ok }))
	}
	each := func(rule, message string, broken func(present, all int) bool) {
		for _, group := range playbook.List(option.Value(rule)) {
			if names := playbook.Texts(group); broken(count(names), len(names)) {
				problems = append(problems, message+strings.Join(names, ", ")+in)
			}
		}
	}
	each("mutually_exclusive", "only one of these may be given: ", func(present, _ int) bool { return present > 1 })
	each("required_together", "these must be given together: ", func(present, all int) bool { return present > 0 && present < all })
	each("required_one_of", "one of these is required: ", func(present, _ int) bool { return present == 0 })
	for _, v := range playbook.List(option.Value("required_if")) {
		rule := playbook.List(v)
		if len(rule) < 3 || !templating.Equal(converted(option, given, rule[0]), rule[1]) {
			continue
		}
		if names := playbook.Texts(rule[2]); count(names) == 0 || count(names) < len(names) && (len(rule) < 4 || !templating.Truth(rule[3])) {
			problems = append(problems, fmt.Sprintf("%s is %s, which requires %s%s", templating.Str(rule[0]), templating.Str(rule[1]), strings.Join(names, ", "), in))
		}
	}
	needs, _ := option.Value("required_by").(*templating.Dict)
	for key, v := range needs.All() {
		if names := playbook.Texts(v); given.Value(templating.Str(key)) != nil && count(names) < len(names) {
			problems = append(problems, templating.Str(key)+" requires "+strings.Join(names, ", ")+in)
		}
	}
	return problems
}

// converted gives one of an option's sub-options as its type has it, or nil if it has neither a value nor a default.
func converted(option, given *templating.Dict, name any) any {
	options, _ := option.Value("options").(*templating.Dict)
	inner, _ := options.Value(name).(*templating.Dict)
	value := or(given.Value(name), inner.Value("default"))
	if value != nil {
		value, _ = convert(typeOf(inner), value)
	}
	return value
}

// convert reads a value as a type, by the rules for a module's options. If it cannot, it returns the value.
func convert(kind string, v any) (any, bool) {
	text, isText := templating.AsString(v)
	_, isDict := v.(*templating.Dict)
	_, isList := v.([]any)
	switch kind {
	case "raw":
		return v, true
	case "str", "path":
		return templating.Str(v), true
	case "bool":
		if b, ok := templating.Bool(v); ok {
			return b, true
		}
	case "int", "float":
		if b, ok := v.(bool); ok {
			return b, true
		}
		if f, err := strconv.ParseFloat(strings.TrimSpace(templating.Str(v)), 64); err == nil && (kind == "float" || f == math.Trunc(f)) {
			return f, true
		}
	case "list":
		if isText {
			return vars.Strings(strings.Split(text, ",")), true
		}
		if !isDict && v != nil {
			return playbook.List(v), true
		}
	case "dict":
		if parsed, err := templating.ParseJSON([]byte(text)); err == nil && strings.HasPrefix(text, "{") {
			return parsed, true
		}
		if pairs, err := playbook.Pairs(strings.ReplaceAll(text, ",", " "), false); err == nil && strings.Contains(text, "=") {
			return pairs, true
		}
		return v, isDict
	case "json", "jsonarg":
		return v, isText || isDict || isList
	case "bytes", "bits":
		ok, _ := regexp.MatchString(`(?i)^\s*\d*\.?\d+\s*[kmgtpezy]?b?\s*$`, templating.Str(v))
		return v, ok
	}
	return v, false
}
