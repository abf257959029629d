package python

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"playhead/templating/internal/value"
)

// codec returns nil for the encodings in which text is already held.
func codec(name string) encoding.Encoding {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "utf8", "ascii", "usascii":
		return nil
	case "utf8sig":
		return unicode.UTF8BOM
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "latin1", "iso88591":
		return charmap.ISO8859_1
	case "cp1252", "windows1252":
		return charmap.Windows1252
	}
	panic(value.Errorf("the encoding '%s' is not supported: use utf-8, utf-16, utf-16-le, utf-16-be, latin-1 or cp1252", name))
}

// Encode returns the bytes of text in an encoding. Bytes are held as a string.
func Encode(text, name string) string {
	if c := codec(name); c != nil {
		return value.Must(c.NewEncoder().String(text))
	}
	return text
}

// Decode is the reverse of Encode.
func Decode(data, name string) string {
	if c := codec(name); c != nil {
		return value.Must(c.NewDecoder().String(data))
	}
	return data
}
