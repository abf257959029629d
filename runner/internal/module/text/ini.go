package text

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/bom"
)

type iniOptions struct {
	Path           string         `opt:"path|dest,path,required" help:"The file to change."`
	Section        string         `opt:"section" help:"The section. Without it, the part before the first section."`
	HasValues      []iniCondition `opt:"section_has_values" help:"Of several sections with that name, use the first that holds each of these: option, with value or values."`
	Option         string         `opt:"option" help:"The key. Without it, the task is about the whole section."`
	Value          *string        `opt:"value" excludes:"values" help:"Its value."`
	Values         []string       `opt:"values" help:"Its values, for a key that is repeated."`
	State          string         `opt:"state" default:"present" choices:"absent present" help:"Whether the key or section should be there."`
	Exclusive      bool           `opt:"exclusive" default:"true" help:"Drop the key's other values. If false, only the given ones are added or removed."`
	NoExtraSpaces  bool           `opt:"no_extra_spaces" help:"Write no spaces around the equals sign."`
	IgnoreSpaces   bool           `opt:"ignore_spaces" help:"Leave a line alone if only those spaces differ."`
	AllowNoValue   bool           `opt:"allow_no_value" help:"Allow a key with no equals sign."`
	ModifyInactive bool           `opt:"modify_inactive_option" default:"true" help:"Reuse a line on which the key is commented out."`
	Create         bool           `opt:"create" default:"true" help:"Make the file, and its folders, if it is missing."`
	Follow         bool           `opt:"follow" help:"If path is a link, change its target instead of replacing the link."`
	Backup         bool           `opt:"backup" help:"Keep the old file beside the new one, under a name with the time."`
	host.Attributes
}

type iniCondition struct {
	Option string   `opt:"option,required"`
	Value  *string  `opt:"value" excludes:"values"`
	Values []string `opt:"values"`
}

var iniFile = host.Define(spec.Spec{
	Name: "ini_file", FullName: "community.general.ini_file", Summary: "Set or remove a key or section in an INI file.", CheckMode: true, DiffMode: true,
	Traits: spec.EditsFile | spec.CanPredict | spec.OneFile | spec.Settles,
}, func(c *host.Call, o *iniOptions) error {
	if o.Value != nil {
		o.Values = []string{*o.Value}
	}
	if o.State == "present" && len(o.Values) == 0 && !o.AllowNoValue {
		return errors.New("value or values is required, unless allow_no_value is true")
	}
	file, err := c.Edit(o.Path, host.Editing{Parents: o.Create, ReplaceLink: !o.Follow})
	if err != nil {
		return err
	}
	if !file.Exists && !o.Create {
		c.Set("rc", 257)
		return fmt.Errorf("destination %s does not exist", o.Path)
	}
	file.Header += " (content)"
	original := unixLines(bom.Trim(file.Text))
	// Ansible gives an empty file one blank line, which then stays at its top.
	lines, msg := o.edit(host.SplitLines(terminated(original)))
	edited := strings.Join(lines, "")
	if msg == "OK" && (original == "" || original == edited) {
		edited = file.Text
	}
	c.SetAll(host.Fields{"path": o.Path, "msg": msg})
	if !file.Exists && msg == "OK" {
		return nil
	}
	written, err := file.Save(edited, host.Writing{Attributes: o.Attributes, Backup: o.Backup})
	if written.Backup != "" {
		c.Set("backup_file", written.Backup)
	}
	return err
})

func (o *iniOptions) edit(lines []string) ([]string, string) {
	start, end := o.findSection(lines)
	switch {
	case start < 0 && o.State == "absent":
		return lines, "OK"
	case start < 0:
		return o.addSection(lines)
	case o.Option == "" && o.State == "absent" && o.Section != "":
		return slices.Delete(lines, start-1, end), "section removed"
	case o.Option == "":
		return lines, "OK"
	}
	change := o.setKey
	if o.State == "absent" {
		change = o.removeKey
	}
	body, msg := change(slices.Clone(lines[start:end]))
	return slices.Replace(lines, start, end, body...), msg
}

// findSection returns the lines under the section's header, or -1.
func (o *iniOptions) findSection(lines []string) (start, end int) {
	bodyEnd := func(start int) int {
		if n := slices.IndexFunc(lines[start:], func(line string) bool { return line[0] == '[' }); n >= 0 {
			return start + n
		}
		return len(lines)
	}
	if o.Section == "" {
		return 0, bodyEnd(0)
	}
	header := regexp.MustCompile(`^\[\s*` + regexp.QuoteMeta(strings.TrimSpace(o.Section)) + `\s*]`)
	for i, line := range lines {
		if header.MatchString(line) && o.meetsConditions(lines[i+1:bodyEnd(i+1)]) {
			return i + 1, bodyEnd(i + 1)
		}
	}
	return -1, -1
}

func (c *iniCondition) values() []string {
	if c.Value != nil {
		return []string{*c.Value}
	}
	return c.Values
}

func (o *iniOptions) meetsConditions(body []string) bool {
	for _, condition := range o.HasValues {
		if !slices.ContainsFunc(body, func(line string) bool {
			key, ok := parseKey(line, condition.Option)
			return ok && (len(condition.values()) == 0 || slices.Contains(condition.values(), key.value))
		}) {
			return false
		}
	}
	return true
}

// iniKey is a line that sets, or once set, a given key.
type iniKey struct {
	value           string
	commented, bare bool
}

func parseKey(line, name string) (key iniKey, ok bool) {
	rest := strings.TrimLeft(strings.TrimSuffix(line, "\n"), " \t")
	if !strings.HasPrefix(rest, name) && rest != "" && (rest[0] == '#' || rest[0] == ';') {
		key.commented, rest = true, strings.TrimLeft(rest[1:], " \t")
	}
	if rest, ok = strings.CutPrefix(rest, name); !ok {
		return key, false
	}
	rest = strings.TrimLeft(rest, " \t")
	if rest == "" {
		key.bare = true
		return key, true
	}
	key.value = strings.TrimLeft(rest[1:], " \t")
	return key, rest[0] == '='
}

func (o *iniOptions) assignment(name, value string) string {
	if o.NoExtraSpaces {
		return name + "=" + value + "\n"
	}
	return name + " = " + value + "\n"
}

// wantedLines returns the lines that the key should have, each once.
func (o *iniOptions) wantedLines() (wanted []string) {
	for _, value := range o.Values {
		if line := o.assignment(o.Option, value); !slices.Contains(wanted, line) {
			wanted = append(wanted, line)
		}
	}
	if len(wanted) == 0 {
		return []string{o.Option + "\n"}
	}
	return wanted
}

func (o *iniOptions) setKey(body []string) ([]string, string) {
	original, missing := slices.Clone(body), o.wantedLines()
	// Lines that already hold a wanted value keep their place. The key's other lines are spare.
	var spare []int
	for i, line := range body {
		key, ok := parseKey(line, o.Option)
		if !ok || key.commented && !o.ModifyInactive {
			continue
		}
		tidy := o.assignment(o.Option, key.value)
		if key.bare && o.AllowNoValue || key.value == "" && len(o.Values) == 0 {
			tidy = o.Option + "\n"
		}
		n := slices.Index(missing, tidy)
		if n < 0 {
			spare = append(spare, i)
			continue
		}
		missing = slices.Delete(missing, n, n+1)
		if !o.IgnoreSpaces || key.commented {
			body[i] = tidy
		}
	}
	if o.Exclusive {
		for _, i := range spare {
			body[i] = ""
			if len(missing) > 0 {
				body[i], missing = missing[0], missing[1:]
			}
		}
		body = slices.DeleteFunc(body, func(line string) bool { return line == "" })
	}
	switch {
	case len(missing) > 0:
		at := 1 + lastIndex(body, func(line string) bool {
			line = strings.TrimSpace(line)
			return line != "" && line[0] != '#' && line[0] != ';'
		})
		return slices.Insert(body, at, missing...), "option added"
	case !slices.Equal(body, original):
		return body, "option changed"
	}
	return body, "OK"
}

func (o *iniOptions) removeKey(body []string) ([]string, string) {
	before := len(body)
	body = slices.DeleteFunc(body, func(line string) bool {
		key, ok := parseKey(line, o.Option)
		return ok && !key.commented && (o.Exclusive || slices.Contains(o.Values, key.value))
	})
	if len(body) == before {
		return body, "OK"
	}
	return body, "option changed"
}

func (o *iniOptions) addSection(lines []string) ([]string, string) {
	lines = append(lines, "["+o.Section+"]\n")
	for _, condition := range o.HasValues {
		for _, value := range condition.values() {
			if condition.Option != o.Option {
				lines = append(lines, o.assignment(condition.Option, value))
			} else if !o.Exclusive {
				o.Values = append(o.Values, value)
			}
		}
		if len(condition.values()) == 0 && o.AllowNoValue && condition.Option != o.Option {
			lines = append(lines, condition.Option+"\n")
		}
	}
	if o.Option == "" {
		return lines, "only section added"
	}
	return append(lines, o.wantedLines()...), "section and option added"
}
