package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// imports gives what each directory's code imports, tests aside.
func imports(t *testing.T) map[string][]string {
	byFolder, root := map[string][]string{}, os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			byFolder[path.Dir(name)] = append(byFolder[path.Dir(name)], strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return byFolder
}

func TestImportsPointOneWay(t *testing.T) {
	level := func(directory string) int {
		layers := []string{"cmd", "tui", "runner", "inventory", "templating"}
		if strings.HasPrefix(directory, "runner/lib/") {
			return len(layers) // every layer may use these, and they use none
		}
		top, _, _ := strings.Cut(directory, "/")
		return slices.Index(layers, top)
	}
	for directory, imported := range imports(t) {
		for _, other := range imported {
			inner, ours := strings.CutPrefix(other, "playhead/")
			switch {
			case level(directory) < 0:
				t.Errorf("%s is outside the five folders", directory)
			case ours && level(inner) < level(directory):
				t.Errorf("%s imports %s", directory, other)
			case strings.Contains(other, "charmbracelet") && level(directory) >= level("runner"):
				t.Errorf("%s imports %s, but knows nothing of terminals", directory, other)
			case other == "gopkg.in/yaml.v3" && directory != "templating/internal/yaml":
				t.Errorf("%s imports YAML's parser, which one package owns", directory)
			}
		}
	}
}

func TestTheAgentLinksNeitherScreenNorTemplates(t *testing.T) {
	byFolder := imports(t)
	for queue := []string{"cmd/playhead-agent"}; len(queue) > 0; queue = queue[1:] {
		for _, other := range byFolder[queue[0]] {
			inner, ours := strings.CutPrefix(other, "playhead/")
			if ours && !strings.HasPrefix(inner, "runner/") {
				t.Errorf("the agent links %s, through %s", other, queue[0])
			} else if ours {
				queue = append(queue, inner)
			}
		}
		delete(byFolder, queue[0])
	}
}

func TestLookingAheadCanReachNoHost(t *testing.T) {
	byFolder := imports(t)
	for _, name := range []string{"plan", "lookahead", "inspect", "schedule"} {
		imported := byFolder["runner/internal/"+name]
		if len(imported) == 0 {
			t.Errorf("there is no package %s", name)
		}
		for _, other := range imported {
			if slices.Contains([]string{"execute", "job", "action", "transport", "foreign"}, path.Base(other)) {
				t.Errorf("%s imports %s", name, other)
			}
		}
	}
}
