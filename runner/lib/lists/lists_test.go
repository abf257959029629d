package lists

import (
	"reflect"
	"strings"
	"testing"
)

func TestEachKeepsTheOrderAndItsArgument(t *testing.T) {
	words := strings.Fields("web db web lb cache")
	isShort := func(word string) bool { return len(word) == 2 }
	first, found := Find(words, isShort)
	_, foundInNone := Find(nil, isShort)
	for name, c := range map[string]struct{ got, want any }{
		"Map":            {Map(words[:2], strings.ToUpper), []string{"WEB", "DB"}},
		"Map of nil":     {Map(nil, strings.ToUpper), []string(nil)},
		"Filter":         {Filter(words, isShort), []string{"db", "lb"}},
		"Filter to none": {Filter(words[:1], isShort), []string(nil)},
		"Find":           {[]any{first, found, foundInNone}, []any{"db", true, false}},
		"Unique":         {Unique(words), []string{"web", "db", "lb", "cache"}},
		"GroupBy":        {GroupBy(words, isShort), []Group[bool, string]{{false, []string{"web", "web", "cache"}}, {true, []string{"db", "lb"}}}},
		"the argument":   {strings.Join(words, " "), "web db web lb cache"},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, c.got, c.want)
		}
	}
}
