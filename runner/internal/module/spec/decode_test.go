package spec

import (
	"fmt"
	"strings"
	"testing"

	"playhead/runner/lib/shlex"
)

type sample struct {
	Path    string   `opt:"path|dest,required"`
	State   string   `opt:"state" default:"no" choices:"no yes full"`
	Count   int      `opt:"count" excludes:"names"`
	Force   bool     `opt:"force" default:"true"`
	Names   []string `opt:"names"`
	Headers Dict     `opt:"headers"`
}

func TestDecode(t *testing.T) {
	for args, want := range map[string]string{
		`{"dest": 1.0, "state": true, "force": "off"}`:      "{1.0 yes 0 false [] []}",
		`{"path": true, "count": "7", "state": null}`:       "{True no 7 true [] []}",
		`{"path": ["a"], "names": "a,b", "headers": "k=v"}`: "{['a'] no 0 true [a b] [{k v}]}",
		`{}`:                                     "missing required arguments: path",
		`{"path": "p", "colour": 1}`:             "sample has no option colour",
		`{"path": "p", "count": 1.5}`:            "1.5 is not a whole number",
		`{"path": "p", "force": "x"}`:            "'x' is not a boolean",
		`{"path": "p", "state": "x"}`:            `"x" is not one of no, yes, full`,
		`{"_raw_params": "x"}`:                   "takes no free-form text",
		`{"path": "p", "count": 1, "names": []}`: "mutually exclusive: count|names",
	} {
		value, err := ParseJSON([]byte(args))
		if err != nil {
			t.Fatal(err)
		}
		var options sample
		err = new(Decoder).Decode("sample", value.(Dict), &options)
		got := fmt.Sprint(options)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", args, got, want)
		}
	}
}

func TestAQuotedWordSplitsBackToItself(t *testing.T) {
	for _, word := range []string{"", "plain", "a b", `it's "x"`, "\\\n$(y)"} {
		if words, err := shlex.Split(shlex.Quote(word)); err != nil || len(words) != 1 || words[0] != word {
			t.Errorf("%q came back as %q, %v", word, words, err)
		}
	}
}

func TestEmptyIsNotUnset(t *testing.T) {
	type options struct {
		Age     string  `opt:"age,nonempty"`
		Owner   *string `opt:"owner"`
		Version string  `opt:"version" default:"HEAD"`
		Shell   string  `opt:"shell,nullable" default:"sh"`
		Force   bool    `opt:"force"`
	}
	decode := func(args Dict) (o options, err error) {
		err = (&Decoder{StrictNulls: true}).Decode("m", args, &o)
		return o, err
	}
	for _, refused := range []Entry{{"age", ""}, {"force", nil}} {
		if _, err := decode(Dict{refused}); err == nil {
			t.Errorf("%v was accepted", refused)
		}
	}
	o, err := decode(Dict{{"age", nil}, {"owner", ""}, {"version", nil}, {"shell", nil}})
	if err != nil || o.Owner == nil || o.Version != "" || o.Shell != "sh" {
		t.Errorf("got %+v, %v", o, err)
	}
}
