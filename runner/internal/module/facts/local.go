package facts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/bom"
	"playhead/runner/lib/configparser"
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
		m.Touched = true // a script may do anything
		var out host.Output
		if out, err = m.Run(host.Command{Args: []string{path}, AsTyped: true}); err == nil && out.Status != 0 {
			err = fmt.Errorf("it ended with status %d: %s", out.Status, out.Stderr)
		}
		text = out.Stdout
	}
	if err != nil {
		return nil, err
	}
	text = bom.Trim(text)
	if value, err := spec.ParseJSON([]byte(text)); err == nil {
		return value, nil
	}
	return parseINI(text)
}

func parseINI(text string) (map[string]map[string]string, error) {
	sections, err := configparser.Parse(text, configparser.Options{})
	if err != nil {
		return nil, fmt.Errorf("it is not JSON, and as INI its %w", err)
	}
	delete(sections, configparser.Defaults)
	facts := map[string]map[string]string{}
	for name, section := range sections {
		facts[name] = map[string]string{}
		for _, e := range section {
			facts[name][e.Key] = e.Value
		}
	}
	return facts, nil
}
