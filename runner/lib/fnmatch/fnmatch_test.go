package fnmatch

import (
	"os"
	"slices"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"a*c", "a/b/c", true}, {"*a*b", "aXbXa", false}, {"a?", "aé", true}, {"", "", true}, {"**", "", true},
		{"[!a-c]", "d", true}, {"[!a-c]", "b", false}, {"[^a]", "^", true}, {"[^a]", "b", false}, {"[]]", "]", true},
		{"[!]]", "]", false}, {"[a-]", "-", true}, {"[c-a]", "b", false}, {"a[", "a[", true}, {"[]", "[]", true}, {`a\*`, `a\b`, true},
	} {
		if Match(c.pattern, c.name) != c.want {
			t.Errorf("%q against %q is not %v", c.pattern, c.name, c.want)
		}
	}
}

func TestGlobPassesOverHiddenNames(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"a/x", "a/.y", ".b/x", "c/x"} {
		if err := os.MkdirAll(path, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if got := append(Glob("*/*"), Glob("a/.*")...); !slices.Equal(got, []string{"a/x", "c/x", "a/.y"}) {
		t.Error(got)
	}
}

func FuzzEscape(f *testing.F) {
	f.Add("a[*]?")
	f.Fuzz(func(t *testing.T, text string) {
		Match(text, text)
		if !Match(Escape(text), text) {
			t.Errorf("%q does not match itself", text)
		}
	})
}
