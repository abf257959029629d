// Package config reads ansible.cfg and the ANSIBLE_* variables that change a run.
package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/templating"
)

// Config answers for each setting in the table, by the name that ansible-config gives it.
type Config struct {
	File    string // the ansible.cfg in use, if any
	Notices []Notice

	values map[Name]event.Setting
}

// Notice is a setting that matters and is not honoured.
type Notice struct {
	Pos     templating.Pos
	Message string
}

// Defaults is the configuration of a run that reads none of the user's.
func Defaults() *Config {
	c := &Config{values: map[Name]event.Setting{}}
	for _, s := range table {
		c.values[s.name] = event.Setting{Value: s.otherwise, Origin: "the default"}
	}
	return c
}

// Load reads the first ansible.cfg that Ansible would find, and then the environment.
func Load(dir string) (*Config, error) {
	c := Defaults()
	entries := map[string]entry{}
	if c.File = c.find(dir); c.File != "" {
		text, err := os.ReadFile(c.File)
		if err != nil {
			return nil, err
		}
		if entries, err = parseINI(string(text), c.File); err != nil {
			return nil, err
		}
	}
	for _, s := range table {
		for key := range strings.FieldsSeq(s.keys) {
			if e, ok := entries[key]; ok {
				_, short, _ := strings.Cut(key, ".")
				c.values[s.name] = event.Setting{Value: e.value, Name: short, Origin: "ansible.cfg", Pos: event.Pos{File: c.File, Line: e.line}}
			}
		}
		for variable := range strings.FieldsSeq(s.variables) {
			if value, ok := os.LookupEnv(variable); ok {
				c.values[s.name] = event.Setting{Value: value, Name: variable, Origin: "the environment"}
			}
		}
		if err := c.check(s); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Config) find(dir string) string {
	home, _ := os.UserHomeDir()
	var candidates []string
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		named, _ = filepath.Abs(expand(named))
		candidates = append(candidates, named, filepath.Join(named, "ansible.cfg"))
	}
	here := filepath.Join(dir, "ansible.cfg")
	for _, path := range append(candidates, here, filepath.Join(home, ".ansible.cfg"), "/etc/ansible/ansible.cfg") {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		if folder, err := os.Stat(dir); path == here && !slices.Contains(candidates, here) && (err != nil || folder.Mode()&0o002 != 0) {
			c.Notices = append(c.Notices, Notice{templating.Pos{File: here},
				"ignored, because anyone may write to this folder; name the file in ANSIBLE_CONFIG if you trust it"})
			continue
		}
		return path
	}
	return ""
}

func (c *Config) check(s setting) error {
	given := c.values[s.name]
	if given.Name == "" {
		return nil
	}
	pos := templating.Pos(given.Pos)
	fail := func(want string) error {
		fault := &templating.Error{Pos: pos, Msg: fmt.Sprintf("%s must be %s, not '%s'", given.Name, want, given.Value)}
		if strings.Contains(given.Value, "#") {
			fault.Hint = "a comment after a value starts with ';', not '#'"
		}
		return fault
	}
	switch value := c.Text(s.name); {
	case s.kind == number:
		if _, err := strconv.Atoi(value); err != nil {
			return fail("a whole number")
		}
	case s.kind == flag && strings.Contains(value, "#"):
		return fail("true or false")
	case s.kind == unsupported:
		on, isFlag := templating.Bool(value)
		if usual, _ := templating.Bool(s.otherwise); value != s.otherwise && value != "" && (!isFlag || on != usual) {
			c.Notices = append(c.Notices, Notice{pos, fmt.Sprintf("%s = %s is not supported: %s", given.Name, value, s.instead)})
		}
	case s.choices != "" && !slices.Contains(strings.Fields(s.choices), value):
		return fail("one of " + strings.ReplaceAll(s.choices, " ", ", "))
	}
	return nil
}

// Override gives a setting the value of a command-line flag.
func (c *Config) Override(name Name, value, flag string) {
	c.values[name] = event.Setting{Value: value, Name: flag, Origin: "the command line"}
}

// Setting gives a value with its source.
func (c *Config) Setting(name Name) event.Setting {
	s := c.values[name]
	if n := len(s.Value); s.Pos.File != "" && n > 1 && s.Value[0] == s.Value[n-1] && strings.ContainsAny(s.Value[:1], `"'`) {
		s.Value = s.Value[1 : n-1]
	}
	return s
}

// Text gives a setting as written.
func (c *Config) Text(name Name) string { return c.Setting(name).Value }

// Flag gives a setting that is on or off.
func (c *Config) Flag(name Name) bool {
	on, _ := templating.Bool(c.Text(name))
	return on
}

// Number gives a whole number.
func (c *Config) Number(name Name) int {
	n, _ := strconv.Atoi(c.Text(name))
	return n
}

// List gives a setting whose values are separated by commas.
func (c *Config) List(name Name) []string { return split(c.Text(name), ",") }

// Path gives a file's name. One in ansible.cfg is relative to that file.
func (c *Config) Path(name Name) string { return c.resolve(name, c.Text(name)) }

// Paths gives a list of files or folders.
func (c *Config) Paths(name Name, separator string) []string {
	paths := split(c.Text(name), separator)
	for i, path := range paths {
		paths[i] = c.resolve(name, path)
	}
	return paths
}

func (c *Config) resolve(name Name, path string) string {
	if path == "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(path, homeMark); ok {
		path = c.Path(Home) + rest
	}
	if path = expand(path); c.values[name].Pos.File != "" && !filepath.IsAbs(path) {
		return filepath.Join(filepath.Dir(c.File), path)
	}
	path, _ = filepath.Abs(path)
	return path
}

// Value answers the config lookup.
func (c *Config) Value(name string) (any, bool) {
	i := slices.IndexFunc(table, func(s setting) bool { return string(s.name) == name })
	if i < 0 {
		return nil, false
	}
	var items []string
	switch s := table[i]; {
	case s.kind == flag:
		return c.Flag(s.name), true
	case s.kind == folders:
		items = c.Paths(s.name, ":")
	case s.kind == list:
		items = c.List(s.name)
	case c.Text(s.name) == "":
		return nil, true
	case s.kind == number:
		return c.Number(s.name), true
	default:
		return c.Text(s.name), true
	}
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values, true
}

func split(text, separator string) []string {
	var parts []string
	for part := range strings.SplitSeq(text, separator) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func expand(path string) string {
	path = os.ExpandEnv(path)
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
