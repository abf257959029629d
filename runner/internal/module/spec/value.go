package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf16"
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

const maxDepth = 500

// ParseJSON reads one JSON value, keeping the order of keys and the spelling of numbers.
func ParseJSON(data []byte) (any, error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	value, err := parseValue(d, 0)
	if err != nil {
		return nil, err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return value, nil
}

func parseValue(d *json.Decoder, depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("JSON is nested more than %d deep", maxDepth)
	}
	token, err := d.Token()
	if _, nested := token.(json.Delim); err != nil || !nested {
		return token, err
	}
	isDict := token == json.Delim('{')
	list, dict := []any{}, Dict{}
	for d.More() {
		var key json.Token
		if isDict {
			if key, err = d.Token(); err != nil {
				return nil, err
			}
		}
		value, err := parseValue(d, depth+1)
		if err != nil {
			return nil, err
		}
		if name, ok := key.(string); ok {
			dict = append(dict, Entry{name, value})
		} else {
			list = append(list, value)
		}
	}
	if _, err = d.Token(); isDict {
		return dict, err
	}
	return list, err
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

// Split divides a command line into words as a POSIX shell would, and expands nothing.
func Split(line string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(line); i++ {
		b := line[i]
		switch {
		case quote != 0 && b == quote:
			quote = 0
		case b == '\\' && quote != '\'':
			if i++; i == len(line) {
				return nil, errors.New("the line ends in a backslash")
			}
			if quote == '"' && line[i] != '"' && line[i] != '\\' {
				word = append(word, b)
			}
			word, inWord = append(word, line[i]), true
		case quote != 0:
			word = append(word, b)
		case b == '\'' || b == '"':
			quote, inWord = b, true
		case b == ' ' || b == '\t' || b == '\n' || b == '\r':
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
		default:
			word, inWord = append(word, b), true
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c quote is never closed", quote)
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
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
	var encoded, ascii strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what is left are the scalars of JSON
	for _, unit := range utf16.Encode([]rune(strings.TrimSpace(encoded.String()))) {
		if unit < 0x80 {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String()
}

// Join quotes words into a line for a shell.
func Join(words []string) string {
	line := make([]string, len(words))
	for i, word := range words {
		line[i] = Quote(word)
	}
	return strings.Join(line, " ")
}
