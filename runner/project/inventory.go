package project

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"playhead/templating"
)

var (
	// inventoryName matches the path of a file that is probably an inventory, if its content allows.
	inventoryName = regexp.MustCompile(`(?i)invent|(^|/)(hosts|environments?/|envs?/)`)
	iniSection    = regexp.MustCompile(`^\[[\w.-]+(:vars|:children)?\]\s*([#;].*)?$`)
	iniHost       = regexp.MustCompile(`^[\w.:\[\]-]+(\s+[\w.-]+=.*|\s*[#;].*)?$`)
)

func looksLikeInventory(dir, path string) bool {
	isNamed, ending := inventoryName.MatchString(path), filepath.Ext(path)
	isAtTop := filepath.Dir(path) == "."
	if !isNamed && (!isAtTop || ending != "" && ending != ".ini" && !isYAML(path)) {
		return false
	}
	text, info := read(filepath.Join(dir, path))
	switch {
	case info == nil:
		return false
	case info.Mode()&0o111 != 0 && bytes.HasPrefix(text, []byte("#!")):
		return isNamed
	case templating.IsVaulted(text), ending == ".toml":
		return isNamed
	case isYAML(path):
		return isYAMLInventory(text, path)
	case ending == "" || ending == ".ini":
		return isINIInventory(string(text[:min(len(text), sniffedBytes)]), isNamed) || isNamed && isYAMLInventory(text, path)
	}
	return false
}

func isYAMLInventory(text []byte, path string) bool {
	if !bytes.Contains(text, []byte("hosts")) && !bytes.Contains(text, []byte("children")) && !bytes.Contains(text, []byte("plugin")) {
		return false
	}
	doc, _ := templating.ParseYAML(text, path, nil) // then it is none
	groups, _ := doc.(*templating.Dict)
	if _, isPlugin := templating.AsString(groups.Value("plugin")); isPlugin {
		return true
	}
	for _, value := range groups.All() {
		group, _ := value.(*templating.Dict)
		for _, key := range []string{"hosts", "children"} {
			if _, isDict := group.Value(key).(*templating.Dict); isDict {
				return true
			}
		}
	}
	return false
}

// isINIInventory wants only sections, hosts and variables. Unless the file's name says what it is, it wants both of the first two.
func isINIInventory(start string, isNamed bool) bool {
	hasSection, hasHost, inVariables := false, false, false
	lines := strings.Split(start, "\n")
	if len(start) == sniffedBytes { // its last line is cut
		lines = lines[:len(lines)-1]
	}
	for _, line := range lines {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case iniSection.MatchString(line):
			hasSection, inVariables = true, strings.Contains(line, ":vars]")
		case inVariables:
		case iniHost.MatchString(line) && !strings.HasSuffix(line, ":"):
			hasHost = true
		default:
			return false
		}
	}
	return hasSection && hasHost || isNamed && (hasSection || hasHost)
}

// withDirectories offers a directory that has several inventories too, before its files. Whether those are the parts of
// one, or staging and production, only the operator knows.
func withDirectories(files []string) (all []string) {
	for i, file := range files {
		dir := filepath.Dir(file)
		hasMore := i+1 < len(files) && filepath.Dir(files[i+1]) == dir
		if hasMore && dir != "." && !slices.Contains(all, dir) {
			all = append(all, dir)
		}
		all = append(all, file)
	}
	return all
}
