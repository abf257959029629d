// Package shlex splits and quotes the words of a POSIX shell, as Python's module of that name does.
package shlex

import (
	"errors"
	"fmt"
	"strings"
)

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
			i++
			if i == len(line) {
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

// Join makes a command line of words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
