package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"playhead/templating/shlex"
)

var codeBlock = regexp.MustCompile("(?ms)^```(console|sh)\n(.*?)^```$")

// TestTheManualsCommands runs each command of a console block in docs/examples, and looks for the lines that the
// page shows after it, in order; … stands for any text. The commands of an sh block need the reader's own hosts, so
// only their flags are checked.
func TestTheManualsCommands(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	ran := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
			if block[1] == "sh" {
				checkFlags(t, page, block[2])
				continue
			}
			for _, session := range strings.Split("\n"+block[2], "\n$ ")[1:] {
				ran++
				t.Run(filepath.Base(page), func(t *testing.T) {
					t.Parallel()
					runSession(t, session)
				})
			}
		}
	}
	if ran == 0 {
		t.Error("the manual shows no commands")
	}
}

func checkFlags(t *testing.T, page, block string) {
	for line := range strings.Lines(block) {
		line, _, _ = strings.Cut(line, " #")
		words, _ := shlex.Split(line)
		if len(words) == 0 || filepath.Base(words[0]) != "playhead" {
			continue
		}
		command, rest, err := rootCommand().Find(words[1:])
		if err == nil {
			err = command.ParseFlags(rest)
		}
		if err != nil {
			t.Errorf("%s: %s: %v", page, line, err)
		}
	}
}

func runSession(t *testing.T, session string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../docs/examples")); err != nil {
		t.Fatal(err)
	}
	command, shown, _ := strings.Cut(session, "\n")
	output, _ := apart(t, dir, "sh", "-c", command).CombinedOutput()
	rest := strings.Join(strings.Fields(string(output)), " ")
	for line := range strings.Lines(shown) {
		for part := range strings.SplitSeq(line, "…") {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.Join(strings.Fields(part), " ")); !found {
				t.Fatalf("$ %s\n%s\nThe page shows %q", command, output, part)
			}
		}
	}
}
