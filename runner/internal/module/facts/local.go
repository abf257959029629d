package facts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

// local reads the *.fact files. One that is broken gives a warning, and its fact holds the message.
func local(m machine) host.Fields {
	facts := host.Fields{}
	entries, _ := os.ReadDir(m.FactPath)
	for _, entry := range entries {
		name, isFact := strings.CutSuffix(entry.Name(), ".fact")
		if !isFact || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(m.FactPath, entry.Name())
		value, err := m.localFact(path)
		if err != nil {
			value = fmt.Sprintf("error loading facts from %s: %v", path, err)
			m.Warn("%s", value)
		}
		facts[name] = value
	}
	return host.Fields{"local": facts}
}

func (m machine) localFact(path string) (any, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	var text string
	if info.Mode()&0o100 == 0 {
		text, err = host.ReadText(path)
	} else {
		var out host.Output
		if out, err = m.Run(host.Command{Args: []string{path}, AsTyped: true}); err == nil && out.Status != 0 {
			err = fmt.Errorf("it ended with status %d: %s", out.Status, out.Stderr)
		}
		text = out.Stdout
	}
	if err != nil {
		return nil, err
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if value, err := spec.ParseJSON([]byte(text)); err == nil {
		return value, nil
	}
	return parseINI(text)
}

// parseINI reads as Python's configparser does: keys in lower case, values as text, indented
// lines continuing a value, and DEFAULT under every section.
func parseINI(text string) (map[string]map[string]string, error) {
	sections := map[string]map[string]string{}
	var section map[string]string
	key, keyIndent := "", 0
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		indent, split := len(raw)-len(strings.TrimLeft(raw, " \t")), strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			section[key] += "\n" + line
		case line[0] == '[' && strings.HasSuffix(line, "]"):
			section, key = map[string]string{}, ""
			sections[line[1:len(line)-1]] = section
		case section == nil || split < 1:
			return nil, errors.New("it is neither JSON nor INI")
		default:
			key, keyIndent = strings.ToLower(strings.TrimSpace(line[:split])), indent
			section[key] = strings.TrimSpace(line[split+1:])
		}
	}
	defaults := sections["DEFAULT"]
	delete(sections, "DEFAULT")
	for _, section := range sections {
		for key, value := range defaults {
			if _, own := section[key]; !own {
				section[key] = value
			}
		}
	}
	return sections, nil
}
