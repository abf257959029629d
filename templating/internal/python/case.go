package python

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Python follows all of Unicode's rules for case, in which ß becomes SS. Package strings does not, but is far quicker.

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Upper is Python's str.upper.
func Upper(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

// Lower is Python's str.lower.
func Lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

func caseFold(s string) string { return cases.Fold().String(s) }

// Capitalize is Python's str.capitalize.
func Capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	first := s[:size]
	// The whole is lowered at once, because a sigma has another form at the end of a word.
	rest := strings.TrimPrefix(Lower(s), Lower(first))
	if isASCII(first) {
		return strings.ToUpper(first) + rest
	}
	return cases.Title(language.Und).String(first) + rest
}

func isSmall(r rune) bool {
	return unicode.IsLower(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Other_Lowercase, r)
}
func isCapital(r rune) bool {
	return unicode.IsUpper(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Other_Uppercase, r)
}
func hasCase(r rune) bool { return isSmall(r) || isCapital(r) || unicode.IsTitle(r) }

// MapWords changes each run of the characters that belong in a word.
func MapWords(s string, inWord func(rune) bool, change func(string) string) string {
	var out strings.Builder
	for s != "" {
		word := strings.TrimLeftFunc(s, func(r rune) bool { return !inWord(r) })
		after := strings.TrimLeftFunc(word, inWord)
		out.WriteString(strings.TrimSuffix(s, word))
		out.WriteString(change(strings.TrimSuffix(word, after)))
		s = after
	}
	return out.String()
}

func title(s string) string { return MapWords(s, hasCase, Capitalize) }

func swapCase(s string) string {
	var out strings.Builder
	for s != "" {
		afterUpper := strings.TrimLeftFunc(s, unicode.IsUpper)
		next := strings.TrimLeftFunc(afterUpper, func(r rune) bool { return !unicode.IsUpper(r) })
		out.WriteString(Lower(strings.TrimSuffix(s, afterUpper)))
		out.WriteString(MapWords(strings.TrimSuffix(afterUpper, next), unicode.IsLower, Upper))
		s = next
	}
	return out.String()
}
