// Package config reads ansible.cfg and the ANSIBLE_* variables. A setting is obeyed (table.go), or refused, or gets a
// notice (others.go). The rest have nothing to act on here, and config_test.go lists them.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playhead/runner/event"
	"playhead/runner/lib/bounded"
	"playhead/runner/lib/configparser"
	"playhead/runner/lib/expandvars"
	"playhead/runner/lib/tilde"
	"playhead/templating"
)

// Config answers for each setting in the table, by the name that ansible-config gives it.
type Config struct {
	File    string // the ansible.cfg in use, if any
	Notices []Notice

	values     map[Name]event.Setting
	overridden map[Name]event.Setting // what the values were before a flag replaced them
}

// Notice tells of a file that is not read, or of a setting that would only have changed what is printed.
type Notice struct {
	Pos     templating.Pos
	Message string
}

// Defaults is the configuration of a run that reads none of the user's.
func Defaults() *Config {
	c := &Config{values: make(map[Name]event.Setting, len(table)), overridden: map[Name]event.Setting{}}
	for _, s := range table {
		c.values[s.name] = s.byDefault()
	}
	return c
}

func (s setting) byDefault() event.Setting {
	return event.Setting{Value: s.otherwise, Origin: "the default"}
}

// Load reads the first ansible.cfg that Ansible would find, and then the environment.
func Load(dir string) (*Config, error) {
	c := Defaults()
	c.File = c.find(dir)
	sections, err := readFile(c.File)
	if err != nil {
		return nil, err
	}
	for _, s := range slices.Concat(table, refused, cosmetic) {
		for place := range strings.FieldsSeq(s.keys) {
			section, key, _ := strings.Cut(place, ".")
			if e, ok := sections[section].Get(key); ok {
				c.values[s.name] = event.Setting{Value: e.Value, Name: key, Origin: "ansible.cfg", Pos: event.Pos{File: c.File, Line: e.Line}}
			}
		}
		for variable := range strings.FieldsSeq(s.variables) {
			if value, ok := os.LookupEnv(variable); ok {
				c.values[s.name] = event.Setting{Value: value, Name: variable, Origin: "the environment"}
			}
		}
		if given := c.values[s.name]; s.kind == number && given.Value == "" && given.Pos.File == "" {
			// Of all empty settings, Ansible takes only a number from the environment for the default.
			c.values[s.name] = s.byDefault()
		}
		if err := c.check(s); err != nil {
			return nil, err
		}
	}
	for _, s := range cosmetic {
		if c.isUnsupported(s) {
			given := c.Setting(s.name)
			c.Notices = append(c.Notices, Notice{templating.Pos(given.Pos), given.Name + " has no effect: " + s.instead})
		}
	}
	for _, s := range refused {
		if c.isUnsupported(s) {
			return nil, c.Refuse(s.name, s.instead)
		}
	}
	return c, nil
}

func readFile(path string) (map[string]configparser.Section, error) {
	if path == "" {
		return nil, nil
	}
	text, err := bounded.ReadFile(path)
	if err != nil {
		return nil, err
	}
	sections, err := configparser.Parse(string(text), configparser.Options{InlineComments: true})
	if bad, ok := errors.AsType[*configparser.Error](err); ok {
		return nil, &templating.Error{
			Pos: templating.Pos{File: path, Line: bad.Line}, Msg: "this line " + bad.Cause,
			Hint: "settings follow a line such as [defaults], and a comment starts with '#'",
		}
	}
	return sections, err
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
		if path == here && !slices.Contains(candidates, here) && isOpenToAll(dir) {
			c.Notices = append(c.Notices, Notice{templating.Pos{File: here},
				"ignored, because anyone may write to this directory; name the file in ANSIBLE_CONFIG if you trust it"})
			continue
		}
		return path
	}
	return ""
}

func isOpenToAll(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode()&0o002 != 0
}

// check holds a setting that was given to its type.
func (c *Config) check(s setting) error {
	given := c.Setting(s.name)
	if given.Name == "" {
		return nil
	}
	fail := func(want string) error {
		placed := &templating.Error{Pos: templating.Pos(given.Pos), Msg: fmt.Sprintf("%s must be %s, not '%s'", given.Name, want, given.Value)}
		if strings.Contains(given.Value, "#") {
			placed.Hint = "a comment after a value starts with ';', not '#'"
		}
		return placed
	}
	switch s.kind {
	case number:
		if _, err := strconv.Atoi(given.Value); err != nil {
			return fail("a whole number")
		}
	case flag:
		// To Ansible the comment is part of the value, which is then false whatever its writer meant.
		meant, _, commented := strings.Cut(given.Value, "#")
		if on, _ := templating.Bool(meant); on && commented {
			return fail("true or false")
		}
		// So are quotes.
		if c.Flag(s.name) && given.Value != c.values[s.name].Value {
			given = c.values[s.name]
			return fail("true or false without quotes")
		}
	default:
		if s.choices != "" && s.instead == "" && (given.Value == "" || slices.ContainsFunc(c.List(s.name), s.isNotAChoice)) {
			return fail("one of " + strings.ReplaceAll(s.choices, " ", ", "))
		}
	}
	return nil
}

func (s setting) isNotAChoice(value string) bool {
	return !slices.Contains(strings.Fields(s.choices), value)
}

// isUnsupported reports whether a setting that is not obeyed asks for something other than what playhead does anyway.
func (c *Config) isUnsupported(s setting) bool {
	switch {
	case c.values[s.name].Name == "":
		return false
	case s.kind == flag:
		usual, _ := templating.Bool(s.otherwise)
		return c.Flag(s.name) != usual
	}
	return slices.ContainsFunc(c.List(s.name), s.isNotAChoice)
}

// Refuse is the error for a setting that cannot be obeyed. It does not repeat the value, which may be a secret.
func (c *Config) Refuse(name Name, instead string) error {
	given := c.Setting(name)
	return &templating.Error{Pos: templating.Pos(given.Pos), Msg: "playhead cannot obey " + given.Name + " as it is set in " + given.Origin, Hint: instead}
}

// Override gives a setting the value of a command-line flag.
func (c *Config) Override(name Name, value, flag string) {
	for _, s := range table {
		if s.name == name || s.refines == name {
			c.overridden[s.name] = c.WithoutFlag(s.name)
			c.values[s.name] = event.Setting{Value: value, Name: flag, Origin: "the command line"}
		}
	}
}

// Setting gives a value with its source.
func (c *Config) Setting(name Name) event.Setting {
	s := c.values[name]
	if n := len(s.Value); s.Pos.File != "" && n > 1 && s.Value[0] == s.Value[n-1] && strings.ContainsAny(s.Value[:1], `"'`) {
		s.Value = s.Value[1 : n-1]
	}
	return s
}

// WithoutFlag is Setting, as it would be with nothing on the command line.
func (c *Config) WithoutFlag(name Name) event.Setting {
	if s, ok := c.overridden[name]; ok {
		return s
	}
	return c.Setting(name)
}

// IsSet reports whether the operator gave a setting a value.
func (c *Config) IsSet(name Name) bool { return c.values[name].Name != "" }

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
func (c *Config) List(name Name) []string {
	var items []string
	for item := range strings.SplitSeq(c.values[name].Value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, strings.Trim(item, `"'`))
		}
	}
	return items
}

// Path gives a file's name, or "" for none. One in ansible.cfg is relative to that file. As in Ansible, an empty one
// is a directory, so that a run does not go on without its password file.
func (c *Config) Path(name Name) string {
	optional := slices.Contains([]Name{KeyFile, LogPath, FactCachePath}, name)
	if c.Text(name) == "" && (optional || !c.IsSet(name)) {
		return ""
	}
	return c.resolve(name, c.Text(name))
}

// Paths gives a list of files or directories. As in Ansible, an empty entry is the directory that the others are relative to.
func (c *Config) Paths(name Name, separator string) []string {
	paths := strings.Split(c.Text(name), separator)
	for i, path := range paths {
		paths[i] = c.resolve(name, strings.TrimSpace(path))
	}
	return paths
}

func (c *Config) resolve(name Name, path string) string {
	if rest, ok := strings.CutPrefix(path, homeMark); ok {
		path = c.Path(Home) + rest
	}
	path = expand(path)
	if c.values[name].Pos.File != "" && !filepath.IsAbs(path) {
		return filepath.Join(filepath.Dir(c.File), path)
	}
	path, _ = filepath.Abs(path)
	return path
}

// Value answers the config lookup, and whatever else in a template depends on a setting.
func (c *Config) Value(name string) (any, bool) {
	i := slices.IndexFunc(table, func(s setting) bool { return string(s.name) == name })
	if i < 0 {
		return nil, false
	}
	var items []string
	switch s := table[i]; {
	case s.kind == flag:
		return c.Flag(s.name), true
	case s.kind == directories:
		items = c.Paths(s.name, ":")
	case s.name == Inventory:
		items = c.Paths(s.name, ",")
	case s.kind == list:
		items = c.List(s.name)
	case c.Text(s.name) == "" && !c.IsSet(s.name):
		return nil, true
	case s.kind == number:
		return c.Number(s.name), true
	case s.kind == file:
		return c.Path(s.name), true
	default:
		return c.Text(s.name), true
	}
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values, true
}

// expand fills in a path. As in Ansible, a variable that is not set stays as written: $UNSET/roles is not /roles.
func expand(path string) string {
	if strings.Contains(path, "{{CWD}}") {
		here, _ := os.Getwd()
		path = strings.ReplaceAll(path, "{{CWD}}", here)
	}
	return tilde.Expand(expandvars.Expand(path, os.LookupEnv))
}
