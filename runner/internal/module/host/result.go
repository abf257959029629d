package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode/utf8"

	"playhead/runner/internal/module/spec"
)

// Fields is a result, or a dictionary inside one. Its values are whatever encodes as JSON.
type Fields map[string]any

// Float is a number that reaches the playbook as a float even when it is whole.
type Float float64

// MarshalJSON always writes a decimal point.
func (f Float) MarshalJSON() ([]byte, error) {
	text := strconv.AppendFloat(nil, float64(f), 'f', -1, 64)
	if !bytes.ContainsRune(text, '.') {
		text = append(text, ".0"...)
	}
	return text, nil
}

// List returns items in a form that encodes as [] rather than null when there are none.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// OrNull returns null in place of a zero value.
func OrNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// OrZero returns an option's value, or the zero value if it was not given.
func OrZero[T any](option *T) T { return *cmp.Or(option, new(T)) }

// Set adds a field to the result. As in Ansible, "stdout" and "stderr" gain their _lines, and
// a "path" or "dest" that exists gains its owner, mode, size and state.
func (c *Call) Set(key string, value any) { c.result[key] = value }

// SetUnlessEmpty is Set for a field that is left out when it has no text.
func (c *Call) SetUnlessEmpty(key, text string) {
	if text != "" {
		c.Set(key, text)
	}
}

// SetAll adds several fields to the result.
func (c *Call) SetAll(fields Fields) { maps.Copy(c.result, fields) }

// Unset takes fields out of the result.
func (c *Call) Unset(keys ...string) {
	for _, key := range keys {
		delete(c.result, key)
	}
}

// Warn adds a warning to the result.
func (c *Call) Warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// Skip marks the task as skipped. It returns nil, for use in a return statement.
func (c *Call) Skip(why string) error {
	c.SetAll(Fields{"skipped": true, "msg": why})
	return nil
}

// Hide masks a secret that no option declares, such as a password inside a URL.
func (c *Call) Hide(secret string) { c.secrets = append(c.secrets, secret) }

func (c *Call) finish(err error) json.RawMessage {
	if _, stated := c.result["changed"]; !stated {
		c.Set("changed", c.Changed && err == nil)
	}
	if err != nil {
		c.SetAll(Fields{"failed": true, "msg": sentence(SystemWords(err.Error()))})
	}
	for _, stream := range []string{"stdout", "stderr"} {
		if text, ok := c.result[stream].(string); ok && c.result[stream+"_lines"] == nil {
			c.Set(stream+"_lines", Lines(text))
		}
	}
	path, ok := c.result["path"].(string)
	if !ok {
		path, _ = c.result["dest"].(string)
	}
	if !c.Terse {
		c.describe(path)
	}
	if c.AnyBytes && c.nonUTF8Field() != "" {
		c.keepBytes()
	}
	if key := c.nonUTF8Field(); key != "" {
		c.result = Fields{"changed": c.result["changed"], "failed": true, "msg": NotUTF8(key)}
	}
	if len(c.warnings) > 0 {
		c.Set("warnings", c.warnings)
	}
	c.addDiffs()
	encoded, err := encode(c.result)
	if err == nil && len(c.secrets) > 0 {
		encoded, err = maskSecrets(encoded, c.secrets)
	}
	if err != nil {
		return Fail(fmt.Errorf("encoding the result: %w", err))
	}
	return encoded
}

func (c *Call) addDiffs() {
	key := "diff"
	if c.DiffAside {
		key = AsideDiffKey
	}
	switch {
	case c.DiffAside && c.result["changed"] != true:
	case len(c.diffs) > 1 || c.DiffIsList && len(c.diffs) == 1:
		c.Set(key, c.diffs)
	case len(c.diffs) == 1:
		c.Set(key, c.diffs[0])
	}
}

// sentence capitalises the openings that playbooks look for in a failure's message, as Ansible spells them.
func sentence(msg string) string {
	for _, opening := range []string{
		"could not find the requested", "destination ", "failed to update", "failed to install", "error loading unit", "file not found", "file is not readable", "invalid repository",
		"local modifications", "no package matching", "path /", "request failed", "source ", "status code", "unable to ",
	} {
		if strings.HasPrefix(msg, opening) {
			return strings.ToUpper(msg[:1]) + msg[1:]
		}
	}
	return msg
}

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

func maskSecrets(encoded []byte, secrets []string) ([]byte, error) {
	value, err := spec.ParseJSON(encoded)
	if err != nil {
		return nil, err
	}
	return encode(mask(value, secrets))
}

func mask(value any, secrets []string) any {
	switch v := value.(type) {
	case string:
		for _, secret := range secrets {
			if secret == "" {
				continue
			}
			if v == secret {
				return "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
			}
			v = strings.ReplaceAll(v, secret, "********")
		}
		return v
	case []any:
		for i := range v {
			v[i] = mask(v[i], secrets)
		}
	case spec.Dict:
		for i := range v {
			v[i].Value = mask(v[i].Value, secrets)
		}
	}
	return value
}

// Lines splits text where Python's splitlines does, and drops the line ends.
func Lines(text string) []string {
	lines := []string{}
	for text != "" {
		end := strings.IndexFunc(text, func(r rune) bool {
			return r >= '\n' && r <= '\r' || r >= 0x1c && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
		})
		if end < 0 {
			return append(lines, text)
		}
		_, width := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			width = 2
		}
		lines, text = append(lines, text[:end]), text[end+width:]
	}
	return lines
}

// Rows gives the words of each line that has at least so many.
func Rows(text string, atLeast int) (rows [][]string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) >= atLeast {
			rows = append(rows, words)
		}
	}
	return rows
}
