package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"playhead/runner/lib/shlex"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```(console|sh)\n(.*?)^```$")
	link        = regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// TestTheManualsCommands runs a console block's commands in turn in a copy of docs/examples, and looks for the lines that the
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
		checkLinks(t, page, string(text))
		for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
			if block[1] == "sh" {
				checkFlags(t, page, block[2])
				continue
			}
			ran++
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				runBlock(t, block[2])
			})
		}
	}
	if ran == 0 {
		t.Error("the manual shows no commands")
	}
}

func checkLinks(t *testing.T, page, text string) {
	for _, found := range link.FindAllStringSubmatch(text, -1) {
		path, anchor := filepath.Join(filepath.Dir(page), found[1]), found[2]
		if found[1] == "" {
			path = page
		}
		if _, err := os.Stat(path); err != nil {
			t.Errorf("%s: %v", page, err)
		} else if anchor != "" && !slices.Contains(anchors(path), anchor) {
			t.Errorf("%s: %s has no heading %s", page, path, anchor)
		}
	}
}

func anchors(path string) (all []string) {
	text, _ := os.ReadFile(path)
	for _, found := range heading.FindAllStringSubmatch(strings.ToLower(string(text)), -1) {
		words := punctuation.ReplaceAllString(found[1], "")
		all = append(all, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return all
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

func runBlock(t *testing.T, block string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../docs/examples")); err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	for _, session := range strings.Split("\n"+block, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(session, "\n")
		shell := apart(t, dir, "sh", "-c", command)
		shell.Env = append(shell.Env, "HOME="+home)
		output, _ := shell.CombinedOutput()
		checkShown(t, command, string(output), shown)
	}
}

func checkShown(t *testing.T, command, output, shown string) {
	rest := strings.Join(strings.Fields(output), " ")
	for line := range strings.Lines(shown) {
		for part := range strings.SplitSeq(line, "…") {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.Join(strings.Fields(part), " ")); !found {
				t.Fatalf("$ %s\n%s\nThe page shows %q", command, output, part)
			}
		}
	}
}
