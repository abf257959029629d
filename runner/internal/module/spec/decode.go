package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/lib/shlex"
)

// Decoder converts arguments to a struct of options, by Ansible's rules.
type Decoder struct {
	// Expand replaces ~ and $VAR in a path. Without it paths stay as written.
	Expand func(string) string
	// Plain turns one of the caller's own values into one that Dict describes. A field that can
	// hold the caller's value gets it untouched.
	Plain func(any) any
	// StrictNulls applies the rule for nulls of Ansible's modules. Its actions, which run on the
	// controller, take any null for not given.
	StrictNulls bool
	// Secrets collects the values of secret options.
	Secrets []string
}

// Decode fills the struct that options points to.
func (d *Decoder) Decode(module string, args Dict, options any) error {
	return d.fill(module, args, reflect.ValueOf(options).Elem())
}

func (d *Decoder) fill(module string, args Dict, target reflect.Value) error {
	fields := fieldsOf(target.Type())
	given := make(map[string]any, len(args))
	var unknown, missing []string
	for _, arg := range args {
		i := slices.IndexFunc(fields, func(f field) bool { return f.Name == arg.Key || slices.Contains(f.Aliases, arg.Key) })
		if i < 0 {
			unknown = append(unknown, arg.Key)
			continue
		}
		// An alias beats the main name, whichever comes first.
		if _, again := given[fields[i].Name]; again && arg.Key == fields[i].Name {
			continue
		}
		if arg.Value == nil && d.nullMeansUnset(&fields[i]) {
			continue
		}
		given[fields[i].Name] = arg.Value
		if fields[i].Secret && arg.Value != nil {
			d.Secrets = append(d.Secrets, Str(d.plain(arg.Value)))
		}
	}
	if slices.ContainsFunc(fields, func(f field) bool { return f.Name == "_others" }) {
		given["_others"] = slices.DeleteFunc(slices.Clone(args), func(e Entry) bool { return !slices.Contains(unknown, e.Key) })
	} else if len(unknown) > 0 {
		return unsupported(module, unknown, fields)
	}
	for i := range fields {
		f := &fields[i]
		value, ok := given[f.Name]
		for _, other := range f.excludes {
			if _, both := given[other]; ok && both {
				return fmt.Errorf("parameters are mutually exclusive: %s|%s", f.Name, other)
			}
		}
		if !ok && f.Required {
			missing = append(missing, f.Name)
		}
		if !ok && f.Default == "" {
			continue
		}
		if !ok {
			value = f.Default
		}
		if value == nil && f.Type != "str" && f.Type != "path" {
			return fmt.Errorf("argument '%s' of %s is null; give it a value, or leave it out with default(omit)", f.Name, module)
		}
		if err := d.set(f, target.FieldByIndex(f.index), value); err != nil {
			return fmt.Errorf("argument '%s' of %s: %w", f.Name, module, err)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing required arguments: %s", strings.Join(missing, ", "))
	}
	return nil
}

func (d *Decoder) nullMeansUnset(f *field) bool {
	if !d.StrictNulls || f.nullable || f.Type == "raw" {
		return true
	}
	return f.Default == "" && !f.Required && len(f.Choices) == 0
}

func unsupported(module string, unknown []string, fields []field) error {
	if slices.Contains(unknown, "_raw_params") {
		return fmt.Errorf("%s takes no free-form text: write each argument as name=value, and quote values that hold spaces", module)
	}
	var known []string
	for _, f := range fields {
		if !f.hidden() {
			known = append(known, f.Name)
		}
	}
	slices.Sort(known)
	return fmt.Errorf("%s has no option %s; it takes %s", module, strings.Join(unknown, ", "), strings.Join(known, ", "))
}

func (d *Decoder) plain(value any) any {
	if d.Plain == nil {
		return value
	}
	return d.Plain(value)
}

func (d *Decoder) set(f *field, target reflect.Value, value any) error {
	if target.Kind() != reflect.String && value != nil && reflect.TypeOf(value).AssignableTo(target.Type()) {
		target.Set(reflect.ValueOf(value))
		return nil
	}
	if target.Type() == dictType {
		dict, err := toDict(d.plain(value))
		target.Set(reflect.ValueOf(dict))
		return err
	}
	switch target.Kind() {
	case reflect.Interface:
		return nil
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return d.set(f, target.Elem(), value)
	case reflect.Slice:
		return d.setList(f, target, value)
	case reflect.Struct:
		if len(fieldsOf(target.Type())) == 0 {
			return errors.New("it must be a dictionary")
		}
		dict, err := toDict(d.plain(value))
		if err != nil {
			return err
		}
		return d.fill(f.Name, dict, target)
	case reflect.String:
		return d.setString(f, target, d.plain(value))
	}
	return setScalar(target, d.plain(value))
}

func (d *Decoder) setList(f *field, target reflect.Value, value any) error {
	items, isList := value.([]any)
	if !isList {
		switch v := d.plain(value).(type) {
		case []any:
			items = v
		case Dict:
			return errors.New("it must be a list, not a dictionary")
		case string:
			for item := range strings.SplitSeq(v, ",") {
				items = append(items, item)
			}
		default:
			items = []any{value}
		}
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.set(f, target.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) setString(f *field, target reflect.Value, value any) error {
	text := ""
	if value != nil {
		text = Str(value)
	}
	if text == "" && f.nonEmpty {
		return errors.New("it is empty; give it a value, or leave it out with default(omit, true)")
	}
	if f.path && d.Expand != nil {
		text = d.Expand(text)
	}
	if len(f.Choices) > 0 && !slices.Contains(f.Choices, text) {
		// YAML has turned a choice such as "yes" into a boolean.
		i := slices.IndexFunc(f.Choices, func(choice string) bool {
			truth, ok := Bool(choice)
			return ok && Str(truth) == text
		})
		if i < 0 {
			return fmt.Errorf("%q is not one of %s", text, strings.Join(f.Choices, ", "))
		}
		text = f.Choices[i]
	}
	target.SetString(text)
	return nil
}

func setScalar(target reflect.Value, value any) error {
	if target.Kind() == reflect.Bool {
		truth, ok := Bool(value)
		if !ok {
			return fmt.Errorf("%s is not a boolean; write true or false", repr(value))
		}
		target.SetBool(truth)
		return nil
	}
	text := strings.TrimSpace(Str(value))
	switch value {
	case true:
		text = "1"
	case false:
		text = "0"
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return fmt.Errorf("%s is not a number", repr(value))
	case target.Kind() == reflect.Float64:
		target.SetFloat(number)
	case number != math.Trunc(number) || math.Abs(number) > 1<<53:
		return fmt.Errorf("%s is not a whole number of a usable size", repr(value))
	default:
		target.SetInt(int64(number))
	}
	return nil
}

// toDict also reads a dictionary from JSON text or from key=value words.
func toDict(value any) (Dict, error) {
	notDict := errors.New("it must be a dictionary, a JSON object or key=value pairs")
	text, isText := value.(string)
	if isText && strings.HasPrefix(text, "{") {
		if !json.Valid([]byte(text)) && !strings.Contains(text, `"`) {
			text = strings.ReplaceAll(text, "'", `"`) // as Python prints one
		}
		value, _ = ParseJSON([]byte(text))
	} else if isText {
		return pairsToDict(text, notDict)
	}
	if dict, ok := value.(Dict); ok {
		return dict, nil
	}
	return nil, notDict
}

func pairsToDict(text string, notDict error) (Dict, error) {
	words, err := shlex.Split(text)
	if err != nil || len(words) == 0 {
		return nil, notDict
	}
	var dict Dict
	for _, word := range words {
		for pair := range strings.SplitSeq(strings.Trim(word, ","), ",") {
			key, value, ok := strings.Cut(pair, "=")
			switch {
			case ok:
				dict = append(dict, Entry{key, value})
			case len(dict) > 0: // a comma that was quoted
				dict[len(dict)-1].Value = Str(dict[len(dict)-1].Value) + "," + pair
			default:
				return nil, notDict
			}
		}
	}
	return dict, nil
}
