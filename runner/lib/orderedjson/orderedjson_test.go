package orderedjson

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// spelled makes a text of each value, with its places.
type spelled struct{}

func (spelled) Text(text string, at Place) any { return fmt.Sprint(text, "@", fmt.Sprint(at())) }
func (spelled) Number(written string) any      { return written }
func (spelled) Object(Place) string            { return "" }
func (spelled) Member(object, key string, v any, at Place) string {
	return fmt.Sprintf("%s(%s@%s: %v)", object, key, fmt.Sprint(at()), v)
}

func TestKeysKeepTheirOrderAndPlaces(t *testing.T) {
	got, err := Parse("{\"é\": 1.50, \"a\":\n [\"x\\n\", null], \"b\": {}}", spelled{})
	if want := "(é@1 2: 1.50)(a@1 13: [x\n@2 3 <nil>])(b@2 17: )"; err != nil || got != want {
		t.Errorf("%q, %v", got, err)
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"a": [1, "\u00e9"]}`, `[1,]`, `{"a" 1}`, `"\x"`, `1 2`, `{,}`, ``} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		_, err := Parse(source, spelled{})
		if !strings.ContainsAny(source, "NI\ufeff") && len(source) < maxDepth && (err == nil) != json.Valid([]byte(source)) {
			t.Errorf("%q: %v", source, err)
		}
	})
}
