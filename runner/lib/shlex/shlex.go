// Package shlex splits and quotes the words of a POSIX shell, as Python's module of that name does.
package shlex

import (
	"errors"
	"fmt"
	"strings"
)

// Word is one word of a line.
type Word struct {
	Text   string
	Offset int  // where in the line it starts
	Cut    bool // a comment starts inside it, and goes on without a space
}

// Split divides a command line into words as a POSIX shell would, and expands nothing.
func Split(line string) (texts []string, err error) {
	words, err := split(line, false)
	for _, word := range words {
		texts = append(texts, word.Text)
	}
	return texts, err
}

// SplitBeforeComment is Split for a line in which # starts a comment, even inside a word.
func SplitBeforeComment(line string) ([]Word, error) { return split(line, true) }

func split(line string, hasComments bool) (words []Word, err error) {
	var text []byte
	var quote byte
	start := 0 // of the word that is being read
	endWord := func(end int, cut bool) {
		if start < end {
			words = append(words, Word{string(text), start, cut})
		}
		text, start = text[:0], end+1
	}
	for i := 0; i < len(line); i++ {
		switch b := line[i]; {
		case quote != 0 && b == quote:
			quote = 0
		case b == '\\' && quote != '\'':
			i++
			if i == len(line) {
				return nil, errors.New("the line ends in a backslash")
			}
			if quote == '"' && line[i] != '"' && line[i] != '\\' {
				text = append(text, b)
			}
			text = append(text, line[i])
		case quote != 0:
			text = append(text, b)
		case b == '\'' || b == '"':
			quote = b
		case b == '#' && hasComments:
			endWord(i, i+1 < len(line) && line[i+1] != ' ')
			return words, nil
		case b == ' ' || b == '\t' || b == '\n' || b == '\r':
			endWord(i, false)
		default:
			text = append(text, b)
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("a %c quote is never closed", quote)
	}
	endWord(len(line), false)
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
