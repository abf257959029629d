package pyregexp_test

import (
	"strings"
	"testing"

	"playhead/runner/lib/pyregexp"
)

// substitutions hold a pattern, a text, and what Python's re.sub gives with the replacement <\g<0>>.
var substitutions = [][3]string{
	{`x*(?<=(ab|c{2})(?=d+))d`, "abd ccd cd", "ab<d> cc<d> cd"},
	{`(?m)^`, "a\n\nb\n", "<>a\n<>\n<>b\n<>"},
	{`$`, "a\n", "a<>\n<>"},
	{`\Z`, "a\n", "a\n<>"},
	{`x*`, "axb", "<>a<x><>b<>"},
	{`\b`, "a é", "<>a<> <>é<>"},
	{`\b`, "e\u0301 x²", "<>e<>\u0301 <>x²<>"},
	{`\B`, "x² ", "x<>² <>"},
	{`(?a)\b`, "aéb", "<>a<>é<>b<>"},
	{`(?<=\ba)b`, "ab cab", "a<b> cab"},
	{`a{,2}`, "aaa", "<aa><a><>"},
	{`a{`, "a{", "<a{>"},
	{`a{1,2`, "a{1,2", "<a{1,2>"},
	{`[]a]`, "a]", "<a><]>"},
	{`[^]a]`, "a]b", "a]<b>"},
	{`[a-z-[x]`, "a-[", "<a><-><[>"},
	{`[\w-]+`, "a-b c", "<a-b> <c>"},
	{`[[:alpha:]]`, "a:]", "a<:]>"},
	{`\_\-\/`, "_-/", "<_-/>"},
	{`a++a`, "aa", "aa"},
	{`(?>a*)b`, "aab", "<aab>"},
	{`(?P<n>a)(b)(?P=n)\2`, "abab", "<abab>"},
	{`(a)?(?(1)b|c)`, "abc", "<ab><c>"},
	{`(?i)é`, "É", "<É>"},
	{`(?a)\w+`, "aéb", "<a>é<b>"},
	{`\d`, "1٣", "<1><٣>"},
	{`\s`, "a\u00a0", "a<\u00a0>"},
	{`(?s).`, "\n", "<\n>"},
	{`.`, "\r\n", "<\r>\n"},
	{`(?x) a \# b # c`, "a#b", "<a#b>"},
	{`(?x)[ #]`, " #", "< ><#>"},
	{`a(?#c)b`, "ab", "<ab>"},
	{`\101\x42\u0043\U0001F600`, "ABC😀", "<ABC😀>"},
	{`(?<!a)b`, "abb", "ab<b>"},
	{`(?i:a)b`, "Ab AB", "<Ab> AB"},
	{`\A\w`, "ab", "<a>b"},
	{`[\b]`, "\b", "<\b>"},
	{`#.*$`, "a # b", "a <# b>"},
}

func TestPatternsMatchAsInPython(t *testing.T) {
	for _, c := range substitutions {
		re, err := pyregexp.Compile(c[0], 0)
		if err != nil {
			t.Error(err)
		} else if got, _, err := re.Sub(`<\g<0>>`, c[1], 0); got != c[2] {
			t.Errorf("%s on %q: got %q (%v), want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestWhatPythonRefusesIsRefused(t *testing.T) {
	for _, pattern := range []string{`(`, `)`, `[a`, `*a`, `a**`, `\`, `\q`, `\p{L}`, `(?<n>a)`, `(?P=n)`, `\1`, `[z-a]`, `(?<=a+)b`, `(?<!a|bc)d`, strings.Repeat("(", 10000)} {
		if _, err := pyregexp.Compile(pattern, 0); err == nil {
			t.Errorf("%.20s was accepted", pattern)
		}
	}
}

func TestBytesThatAreNotUTF8SurviveAnEdit(t *testing.T) {
	re, _ := pyregexp.Compile("b", 0)
	if got, _, _ := re.Sub("c", "\xe9é b\xff", 0); got != "\xe9é c\xff" {
		t.Errorf("%q", got)
	}
}

// FuzzPattern checks that replacing each match by itself changes nothing.
func FuzzPattern(f *testing.F) {
	for _, c := range substitutions {
		f.Add(c[0], c[1])
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if re, err := pyregexp.Compile(pattern, 0); err == nil {
			if got, _, err := re.Sub(`\g<0>`, text, 0); err == nil && got != text {
				t.Errorf("%q on %q gave %q", pattern, text, got)
			}
		}
	})
}
