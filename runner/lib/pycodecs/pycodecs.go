// Package pycodecs finds a text encoding by the name that Python has for it.
package pycodecs

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

var (
	punctuation = strings.NewReplacer("-", "", "_", "", " ", "")
	ianaNames   = strings.NewReplacer("latin-", "latin", "cp125", "windows-125", "iso8859", "iso-8859", "shift-jis", "shift_jis")
)

// Lookup returns nil for an encoding that it does not have, and encoding.Nop for UTF-8.
func Lookup(name string) encoding.Encoding {
	name = strings.ToLower(name)
	switch punctuation.Replace(name) {
	case "utf8":
		return encoding.Nop
	case "utf8sig":
		return unicode.UTF8BOM
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case "latin1", "iso88591":
		return charmap.ISO8859_1
	case "cp1252", "windows1252":
		return charmap.Windows1252
	case "ascii", "usascii":
		name = "us-ascii"
	}
	found, _ := ianaindex.IANA.Encoding(ianaNames.Replace(strings.ReplaceAll(name, "_", "-"))) // it is nil on an error
	if table, ok := found.(*charmap.Charmap); ok && strings.HasPrefix(table.String(), "ISO 8859") {
		return withControls{table}
	}
	return found
}

// withControls is an ISO 8859 encoding with the control characters 0x80 to 0x9F, which package charmap leaves out.
// It goes by way of Latin-1, in which every byte is the character of that number.
type withControls struct{ table *charmap.Charmap }

const lastControl = 0x9f

func (w withControls) NewDecoder() *encoding.Decoder {
	fromByte := runes.Map(func(r rune) rune {
		if r <= lastControl {
			return r
		}
		return w.table.DecodeByte(byte(r))
	})
	return &encoding.Decoder{Transformer: transform.Chain(charmap.ISO8859_1.NewDecoder(), fromByte)}
}

func (w withControls) NewEncoder() *encoding.Encoder {
	toByte := runes.Map(func(r rune) rune {
		if r <= lastControl {
			return r
		}
		if b, ok := w.table.EncodeRune(r); ok {
			return rune(b)
		}
		return utf8.RuneError // which Latin-1 refuses
	})
	return &encoding.Encoder{Transformer: transform.Chain(toByte, charmap.ISO8859_1.NewEncoder())}
}
