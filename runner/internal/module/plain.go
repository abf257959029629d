package module

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"playhead/runner/internal/module/spec"
	"playhead/runner/internal/wire"
)

// plainOptions take nothing from a login: no variable, directory, time zone or tool.
var plainOptions = []string{
	"path", "dest", "src", "_source", "state", "mode", "owner", "group", "force", "create",
	"line", "regexp", "search_string", "backrefs", "firstmatch", "insertafter", "insertbefore", "block", "marker",
	"replace", "before", "after", "section", "option", "value",
}

// PlainFile returns the one file that a request works on, if the outcome cannot depend on anything that a
// login sets up: the path is spelt out, the mode is a number, and no tool is run. Otherwise it returns "".
// withParents means that the mode is also that of any directory which is made on the way.
func PlainFile(req wire.Request) (file string, withParents bool) {
	var args map[string]json.RawMessage
	if m := onHost()[req.Module]; m == nil || !m.Traits().Has(spec.OneFile) || req.Async > 0 || json.Unmarshal(req.Args, &args) != nil {
		return "", false
	}
	for name := range args {
		if !slices.Contains(plainOptions, name) {
			return "", false
		}
	}
	text := func(name string) string { return strings.Trim(string(args[name]), `"`) }
	file, mode := text("path")+text("dest"), text("mode")
	isLink := text("src") != "" && len(req.Files) == 0
	if mode == "" || strings.Trim(mode, "0123456789") != "" || isLink {
		return "", false
	}
	if !path.IsAbs(file) || file != path.Clean(file) || strings.ContainsAny(file, `$\`) {
		return "", false
	}
	return file, req.Module == "file" && text("state") == "directory"
}
