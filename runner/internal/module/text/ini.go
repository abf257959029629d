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
	Create         bool           `opt:"create" default:"true" help:"Make the file, and its directories, if it is missing."`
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
	Traits: spec.EditsFile | spec.CanPredict | spec.OneFile | spec.Settles | spec.Undoable,
}, func(c *host.Call, o *iniOptions) error {
	if o.Value != nil {
		o.Values = []string{*o.Value}
	}
	if o.State == "present" && len(o.Values) == 0 && !o.AllowNoValue {
		return errors.New("value or values is required, unless allow_no_value is true")
	}
	path := o.Path
	if o.Follow && host.IsLink(path) {
		path = host.RealPath(path)
	}
	file, err := c.Edit(path, host.Editing{Parents: o.Create, ReplaceLink: true})
	if err != nil {
		return err
	}
	if !file.Exists && !o.Create {
		c.Set("rc", 257)
		return fmt.Errorf("destination %s does not exist", o.Path)
	}
	file.Header += " (content)"
	original := host.UnixLines(bom.Trim(file.Text))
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
	w := host.Writing{Attributes: o.Attributes, Backup: o.Backup}
	if c.Check && !c.Probe {
		w.Attributes = host.Attributes{} // Ansible's check mode does not compare them
	}
	written, err := file.Save(edited, w)
	c.SetUnlessEmpty("backup_file", written.Backup)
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
	if o.Section == "" && (o.State == "present" || o.meetsConditions(lines[:bodyEnd(0)])) {
		return 0, bodyEnd(0)
	} else if o.Section == "" {
		return -1, -1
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
	value     string
	commented bool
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

// wantedValues returns the task's values, each once.
func (o *iniOptions) wantedValues() (wanted []string) {
	for _, value := range o.Values {
		if !slices.Contains(wanted, value) {
			wanted = append(wanted, value)
		}
	}
	return wanted
}

// linesFor returns the key's lines for some values, or its bare name for none.
func (o *iniOptions) linesFor(values []string) (lines []string) {
	for _, value := range values {
		lines = append(lines, o.assignment(o.Option, value))
	}
	if len(lines) == 0 {
		return []string{o.Option + "\n"}
	}
	return lines
}

// rewritten returns the line that takes an old one's place, which is the old one if only ignored spaces differ.
func (o *iniOptions) rewritten(old, wanted string) string {
	before, _ := parseKey(old, o.Option)
	after, _ := parseKey(wanted, o.Option)
	if o.IgnoreSpaces && !before.commented && before.value == after.value {
		return old
	}
	return wanted
}

// keepMatches tidies the lines that hold a wanted value. It returns the values that have no line yet,
// the key's other lines, and whether one now has the bare name.
func (o *iniOptions) keepMatches(body []string) (missing []string, spare []int, hasBare bool) {
	missing = o.wantedValues()
	for i, line := range body {
		key, ok := parseKey(line, o.Option)
		if !ok || key.commented && !o.ModifyInactive {
			continue
		}
		n := slices.Index(missing, key.value)
		switch {
		case n >= 0 && key.value == "" && o.AllowNoValue:
			body[i] = o.rewritten(line, o.Option+"\n")
			hasBare = true
		case n >= 0:
			body[i] = o.rewritten(line, o.assignment(o.Option, key.value))
		case len(missing) == 0 && o.AllowNoValue:
			body[i] = o.rewritten(line, o.Option+"\n")
			return nil, nil, true
		default:
			spare = append(spare, i)
			continue
		}
		missing = slices.Delete(missing, n, n+1)
	}
	return missing, spare, hasBare
}

func (o *iniOptions) setKey(body []string) ([]string, string) {
	original := slices.Clone(body)
	missing, spare, hasBare := o.keepMatches(body)
	if o.Exclusive && !o.AllowNoValue {
		for _, i := range spare {
			if len(missing) == 0 {
				body[i] = ""
				continue
			}
			body[i] = o.rewritten(body[i], o.assignment(o.Option, missing[0]))
			missing = missing[1:]
		}
		body = slices.DeleteFunc(body, func(line string) bool { return line == "" })
	}
	switch {
	case len(missing) > 0 || o.AllowNoValue && !hasBare:
		at := 1 + lastIndex(body, func(line string) bool {
			line = strings.TrimSpace(line)
			return line != "" && line[0] != '#' && line[0] != ';'
		})
		return slices.Insert(body, at, o.linesFor(missing)...), "option added"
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
	return append(lines, o.linesFor(o.wantedValues())...), "section and option added"
}
