package filter

import (
	"regexp"
	"strings"
	"sync"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func versionTests() table {
	return withAliases(table{"version": def("version operator? strict? version_type?", compareVersions)}, "version version_compare")
}

// A versionScheme turns the groups that its pattern matched into a key that Python's order sorts.
type versionScheme struct {
	pattern *regexp.Regexp
	key     func(groups []string) []any
}

var versionSchemes = sync.OnceValue(func() map[string]versionScheme {
	const number = `(0|[1-9]\d*)`
	semantic := versionScheme{
		regexp.MustCompile(`^` + number + `\.` + number + `\.` + number + `(?:-([\dA-Za-z.-]+))?(?:\+[\dA-Za-z.-]+)?$`), semanticKey,
	}
	return map[string]versionScheme{
		"strict": {regexp.MustCompile(`^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$`), strictKey},
		"semver": semantic, "semantic": semantic,
		"pep440": {regexp.MustCompile(`(?i)^\s*v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
			`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?\s*$`), pep440Key},
	}
})

var versionOperators = map[string]string{
	"==": "==", "=": "==", "eq": "==",
	"!=": "!=", "<>": "!=", "ne": "!=",
	"<": "<", "lt": "<", "<=": "<=", "le": "<=",
	">": ">", "gt": ">", ">=": ">=", "ge": ">=",
}

func compareVersions(c *call) any {
	written := c.Text("operator", "eq")
	operator, ok := versionOperators[written]
	if !ok {
		c.Fail("'%s' is not an operator: use ==, !=, <, <=, >, >= or eq, ne, lt, le, gt, ge", written)
	}
	kind := "loose"
	if c.Arg("strict") != nil && c.Arg("version_type") != nil {
		c.Fail("it takes strict or version_type, not both")
	} else if c.Bool("strict", false) {
		kind = "strict"
	} else if c.Bool("version_type", false) {
		kind = c.OneOf("version_type", "loose", "strict", "semver", "semantic", "pep440")
	}
	// Ansible orders the two even to see if they are equal, and fails if a number meets a word.
	order := value.Compare(versionKey(c, c.Self, kind), versionKey(c, c.Arg("version"), kind))
	return python.EvalComparison(operator, order, 0)
}

func versionKey(c *call, version any, kind string) []any {
	if !value.Truth(version) {
		c.Fail("a version cannot be empty")
	}
	if kind == "loose" {
		return looseKey(value.Str(version))
	}
	scheme := versionSchemes()[kind]
	groups := scheme.pattern.FindStringSubmatch(value.Str(version))
	if groups == nil {
		c.Fail("%s is not a %s version", value.Repr(version), kind)
	}
	return scheme.key(groups[1:])
}

// looseKey cuts a version into numbers, words and what lies between them, without the dots.
func looseKey(version string) (key []any) {
	for version != "" {
		size := 1
		for size < len(version) && characterClass(version[size]) == characterClass(version[0]) {
			size++
		}
		if characterClass(version[0]) == '0' {
			key = append(key, trailingNumber(version[:size]))
		} else if version[0] != '.' {
			key = append(key, version[:size])
		}
		version = version[size:]
	}
	return key
}

// characterClass gives '0' for every digit, 'a' for every small letter, '.' for a dot and 0 for the rest.
func characterClass(b byte) byte {
	switch {
	case b >= '0' && b <= '9':
		return '0'
	case b >= 'a' && b <= 'z':
		return 'a'
	case b == '.':
		return '.'
	}
	return 0
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// trailingNumber reads the digits that end a text; none mean zero.
func trailingNumber(text string) any {
	n, _ := value.ParseDigits("0"+text[len(strings.TrimRight(text, "0123456789")):], 10)
	return n
}

func strictKey(g []string) []any {
	return []any{trailingNumber(g[0]), trailingNumber(g[1]), trailingNumber(g[2]), g[3] == "", g[3], trailingNumber(g[4])}
}

// labelsKey orders labels, with the numeric ones before or after all others.
func labelsKey(labels []string, numbersLast bool) []any {
	return value.Map(labels, func(label string) any {
		if isDigits(label) {
			return []any{numbersLast, trailingNumber(label)}
		}
		return []any{!numbersLast, label}
	})
}

func semanticKey(g []string) []any {
	return []any{trailingNumber(g[0]), trailingNumber(g[1]), trailingNumber(g[2]), g[3] == "", labelsKey(strings.Split(g[3], "."), false)}
}

var preReleaseStages = map[string]int{"a": 1, "alpha": 1, "b": 2, "beta": 2, "c": 3, "rc": 3, "pre": 3, "preview": 3}

func pep440Key(g []string) []any {
	release := looseKey(g[1])
	pre := strings.ToLower(g[2])
	post := g[4]
	dev := g[5]
	for len(release) > 0 && release[len(release)-1] == 0 {
		release = release[:len(release)-1]
	}
	stage := 4
	if pre != "" {
		stage = preReleaseStages[pre]
	} else if post == "" && dev != "" {
		stage = 0
	}
	local := strings.FieldsFunc(strings.ToLower(g[6]), func(r rune) bool { return !isASCIIAlnum(r) })
	return []any{
		trailingNumber(g[0]), release, stage, trailingNumber(g[3]),
		post != "", trailingNumber(post), dev == "", trailingNumber(dev), labelsKey(local, true),
	}
}
