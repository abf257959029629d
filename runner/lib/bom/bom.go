// Package bom removes the byte order mark that some editors put at the start of a UTF-8 file.
package bom

const mark = "\ufeff"

// Trim returns text without a leading byte order mark.
func Trim[T string | []byte](text T) T {
	if len(text) >= len(mark) && string(text[:len(mark)]) == mark {
		return text[len(mark):]
	}
	return text
}
