package python

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"playhead/runner/lib/pycodecs"
	"playhead/templating/internal/value"
)

// KeepBytes is the handler of errors that leaves in a text the bytes which are not UTF-8.
const KeepBytes = "surrogateescape"

func codec(name string) encoding.Encoding {
	found := pycodecs.Lookup(name)
	if found == nil {
		value.FailLimit("the encoding '%s' is not supported: use one such as utf-8, utf-16, latin-1 or cp1252", name)
	}
	return found
}

// Encode returns the bytes of text in an encoding. onError is Python's argument errors.
func Encode(text, name, onError string) string {
	encoder := codec(name).NewEncoder()
	if data, err := encoder.String(text); err == nil {
		return data
	}
	var encodable strings.Builder
	for _, r := range text {
		_, err := encoder.String(string(r))
		switch {
		case err == nil:
			encodable.WriteRune(r)
		case onError == "ignore":
		case onError == "replace":
			encodable.WriteByte('?')
		case onError == "xmlcharrefreplace":
			fmt.Fprintf(&encodable, "&#%d;", r)
		case onError == "backslashreplace":
			encodable.WriteString(value.EscapeRune(r))
		default:
			value.Fail("the text has a character that %s lacks; errors='ignore' or errors='replace' allows that", name)
		}
		value.CheckText(encodable.Len())
	}
	return value.Must(encoder.String(encodable.String()))
}

// Decode is the reverse of Encode.
func Decode(data, name, onError string) string {
	c := codec(name)
	text, err := c.NewDecoder().String(data)
	if err != nil { // the data ends within a character
		text += string(utf8.RuneError)
	}
	if c == encoding.Nop && (onError == KeepBytes || utf8.ValidString(text)) || !strings.ContainsRune(text, utf8.RuneError) {
		return text
	}
	if again, err := c.NewEncoder().String(text); c != encoding.Nop && err == nil && again == data {
		return text // the replacement character was in the data
	}
	// A decoder gives U+FFFD for what it cannot read. Which byte that was is known in UTF-8, and if each byte is a character.
	oneByteEach := utf8.RuneCountInString(text) == len(data)
	var out strings.Builder
	count := 0
	for offset, r := range text {
		if c != encoding.Nop {
			offset = count
		}
		count++
		known := c == encoding.Nop || oneByteEach
		switch {
		case r != utf8.RuneError || c == encoding.Nop && strings.HasPrefix(data[offset:], "\uFFFD"):
			out.WriteRune(r)
		case onError == "ignore":
		case onError == "replace":
			out.WriteRune(utf8.RuneError)
		case !known && onError != "strict":
			value.FailLimit("bytes that are not valid %s cannot be kept or escaped: that is not supported", name)
		case onError == "backslashreplace":
			out.WriteString(value.EscapeRune(rune(data[offset])))
		case onError == KeepBytes && data[offset] >= utf8.RuneSelf:
			out.WriteByte(data[offset])
		default:
			value.Fail("the bytes are not valid %s; errors='ignore' or errors='replace' allows that", name)
		}
	}
	if onError == KeepBytes && oneByteEach && utf8.RuneCountInString(out.String()) != len(data) { // they would join into other characters
		value.FailLimit("bytes that are not valid %s cannot be kept or escaped: that is not supported; try utf-8", name)
	}
	return out.String()
}
