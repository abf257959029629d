package shlex

import (
	"slices"
	"testing"
)

func TestSplit(t *testing.T) {
	got, err := Split(`a\ b 'c "d"'e "f\"\g" ''`)
	if want := []string{"a b", `c "d"e`, `f"\g`, ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("%q, %v", got, err)
	}
	for _, line := range []string{`a\`, `'a`, `"a`} {
		if _, err := Split(line); err == nil {
			t.Errorf("%s was split", line)
		}
	}
}

func FuzzJoinThenSplit(f *testing.F) {
	f.Add("it's", "$a\n\\")
	f.Fuzz(func(t *testing.T, a, b string) {
		if got, err := Split(Join(a, b)); err != nil || !slices.Equal(got, []string{a, b}) {
			t.Errorf("%q, %v", got, err)
		}
	})
}
