package config

import (
	"regexp"
	"strings"

	"playhead/templating"
)

type entry struct {
	value string
	line  int
}

var inlineComment = regexp.MustCompile(`\s;.*`)

// parseINI reads the dialect of Python's configparser. The result's keys are "section.key".
func parseINI(text, file string) (map[string]entry, error) {
	entries := map[string]entry{}
	var section, key string
	keyIndent := 0
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	for i, raw := range strings.Split(text, "\n") {
		line := strings.TrimSpace(inlineComment.ReplaceAllString(raw, ""))
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		at := strings.IndexAny(line, "=:")
		fail := func(msg, hint string) error {
			return &templating.Error{Pos: templating.Pos{File: file, Line: i + 1}, Msg: msg, Hint: hint}
		}
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			entries[key] = entry{entries[key].value + "\n" + line, entries[key].line}
		case line[0] == '[' && strings.Contains(line, "]"):
			section, key = line[1:strings.LastIndexByte(line, ']')], ""
		case section == "":
			return nil, fail("a setting comes before any section", "start the file with [defaults]")
		case at < 1:
			return nil, fail("this line is neither a section nor a setting", "write it as 'name = value', or start it with '#'")
		default:
			key, keyIndent = section+"."+strings.ToLower(strings.TrimSpace(line[:at])), indent
			entries[key] = entry{strings.TrimSpace(line[at+1:]), i + 1}
		}
	}
	return entries, nil
}
