package transport

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playhead/runner/lib/shlex"
)

// hostPatterns is what a set of configuration files can tell hosts apart by.
type hostPatterns struct {
	patterns []string
	opaque   bool   // there is something that only ssh can judge
	text     []byte // of all the files
}

const systemConfig = "/etc/ssh/ssh_config"

// configFiles lists what ssh reads, given the argument of -F.
func configFiles(file string) []string {
	switch file {
	case "":
		return []string{expandHome("~/.ssh/config"), systemConfig}
	case "none", os.DevNull:
		return nil
	}
	return []string{expandHome(file)}
}

func scanConfig(file string) *hostPatterns {
	h := &hostPatterns{}
	userDir := expandHome("~/.ssh")
	for _, name := range configFiles(file) {
		base := userDir
		if file == "" && name == systemConfig {
			base = filepath.Dir(systemConfig)
		}
		h.scan(name, base, 0)
	}
	h.opaque = h.opaque || !filepath.IsAbs(userDir) || h.namesHost(anyHost)
	return h
}

func (h *hostPatterns) scan(file, base string, depth int) {
	text, err := os.ReadFile(file)
	if err != nil || depth > 8 {
		h.opaque = h.opaque || !errors.Is(err, os.ErrNotExist)
		return
	}
	h.text = append(append(h.text, text...), 0)
	for line := range strings.Lines(string(text)) {
		name, value := splitOption(line)
		if name == "" || name[0] == '#' {
			continue
		}
		words, err := shlex.Split(value)
		switch {
		case name == "host" && err == nil && !strings.ContainsAny(value, `[\`):
			for _, word := range words {
				if word != "*" {
					h.patterns = append(h.patterns, strings.ToLower(strings.TrimPrefix(word, "!")))
				}
			}
		case name == "include" && err == nil && !strings.ContainsAny(value, "%$"):
			for _, word := range words {
				word = expandHome(word)
				if !filepath.IsAbs(word) {
					word = filepath.Join(base, word)
				}
				included, _ := filepath.Glob(word)
				for _, file := range included {
					h.scan(file, base, depth+1)
				}
			}
		case name == "match" && slices.Contains([]string{"all", "final all"}, strings.ToLower(value)):
		case slices.Contains([]string{"host", "include", "match", "canonicalizehostname"}, name),
			strings.Contains(value, "%C"), name == "hostname" && strings.Contains(value, "%"), name[0] == '"':
			h.opaque = true
		}
	}
}

func (h *hostPatterns) namesHost(host string) bool {
	host = strings.ToLower(host)
	return h.opaque || slices.ContainsFunc(h.patterns, func(pattern string) bool { return matches(pattern, host) })
}
