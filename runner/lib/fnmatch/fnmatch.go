// Package fnmatch matches names against shell patterns, as Python's fnmatch and glob do.
package fnmatch

import (
	"os"
	"slices"
	"strings"
)

// Match reports whether name fits pattern. A star also matches slashes, [!x] negates, a backslash is an ordinary
// character, and so is a [ that nothing closes.
func Match(pattern, name string) bool {
	p, n := []rune(pattern), []rune(name)
	var afterStar, starred []rune // where to try again, with the last star taking one more character
	hasStar := false
	for len(n) > 0 {
		if len(p) > 0 && p[0] == '*' {
			p = p[1:]
			afterStar = p
			starred = n
			hasStar = true
			continue
		}
		switch size, fits := matchOne(p, n[0]); {
		case fits:
			p, n = p[size:], n[1:]
		case hasStar:
			starred = starred[1:]
			p, n = afterStar, starred
		default:
			return false
		}
	}
	return strings.Trim(string(p), "*") == ""
}

// matchOne tries c against the first element of a pattern, and returns that element's length.
func matchOne(p []rune, c rune) (size int, fits bool) {
	if len(p) == 0 {
		return 0, false
	}
	if p[0] == '[' {
		negated := len(p) > 1 && p[1] == '!'
		first := 1
		if negated {
			first++
		}
		// The first member may be a bracket.
		if others := slices.Index(p[min(first+1, len(p)):], ']'); others >= 0 {
			end := first + 1 + others
			return end + 1, inSet(p[first:end], c) != negated
		}
	}
	return 1, p[0] == '?' || p[0] == c
}

func inSet(set []rune, c rune) bool {
	for len(set) > 0 {
		low := set[0]
		high := set[0]
		size := 1
		if len(set) >= 3 && set[1] == '-' {
			high, size = set[2], 3
		}
		if low <= c && c <= high {
			return true
		}
		set = set[size:]
	}
	return false
}

// IsPattern reports whether text has a wildcard.
func IsPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

// Escape makes a pattern that matches only text.
func Escape(text string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(text)
}

// Glob lists the paths that fit pattern, in name order. A wildcard matches neither a slash nor a leading dot.
func Glob(pattern string) []string { return glob("", pattern) }

// glob looks in directory, which is empty or ends in a slash.
func glob(directory, pattern string) (paths []string) {
	part, rest, deeper := strings.Cut(pattern, "/")
	names := []string{part}
	if IsPattern(part) {
		names = nil
		entries, _ := os.ReadDir(directory + ".") // what cannot be listed holds no match
		for _, entry := range entries {
			if name := entry.Name(); (name[0] != '.' || part[0] == '.') && Match(part, name) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if deeper {
			paths = append(paths, glob(directory+name+"/", rest)...)
		} else if _, err := os.Lstat(directory + name); err == nil {
			paths = append(paths, directory+name)
		}
	}
	return paths
}
