package host

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unicode/utf8"
)

// NotUTF8 is the message for a result that cannot be passed on as it is. It opens with the words that playbooks look for.
func NotUTF8(what string) string {
	return "Refusing to deserialize an invalid UTF8 string value: " + what + " holds bytes that are not UTF-8; " +
		"pass them through base64 or iconv, or set module_strict_utf8_response = false"
}

// nonUTF8Field names a field of the result that JSON would alter, since it holds bytes that are not UTF-8.
// A failure's message is only for reading, and is let through.
func (c *Call) nonUTF8Field() string {
	for _, key := range slices.Sorted(maps.Keys(c.result)) {
		if key != "msg" && hasNonUTF8(reflect.ValueOf(c.result[key])) {
			return key
		}
	}
	return ""
}

func hasNonUTF8(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.String:
		return !utf8.ValidString(v.String())
	case reflect.Interface, reflect.Pointer:
		return hasNonUTF8(v.Elem())
	case reflect.Slice, reflect.Map:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return false
		}
		for key, value := range v.Seq2() {
			if hasNonUTF8(key) || hasNonUTF8(value) {
				return true
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if hasNonUTF8(v.Field(i)) {
				return true
			}
		}
	}
	return false
}

// exactText is a JSON string whose bytes stay as they are. The controller's reader keeps them too.
type exactText []byte

func (t exactText) MarshalJSON() ([]byte, error) {
	quoted := []byte{'"'}
	for _, b := range t {
		if b < ' ' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\u%04x`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return append(quoted, '"'), nil
}

// keepBytes lets a command's output through whole. Masking would spoil it, so a call with secrets keeps none.
func (c *Call) keepBytes() {
	if len(c.secrets) > 0 {
		return
	}
	for key, value := range c.result {
		switch value := value.(type) {
		case string:
			c.Set(key, exactText(value))
		case []string:
			lines := make([]exactText, len(value))
			for i, line := range value {
				lines[i] = exactText(line)
			}
			c.Set(key, lines)
		}
	}
}
