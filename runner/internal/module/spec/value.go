package spec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf16"

	"playhead/runner/lib/orderedjson"
)

// Dict is a dictionary in the order that it was written. Like any argument, each value is nil,
// a bool, a json.Number, a string, a []any or a Dict.
type Dict []Entry

// Entry is one key of a Dict.
type Entry struct {
	Key   string
	Value any
}

var dictType = reflect.TypeFor[Dict]()

// Get returns the value of key, or nil.
func (d Dict) Get(key string) any {
	for _, e := range d {
		if e.Key == key {
			return e.Value
		}
	}
	return nil
}

// MarshalJSON keeps the order of the keys.
func (d Dict) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, e := range d {
		key, _ := json.Marshal(e.Key)
		value, err := json.Marshal(e.Value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, key...), ':'), value...)
	}
	return append(out, '}'), nil
}

// ParseJSON reads one JSON value, keeping the order of keys and the spelling of numbers.
func ParseJSON(data []byte) (any, error) { return orderedjson.Parse(string(data), maker{}) }

type maker struct{}

func (maker) Text(text string, _ orderedjson.Place) any { return text }
func (maker) Object(orderedjson.Place) Dict             { return Dict{} }

// Number gives NaN and Infinity as text, since a result that held them could not be written as JSON.
func (maker) Number(written string) any {
	if strings.ContainsAny(written, "NI") {
		return written
	}
	return json.Number(written)
}

func (maker) Member(d Dict, key string, v any, _ orderedjson.Place) Dict {
	return append(d, Entry{key, v})
}

// Str writes a value as Python's str does, which is how Ansible makes text of an argument.
func Str(value any) string {
	switch v := value.(type) {
	case nil:
		return "None"
	case string:
		return v
	case bool:
		if v {
			return "True"
		}
		return "False"
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = repr(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case Dict:
		items := make([]string, len(v))
		for i, e := range v {
			items[i] = repr(e.Key) + ": " + repr(e.Value)
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func repr(value any) string {
	text, ok := value.(string)
	if !ok {
		return Str(value)
	}
	quoted := strconv.Quote(text)
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		return quoted
	}
	inner := strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(quoted[1 : len(quoted)-1])
	return "'" + inner + "'"
}

// Bool reads the words and numbers that Ansible takes for true and false.
func Bool(value any) (truth, ok bool) {
	switch strings.ToLower(strings.TrimSpace(Str(value))) {
	case "true", "yes", "on", "y", "t", "1", "1.0":
		return true, true
	case "false", "no", "off", "n", "f", "0", "0.0":
		return false, true
	}
	return false, false
}

// Dumps writes a value as Python's json.dumps does by default: spaced, and in ASCII.
func Dumps(value any) string {
	var items []string
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			items = append(items, Dumps(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case Dict:
		for _, e := range v {
			items = append(items, Dumps(e.Key)+": "+Dumps(e.Value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what is left are the scalars of JSON
	return EscapeNonASCII(strings.TrimSpace(encoded.String()))
}

// EscapeNonASCII gives JSON the escapes that Python writes by default.
func EscapeNonASCII(text string) string {
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= '~' {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String()
}
