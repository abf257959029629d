package configparser

import (
	"slices"
	"strings"
	"testing"
)

const clean = "# a comment\n[DEFAULT]\nforks = 1\nhome = h\n[defaults]\nForks = 7 ; few\npath: a:\n\n  b\n"

func TestAFileAsEditorsSaveIt(t *testing.T) {
	want := Section{{Key: "forks", Value: "7", Line: 6}, {Key: "path", Value: "a:\n\nb", Line: 7}, {Key: "home", Value: "h", Line: 4}}
	for _, text := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, " = ", "\t=\t"), strings.TrimSpace(clean),
	} {
		if sections, err := Parse(text, Options{InlineComments: true}); err != nil || !slices.Equal(sections["defaults"], want) {
			t.Errorf("%q gives %v, %v", text, sections, err)
		}
	}
}

func TestABadLineIsPlaced(t *testing.T) {
	for text, want := range map[string]string{"forks = 7\n": "line 1 comes", "[a]\n\nforks\n": "line 3 is", "[a]\nb=1\nB=2": "line 3 sets"} {
		if _, err := Parse(text, Options{Strict: true}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Fuzz(func(t *testing.T, text string) {
		sections, _ := Parse(text, Options{BareKeys: true, InlineComments: true})
		for _, section := range sections {
			for _, e := range section {
				if e.Line < 1 || e.Line > strings.Count(text, "\n")+strings.Count(text, "\r")+1 {
					t.Errorf("%s is on line %d", e.Key, e.Line)
				}
			}
		}
	})
}
