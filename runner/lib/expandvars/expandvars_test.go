package expandvars

import "testing"

func TestWhatIsNotSetStaysAsWritten(t *testing.T) {
	lookupEnv := func(name string) (string, bool) { return "x", name == "A" }
	for text, want := range map[string]string{"$A/${A}b": "x/xb", "${B}c/$B/$Ab": "${B}c/$B/$Ab", "$$A ${} ${A $": "$x ${} ${A $"} {
		if got := Expand(text, lookupEnv); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
